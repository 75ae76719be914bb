"""Redaction that remembers which texts hold no secret, so that the next packet need not look."""

import hashlib

from satchel.sources.secrets import redact
from satchel.store.cache import Cache, code_stamp

SHELF = "no-secrets"
REMEMBERED = 10_000  # Texts. The oldest are forgotten first.


class Redactor:
    """Only a text's digest is kept, and only until the code that finds secrets changes."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._version = cache, code_stamp("sources")
        version, digests = cache.load(SHELF, tuple[str, list[bytes]]) or ("", [])
        self._clean = dict.fromkeys(digests if version == self._version else ())
        self._saved = len(self._clean)

    def __call__(self, text: str, path: str = "") -> str:
        """Do as `redact` does."""
        digest = hashlib.sha256(f"{path}\0{text}".encode(errors="surrogatepass")).digest()[:16]
        if digest in self._clean:
            return text
        redacted = redact(text, path)
        if redacted == text:
            self._clean[digest] = None
        return redacted

    def save(self) -> None:
        if len(self._clean) > self._saved:
            self._cache.save(SHELF, (self._version, list(self._clean)[-REMEMBERED:]))
            self._saved = len(self._clean)
