"""Read the index: the symbols of files, the edges between them, and their search terms.

The index holds names and line numbers, and not the files' text. `build.open_index` makes an
`Index`.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from satchel.index.manifest import IndexManifest
from satchel.records.code import BlindSpot, Edge, Parsed, Symbol, Unit
from satchel.records.text import is_plain
from satchel.records.unsearched import Unsearched
from satchel.sources.files import Tree
from satchel.store.cache import UNSETTLED, stamp

if TYPE_CHECKING:
    from satchel.index.search import Search
    from satchel.index.strings import Strings

SYMBOLS = (
    "SELECT path, owner, short, kind, start, end, first, last"
    " FROM symbols JOIN files ON files.id = file"
)
EDGES = (
    "SELECT s.path, t.path, line, names, aliases, verb"
    " FROM edges JOIN files s ON s.id = source JOIN files t ON t.id = target"
)


class Index:
    """One version of the index. It never changes while it is open, whoever updates the cache."""

    def __init__(self, tree: Tree, db: sqlite3.Connection, manifest: IndexManifest) -> None:
        self.db, self.manifest = db, manifest
        self._tree, self._entries = tree, manifest.entries
        self._symbols: dict[str, tuple[Symbol, ...]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Every indexed file, sorted."""
        return sorted(path for path, entry in self._entries.items() if entry.indexed)

    def __contains__(self, path: str) -> bool:
        return path in self._entries and self._entries[path].indexed

    def unsearched(self) -> list[Unsearched]:
        """List the files and folders that could hold the project's code and are not indexed.

        The likeliest come first. The list is stored with the index, so this reads no files.
        """
        return list(self.manifest.unsearched)

    def symbols(self, path: str) -> tuple[Symbol, ...]:
        """Return the symbols that an indexed file has now.

        If it has changed since it was indexed, it is parsed again, so that the lines match its
        text.
        """
        if path not in self:
            return ()
        if self._is_current(path):
            if path not in self._symbols:
                rows = self.db.execute(f"{SYMBOLS} WHERE path = ? ORDER BY number", (path,))
                self._symbols[path] = tuple(symbol for _, symbol in _symbols(rows))
            return self._symbols[path]

        from satchel.index.parse import parse

        return parse(path, self._tree.read_or_empty(path)).symbols

    def units(self, path: str) -> list[Unit]:
        """Return the stored units of a source file.

        There are none for a test, a document, or a file that has changed since it was indexed.
        """
        if path not in self or not self._is_current(path):
            return []
        features = self.code_shelf.features(path)
        if not features:
            return []
        return [stored.unit() for stored in features.units]

    def _is_current(self, path: str) -> bool:
        now = stamp(os.path.join(self._tree.root, path))
        return now != UNSETTLED and now == self._entries[path].stamp

    def definitions(self, name: str) -> list[tuple[str, Symbol]]:
        """Return each path and symbol whose name is `name`, or ends in `.name`."""
        if not name.isprintable():
            return []
        query = f"{SYMBOLS} WHERE short = ? ORDER BY path, number"
        candidates = _symbols(self.db.execute(query, (name.rpartition(".")[2],)))
        return [
            (path, symbol) for path, symbol in candidates if f".{symbol.name}".endswith(f".{name}")
        ]

    def all_symbols(self) -> Iterator[tuple[str, Symbol]]:
        return _symbols(self.db.execute(f"{SYMBOLS} ORDER BY path, number"))

    def imports(self, path: str) -> list[Edge]:
        """Return the edges from a file to the project's other files, in source order."""
        return self._edges("s.path = ? ORDER BY line, number", path)

    def importers(self, path: str) -> list[Edge]:
        """Return the edges from other files to this one."""
        return self._edges("t.path = ? ORDER BY s.path, line, number", path)

    def statements(self, path: str) -> list[int]:
        """Return the first line of each import statement, whether or not it leads to a file."""
        row = self.db.execute("SELECT parsed FROM needs WHERE path = ?", (path,)).fetchone()
        if not row:
            return []
        parsed = msgspec.msgpack.decode(row[0], type=Parsed)
        return [imported.line for imported in parsed.imports if imported.kind == "static"]

    def former_importers(self, former: Mapping[str, Parsed]) -> list[Edge]:
        """Return the edges to files that were deleted or have lost names, given what they held."""
        from satchel.index.edges import edges_into

        return edges_into(self.db, self._tree, former)

    def dependents(self, paths: Iterable[str]) -> set[str]:
        """Return `paths` and every file that needs one of them, at any distance."""
        return self._reached(paths, "target", "source")

    def dependencies(self, paths: Iterable[str]) -> set[str]:
        """Return `paths` and every file that one of them needs, at any distance."""
        return self._reached(paths, "source", "target")

    def _reached(self, paths: Iterable[str], near_end: str, far_end: str) -> set[str]:
        """Follow edges from `paths`, from the column `near_end` to the column `far_end`."""
        query = f"""
            WITH RECURSIVE reached (id) AS (
                SELECT id FROM files WHERE path IN (SELECT value FROM json_each(?))
                UNION SELECT {far_end} FROM edges JOIN reached ON {near_end} = id
            ) SELECT path FROM reached JOIN files USING (id)"""
        start = list(paths)
        listed = msgspec.json.encode(list(filter(is_plain, start))).decode()
        rows = self.db.execute(query, (listed,))
        return {*start, *(path for (path,) in rows)}

    def origins(self, edge: Edge) -> list[tuple[str, Symbol]]:
        """Return the path and symbol that define each name that an edge takes.

        The edge's target may only re-export a name, so its own imports are followed too. A name
        whose definition is not found is left out.
        """
        definitions = (self._origin(edge.target, name) for name in edge.names)
        return [definition for definition in definitions if definition]

    def _origin(self, path: str, name: str) -> tuple[str, Symbol] | None:
        """Search a file for a name's definition, and then the files that it imports it from."""
        query = f"{SYMBOLS} WHERE path = ? AND short = ? AND owner = ? ORDER BY number"
        pending, seen = [(path, name)], set()
        while pending:
            path, name = pending.pop()
            if (path, name) in seen:
                continue
            seen.add((path, name))
            owner, _, short = name.rpartition(".")
            if defined := list(_symbols(self.db.execute(query, (path, short, owner)))):
                return defined[0]
            for edge in reversed(self.imports(path)):
                if "*" in edge.aliases:
                    pending.append((edge.target, name))
                elif name in edge.aliases:
                    original = edge.names[edge.aliases.index(name)] if edge.names else name
                    pending.append((edge.target, original))
        return None

    def may_use(self, name: str) -> list[str]:
        """List the source files and tests that may contain a name, going by its longest term.

        This narrows a search without reading any file. Some of those listed will not contain the
        name, and a name with no search terms gives an empty list.
        """
        term = _rarest_term(name)
        if not term:
            return []
        return sorted([*self.code_shelf.uses(term), *self.test_shelf.uses(term)])

    def is_test_without(self, path: str, name: str) -> bool:
        """Tell, without reading it, whether a file is a test that cannot contain a name."""
        shelf, term = self.test_shelf, _rarest_term(name)
        return bool(term) and path in shelf.lengths and path not in shelf.uses(term)

    @cached_property
    def test_shelf(self) -> Search:
        """The terms of the tests, and of the files that support them."""
        from satchel.index.search import Search

        return Search(self.db, "test")

    @cached_property
    def code_shelf(self) -> Search:
        """The terms and units of the source files that are not tests."""
        from satchel.index.search import Search

        return Search(self.db, "code")

    @cached_property
    def strings(self) -> Strings:
        """The strings that may name a file, or something in it."""
        from satchel.index.strings import Strings

        return Strings(self.db, self._tree)

    def blind_spots(self) -> list[BlindSpot]:
        return [BlindSpot(*row) for row in self.db.execute("SELECT * FROM blind ORDER BY 1, 2, 3")]

    def _edges(self, where: str, path: str) -> list[Edge]:
        if not path.isprintable():
            return []
        rows = self.db.execute(f"{EDGES} WHERE {where}", (path,))
        return [
            Edge(source, target, line, _words(names), _words(aliases), verb)
            for source, target, line, names, aliases, verb in rows
        ]


def _symbols(rows: Iterable[Any]) -> Iterator[tuple[str, Symbol]]:
    """Turn the rows of the `SYMBOLS` query into pairs of path and symbol."""
    for path, owner, short, kind, start, end, first, last in rows:
        yield path, Symbol(f"{owner}.{short}" if owner else short, kind, start, end, (first, last))


def _rarest_term(name: str) -> str:
    """Return a name's longest term, which the fewest files are likely to have."""
    from satchel.index.terms import terms_of

    return max(terms_of(name), key=len, default="")


def _words(joined: str) -> tuple[str, ...]:
    return tuple(joined.split("\n")) if joined else ()
