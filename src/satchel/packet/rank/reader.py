"""Read a project's files for ranking, and remember their lines, symbols, imports and units."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from satchel.index.features import FileFeatures, decode_features, encode_features
from satchel.index.search import Search
from satchel.index.units import units_of
from satchel.packet.lines import text_of
from satchel.records.code import Edge, Span, Symbol, Unit
from satchel.sources.text_files import split_lines
from satchel.store.cache import code_stamp

if TYPE_CHECKING:
    from satchel.graph.project import Project


SLOTS = 64  # Files of the cache that hold the features of documents and settings files.


class Reader:
    """A project's files as inference sees them.

    A file that cannot be read, or that the project hides from agents, has no lines and no units.
    Lines are not redacted, so they may be searched but never quoted from here.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.code = project.index.code_shelf
        self.hidden: dict[str, str] = {}  # Files that were wanted, and the file that hides each.
        self._texts: dict[str, str] = {}
        self.lines_read: dict[str, list[str]] = {}
        self._symbols: dict[str, Sequence[Symbol]] = {}
        self._imports: dict[str, list[Edge]] = {}
        self._origins: dict[Edge, list[tuple[str, Symbol]]] = {}
        self._units: dict[str, list[Unit]] = {}
        self._features: dict[str, FileFeatures] = {}

    @property
    def tests(self) -> Search:
        return self.project.index.test_shelf

    @cached_property
    def texts(self) -> Search:
        return Search(self.project.index.db, "text")

    def is_open(self, path: str) -> bool:
        """Tell whether a file may be inferred, and remember one that may not."""
        if hider := self.project.tree.hidden_by(path):
            self.hidden[path] = hider
        return not hider

    def whole(self, path: str) -> str:
        """Return all of a file's text."""
        if path not in self._texts:
            self._texts[path] = self.project.tree.read_or_empty(path) if self.is_open(path) else ""
        return self._texts[path]

    def lines(self, path: str) -> list[str]:
        if path not in self.lines_read:
            self.lines_read[path] = split_lines(self.whole(path))
        return self.lines_read[path]

    def text(self, path: str, span: Span) -> str:
        return text_of(self.lines(path), *span)

    def size(self, path: str, span: Span) -> int:
        """Return the number of characters in some lines."""
        return len(self.text(path, span))

    def lines_with(self, path: str, text: str) -> list[int]:
        """Return the number of each line of a file that has some text, not inside a longer word."""
        lines = self.lines(path)
        numbers = [number for number, line in enumerate(lines, 1) if text in line]
        if not numbers:  # Most files have none, and need no pattern.
            return []
        # The letter of an escape, as in "\nDone", is no part of a word.
        whole_word = re.compile(rf"(?:(?<!\w)|(?<=\\[nrt])){re.escape(text)}(?!\w)")
        return [number for number in numbers if whole_word.search(lines[number - 1])]

    def imports(self, path: str) -> list[Edge]:
        if path not in self._imports:
            self._imports[path] = self.project.index.imports(path)
        return self._imports[path]

    def origins(self, edge: Edge) -> list[tuple[str, Symbol]]:
        """Return the definitions that an import takes, in files that may be inferred."""
        if edge not in self._origins:
            origins = self.project.index.origins(edge)
            self._origins[edge] = [(path, symbol) for path, symbol in origins if self.is_open(path)]
        return self._origins[edge]

    def symbols(self, path: str) -> Sequence[Symbol]:
        if path not in self._symbols:
            self._symbols[path] = self.project.index.symbols(path) if self.is_open(path) else ()
        return self._symbols[path]

    def units(self, path: str) -> list[Unit]:
        if path not in self._units:
            if path in self.code.lengths or path in self._features:
                self._units[path] = [stored.unit() for stored in self.features(path).units]
            else:
                self._units[path] = units_of(path, self.lines(path), self.symbols(path))
        return self._units[path]

    def units_in(self, path: str, span: Span) -> list[Unit]:
        """Return the units that share a line with a span."""
        first, last = span
        return [unit for unit in self.units(path) if unit.start <= last and first <= unit.end]

    def features(self, path: str) -> FileFeatures:
        """Return a file's units with their terms.

        The index stores these only for code. For any other file they are computed and cached.
        """
        if path not in self._features:
            if self.is_open(path):
                features = self.code.features(path) or decode_features(self._encoded(path))
            else:
                features = FileFeatures([], {})
            self._features[path] = features
        return self._features[path]

    def _encoded(self, path: str) -> bytes:
        """Return a file's encoded features, from the cache if the file has not changed.

        Paths are hashed to a fixed number of slots, which bounds the size of the cache. Two files
        may share a slot, so the stamp includes the path.
        """

        def encode() -> bytes:
            encoded, _ = encode_features(path, self.lines(path), self.symbols(path))
            return encoded

        tree = self.project.tree
        slot = f"features-{zlib.crc32(path.encode(errors='replace')) % SLOTS}"
        file_stamp = tree.stamp(path)
        stamp = file_stamp and f"{path} {file_stamp} {code_stamp('index')}"
        return tree.cache.get_or_compute(slot, stamp, bytes, encode)
