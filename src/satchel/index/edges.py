"""Resolve the imports that the index holds, and store them as edges between files.

This is a separate step from parsing, because an unchanged import can lead somewhere else once
another file is added, moved or edited.
"""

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
    """Resolve stored imports, and write the resulting edges and blind spots.

    `only` lists files that have no edges yet. If it is None, the edges of every file are replaced.
    """
    if only is None:
        db.execute("DELETE FROM edges")
        db.execute("DELETE FROM blind")
    id_of = cache(lambda path: file_id(db, path))
    for path, parsed in _stored_imports(db, only):
        edges, blind = link(layout, path, parsed)
        source = id_of(path)
        rows = []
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
    former_offers: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path, parsed in (former or {}).items():
        for namespace, name in parsed.offers:
            former_offers.setdefault((family_of(path), namespace), []).append((name, path))

    @cache
    def offered(family: str, namespace: str) -> Offered:
        key = (family, namespace)
        rows = db.execute("SELECT name, path FROM offers WHERE family = ? AND namespace = ?", key)
        definers: dict[str, list[str]] = {}
        for name, path in sorted({*rows, *former_offers.get(key, ())}):
            definers.setdefault(name, []).append(path)
        return definers

    return Layout(tree, paths, offered)


def edges_into(db: sqlite3.Connection, tree: Tree, former: Mapping[str, Parsed]) -> list[Edge]:
    """Return the edges that would lead to the `former` files if they had not changed.

    The index has no edge to a deleted file or name, so this resolves every import again.
    """
    layout = layout_of(db, tree, sorted({*tree.paths, *former}), former)
    incoming = []
    for path, parsed in _stored_imports(db, None):
        edges, _ = link(layout, path, parsed)
        incoming += [edge for edge in edges if edge.target in former]
    return incoming


def _stored_imports(
    db: sqlite3.Connection, only: Iterable[str] | None
) -> Iterator[tuple[str, Parsed]]:
    """Yield each file that has imports, with those imports. `only` restricts it to some paths."""
    query = "SELECT path, parsed FROM needs"
    if only is None:
        rows: Iterable[tuple[str, bytes]] = db.execute(f"{query} ORDER BY path")
    else:
        rows = (row for path in only for row in db.execute(f"{query} WHERE path = ?", (path,)))
    for path, data in rows:
        yield path, msgspec.msgpack.decode(data, type=Parsed)


def link(layout: Layout, path: str, parsed: Parsed) -> tuple[list[Edge], list[BlindSpot]]:
    """Resolve one file's imports. Return its edges, and the imports that cannot be followed.

    An import of a library is neither: it leads out of the project, and hides nothing.
    """
    if not parsed.imports:
        return [], []
    language = language_of(path)
    if not language:
        return [], [BlindSpot(path, imported.line, imported.kind) for imported in parsed.imports]
    file = Importer(layout, path, family_of(path), parsed)
    edges: list[Edge] = []
    blind: list[BlindSpot] = []
    for imported in parsed.imports:
        if imported.kind in ("dynamic", "unparsed"):
            blind.append(BlindSpot(path, imported.line, imported.kind))
        elif (resolved := language.resolve(file, imported)) is not None:
            edges += (edge for edge in resolved if edge.target != path)
        elif imported.kind == "static":
            blind.append(BlindSpot(path, imported.line, "unresolved"))
    return list(dict.fromkeys(edges)), blind
