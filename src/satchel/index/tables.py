"""Write parsed files, and the edges between them, to the index's tables."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from satchel.index import search
from satchel.index.imports import Layout, Offered, link
from satchel.index.languages import language_of
from satchel.index.parse import parse
from satchel.records.code import Edge, Parsed
from satchel.sources.files import Tree

SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT UNIQUE);
CREATE TABLE needs (path TEXT PRIMARY KEY, parsed BLOB);
CREATE TABLE symbols (
    file INTEGER, number INTEGER, owner TEXT, short TEXT, kind TEXT,
    start INTEGER, end INTEGER, first INTEGER, last INTEGER, PRIMARY KEY (file, number)
) WITHOUT ROWID;
CREATE INDEX symbols_by_name ON symbols (short);
CREATE TABLE offers (
    path TEXT, family TEXT, namespace TEXT, name TEXT, PRIMARY KEY (path, namespace, name)
) WITHOUT ROWID;
CREATE INDEX offers_by_namespace ON offers (family, namespace);
CREATE TABLE edges (
    source INTEGER, number INTEGER, target INTEGER, line INTEGER,
    names TEXT, aliases TEXT, verb TEXT, PRIMARY KEY (source, number)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target);
CREATE TABLE blind (path TEXT, line INTEGER, kind TEXT, PRIMARY KEY (path, line, kind));
"""
FILE = "(SELECT id FROM files WHERE path = ?)"


class Rows(NamedTuple):
    """One file as plain values, which cross from a worker far more quickly than records."""

    path: str
    symbols: list[tuple[int | str, ...]]
    needs: bytes
    offers: tuple[tuple[str, str], ...]
    extract: search.Extract


def rows_of(batch: Sequence[tuple[str, str]]) -> list[Rows]:
    """Parse each path and text. This is what the workers run."""
    found = []
    for path, text in batch:
        parsed = parse(path, text)
        symbols: list[tuple[int | str, ...]] = [
            (
                number,
                *each.name.rpartition(".")[::2],
                each.kind,
                each.start,
                each.end,
                *each.signature,
            )
            for number, each in enumerate(parsed.symbols)
        ]
        needs = Parsed(imports=parsed.imports, mentions=parsed.mentions)
        packed = msgspec.msgpack.encode(needs) if parsed.imports else b""
        found.append(Rows(path, symbols, packed, parsed.offers, search.extract(path, text, parsed)))
    return found


def store(db: sqlite3.Connection, changed: Sequence[Rows], removed: Sequence[str]) -> bool:
    """Replace and remove files. Tell whether that changed what any of them offers."""
    moved = False
    for path, offers in [(path, ()) for path in removed] + [(r.path, r.offers) for r in changed]:
        before = db.execute("SELECT namespace, name FROM offers WHERE path = ?", (path,))
        moved |= set(before) != set(offers)
        db.execute(f"DELETE FROM symbols WHERE file = {FILE}", (path,))
        db.execute(f"DELETE FROM edges WHERE source = {FILE}", (path,))
        for table in ("needs", "offers", "blind"):
            db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    for rows in changed:
        file = _id(db, rows.path)
        db.executemany(f"INSERT INTO symbols VALUES ({file}, ?, ?, ?, ?, ?, ?, ?, ?)", rows.symbols)
        if rows.needs:
            db.execute("INSERT INTO needs VALUES (?, ?)", (rows.path, rows.needs))
        if rows.offers and (language := language_of(rows.path)):
            offered = [(rows.path, language.family, *offer) for offer in rows.offers]
            db.executemany("INSERT INTO offers VALUES (?, ?, ?, ?)", offered)
    search.update(db, {rows.path: rows.extract for rows in changed}, removed)
    return moved


def relink(db: sqlite3.Connection, layout: Layout, only: Iterable[str] | None) -> None:
    """Resolve the imports of the files just stored, or with None, of every file."""
    if only is None:
        db.execute("DELETE FROM edges")
        db.execute("DELETE FROM blind")
    id_of = cache(lambda path: _id(db, path))
    for path, parsed in _needs(db, only):
        edges, blind = link(layout, path, parsed)
        db.executemany(
            f"INSERT INTO edges VALUES ({id_of(path)}, ?, ?, ?, ?, ?, ?)",
            [
                (n, id_of(e.target), e.line, "\n".join(e.names), "\n".join(e.aliases), e.verb)
                for n, e in enumerate(edges)
            ],
        )
        spots = [(path, spot.line, spot.kind) for spot in blind]
        db.executemany("REPLACE INTO blind VALUES (?, ?, ?)", spots)


def layout_of(
    db: sqlite3.Connection,
    tree: Tree,
    paths: Sequence[str],
    former: Mapping[str, Parsed] | None = None,
) -> Layout:
    """Return the project's layout, with what `former` versions of its files offered as well."""
    extra: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path, parsed in (former or {}).items():
        if language := language_of(path):
            for namespace, name in parsed.offers:
                extra.setdefault((language.family, namespace), []).append((name, path))

    @cache
    def offered(*key: str) -> Offered:
        rows = db.execute("SELECT name, path FROM offers WHERE family = ? AND namespace = ?", key)
        found: dict[str, list[str]] = {}
        for name, path in sorted({*rows, *extra.get((key[0], key[1]), ())}):
            found.setdefault(name, []).append(path)
        return found

    return Layout(tree, paths, offered)


def edges_into(db: sqlite3.Connection, tree: Tree, former: Mapping[str, Parsed]) -> list[Edge]:
    """Return the edges that would lead to `former` files, were they still as they were."""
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


def _id(db: sqlite3.Connection, path: str) -> int:
    db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
    number: int = db.execute(f"SELECT {FILE}", (path,)).fetchone()[0]
    return number
