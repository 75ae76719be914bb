"""Redaction with a cache, so that the next command need not search the same text again.

The cache never holds a secret. It holds short texts that were found to be clean, and for each file
only the lines that redaction changed, in their redacted form.
"""

import os
import zlib
from collections.abc import Sequence

from msgspec import Struct, field

from satchel.records.text import printable
from satchel.sources.files import Tree
from satchel.sources.secrets import redact
from satchel.sources.text_files import split_lines
from satchel.store.cache import code_stamp, stamp

CACHE_NAME = "redactions"
MOST_TEXTS, MOST_FILES = 3_000, 500  # The oldest are forgotten first.
LONGEST = 1_000  # Characters. A longer text, or more changed lines of a file, is not remembered.


class FileRedaction(Struct, frozen=True, array_like=True, gc=False):
    """What redaction did to one version of a file."""

    version: str
    changed_lines: dict[int, str]  # By index, as they are printed.


class Redactions(Struct, frozen=True):
    """The content of the cache. It is discarded once satchel's own code changes."""

    code: str
    clean_texts: list[str] = field(default_factory=list)
    files: dict[str, FileRedaction] = field(default_factory=dict)


class Redactor:
    """A caching stand-in for `redact`. Call `save` at the end to keep the results."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._code = tree, code_stamp("records", "sources")
        saved = tree.cache.load(CACHE_NAME, Redactions)
        if not saved or saved.code != self._code:
            saved = Redactions(self._code)
        self._clean_texts = dict.fromkeys(saved.clean_texts)
        self._files = dict(saved.files)
        self._has_unsaved = False

    def __call__(self, text: str) -> str:
        if text in self._clean_texts:
            return text
        redacted = redact(text)
        if redacted == text and len(text) <= LONGEST and text.replace("\n", "").isprintable():
            self._clean_texts[text] = None
            self._has_unsaved = True
        return redacted

    def lines(self, path: str, lines: Sequence[str]) -> tuple[str, ...]:
        """Return all the lines of a file, redacted and printable."""
        text = "".join(lines)
        file_stamp = stamp(os.path.join(self._tree.root, path))
        # The checksum covers an edit between the reading of the text and the stamp.
        version = f"{file_stamp} {zlib.crc32(text.encode(errors='surrogatepass'))}"
        cached = self._files.get(path)
        if cached and cached.version == version:
            changed = cached.changed_lines
        else:
            safe = split_lines(printable(redact(text, path)))
            changed = {index: line for index, line in enumerate(safe) if line != lines[index]}
            if sum(map(len, changed.values())) <= LONGEST:
                self._files[path] = FileRedaction(version, changed)
                self._has_unsaved = True
        if not changed:
            return tuple(lines)
        return tuple(changed.get(index, line) for index, line in enumerate(lines))

    def save(self) -> None:
        """Write the newest results to the cache, if any were added."""
        if self._has_unsaved:
            texts = list(self._clean_texts)[-MOST_TEXTS:]
            files = dict(list(self._files.items())[-MOST_FILES:])
            self._tree.cache.save(CACHE_NAME, Redactions(self._code, texts, files))
            self._has_unsaved = False
