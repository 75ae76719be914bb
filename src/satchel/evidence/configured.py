"""The project's own check: `check` in the settings. satchel quotes it, and never runs it."""

import re
import shlex


def runnable(check: str) -> str:
    """Spell the check as it must follow `satchel run --`, which starts no shell by itself."""
    check = check.strip()
    needs_shell = any(sign in check for sign in "|&;<>\n") or "=" in check.partition(" ")[0]
    return shlex.join(["sh", "-c", check]) if needs_shell else check


def is_check(command: str, check: str) -> bool:
    """Tell whether a command that ran is the check, however either is quoted."""
    ran, wanted = (re.sub("['\"]", "", text).split() for text in (command, check))
    return ran in (wanted, ["sh", "-c", *wanted])
