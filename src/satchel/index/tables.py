"""Write parsed files to the index's tables."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

import msgspec

from satchel.index import search
from satchel.index.languages import language_of
from satchel.index.parse import parse
from satchel.index.strings import names_in
from satchel.records.code import Parsed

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
CREATE TABLE strings (path TEXT PRIMARY KEY, names TEXT);
CREATE TABLE blind (path TEXT, line INTEGER, kind TEXT, PRIMARY KEY (path, line, kind));
"""
FILE = "(SELECT id FROM files WHERE path = ?)"
FileToParse = tuple[str, str, bool]  # Its path, its text, and whether it is a test.


class FileRows(msgspec.Struct, frozen=True):
    """One file as plain values, which cross from a worker far more quickly than records."""

    path: str
    symbols: list[tuple[int | str, ...]]
    needs: bytes
    offers: tuple[tuple[str, str], ...]
    extract: search.Extract
    strings: str


def rows_of(batch: Sequence[FileToParse]) -> list[FileRows]:
    """Parse some files. This is what the workers run."""
    found = []
    for path, text, test in batch:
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
        extract = search.extract(path, text, parsed, test=test)
        found.append(
            FileRows(path, symbols, packed, parsed.offers, extract, names_in(path, text, parsed))
        )
    return found


def store(db: sqlite3.Connection, changed: Sequence[FileRows], removed: Sequence[str]) -> bool:
    """Replace and remove files. Tell whether that changed what any of them offers."""
    moved = False
    for path, offers in [(path, ()) for path in removed] + [(r.path, r.offers) for r in changed]:
        before = db.execute("SELECT namespace, name FROM offers WHERE path = ?", (path,))
        moved |= set(before) != set(offers)
        db.execute(f"DELETE FROM symbols WHERE file = {FILE}", (path,))
        db.execute(f"DELETE FROM edges WHERE source = {FILE}", (path,))
        for table in ("needs", "offers", "strings", "blind"):
            db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    for rows in changed:
        file = file_id(db, rows.path)
        db.executemany(f"INSERT INTO symbols VALUES ({file}, ?, ?, ?, ?, ?, ?, ?, ?)", rows.symbols)
        if rows.strings:
            db.execute("INSERT INTO strings VALUES (?, ?)", (rows.path, rows.strings))
        if rows.needs:
            db.execute("INSERT INTO needs VALUES (?, ?)", (rows.path, rows.needs))
        if rows.offers and (language := language_of(rows.path)):
            offered = [(rows.path, language.family, *offer) for offer in rows.offers]
            db.executemany("INSERT INTO offers VALUES (?, ?, ?, ?)", offered)
    search.update(db, {rows.path: rows.extract for rows in changed}, removed)
    return moved


def file_id(db: sqlite3.Connection, path: str) -> int:
    """Return the number that the tables know a path by, giving it one if need be."""
    db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
    number: int = db.execute(f"SELECT {FILE}", (path,)).fetchone()[0]
    return number
