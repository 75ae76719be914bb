"""Turn the imports that the index holds into edges between files."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import msgspec

from satchel.index.imports import Importer, Layout, Offered
from satchel.index.languages import family_of, language_of
from satchel.index.tables import file_id
from satchel.records.code import BlindSpot, Edge, Parsed
from satchel.sources.files import Tree


def relink(db: sqlite3.Connection, layout: Layout, only: Iterable[str] | None) -> None:
    """Resolve the imports of the files just stored, or with None, of every file."""
    if only is None:
        db.execute("DELETE FROM edges")
        db.execute("DELETE FROM blind")
    id_of = cache(lambda path: file_id(db, path))
    for path, parsed in _needs(db, only):
        edges, blind = link(layout, path, parsed)
        source, rows = id_of(path), []
        for number, edge in enumerate(edges):
            names, aliases = "\n".join(edge.names), "\n".join(edge.aliases)
            rows.append((source, number, id_of(edge.target), edge.line, names, aliases, edge.verb))
        db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        spots = [(path, spot.line, spot.kind) for spot in blind]
        db.executemany("REPLACE INTO blind VALUES (?, ?, ?)", spots)


def layout_of(
    db: sqlite3.Connection,
    tree: Tree,
    paths: Sequence[str],
    former: Mapping[str, Parsed] | None = None,
) -> Layout:
    """Return the project's layout, for resolving imports.

    `former` gives earlier versions of some files. The names that those defined are added, so that
    an import of a deleted name can still be traced.
    """
    extra: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path, parsed in (former or {}).items():
        for namespace, name in parsed.offers:
            extra.setdefault((family_of(path), namespace), []).append((name, path))

    @cache
    def offered(*key: str) -> Offered:
        rows = db.execute("SELECT name, path FROM offers WHERE family = ? AND namespace = ?", key)
        found: dict[str, list[str]] = {}
        for name, path in sorted({*rows, *extra.get((key[0], key[1]), ())}):
            found.setdefault(name, []).append(path)
        return found

    return Layout(tree, paths, offered)


def edges_into(db: sqlite3.Connection, tree: Tree, former: Mapping[str, Parsed]) -> list[Edge]:
    """Return the edges that would lead to the `former` files if they had not changed."""
    layout = layout_of(db, tree, sorted({*tree.paths, *former}), former)
    edges = (edge for path, parsed in _needs(db, None) for edge in link(layout, path, parsed)[0])
    return [edge for edge in edges if edge.target in former]


def _needs(db: sqlite3.Connection, only: Iterable[str] | None) -> Iterator[tuple[str, Parsed]]:
    query = "SELECT path, parsed FROM needs"
    if only is None:
        rows: Iterable[tuple[str, bytes]] = db.execute(f"{query} ORDER BY path")
    else:
        rows = (row for path in only for row in db.execute(f"{query} WHERE path = ?", (path,)))
    return ((path, msgspec.msgpack.decode(data, type=Parsed)) for path, data in rows)


def link(layout: Layout, path: str, parsed: Parsed) -> tuple[list[Edge], list[BlindSpot]]:
    """Resolve one file's imports: the edges to other files, and the imports that lead nowhere."""
    if not parsed.imports:
        return [], []
    language = language_of(path)
    if not language:
        return [], [BlindSpot(path, each.line, each.kind) for each in parsed.imports]
    file = Importer(layout, path, family_of(path), parsed)
    edges: list[Edge] = []
    blind: list[BlindSpot] = []
    for wanted in parsed.imports:
        if wanted.kind in ("dynamic", "unparsed"):
            blind.append(BlindSpot(path, wanted.line, wanted.kind))
        elif (found := language.resolve(file, wanted)) is not None:
            edges += (edge for edge in found if edge.target != path)
        elif wanted.kind == "static":
            blind.append(BlindSpot(path, wanted.line, "unresolved"))
    return list(dict.fromkeys(edges)), blind
