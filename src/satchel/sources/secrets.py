"""Secrets: which files hold them, and how they are taken out of text."""

import re

PRIVATE = re.compile(r"(^|/)(\.env(\.[^/]*)?|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(pem|key|p12|pfx))$")
KEYS = re.compile(r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_[A-Za-z0-9]{36,})")


def is_private(path: str) -> bool:
    """Tell whether a file is a key file or an environment file."""
    return bool(PRIVATE.search(path))


def redact(text: str) -> str:
    """Replace each secret with `[REDACTED]`. The number of lines never changes."""
    return KEYS.sub("[REDACTED]", text)
