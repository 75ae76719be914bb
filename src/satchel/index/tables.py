"""The index's tables, and the code that writes parsed files to them.

`needs` holds each file's imports as written, and `edges` the files that they resolve to. `blind`
holds those that cannot be followed. `offers` says which file defines each name of a namespace, for
languages such as Java and Go. In `symbols`, the name `Cart.total` is split into its `owner` and its
`short` name, and `first` and `last` are the lines of the signature.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

import msgspec

from satchel.index import search
from satchel.index.languages import family_of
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
CREATE TABLE strings (path TEXT PRIMARY KEY, names TEXT) WITHOUT ROWID;
CREATE TABLE blind (path TEXT, line INTEGER, kind TEXT, PRIMARY KEY (path, line, kind));
"""
FILE = "(SELECT id FROM files WHERE path = ?)"
FileToParse = tuple[str, str, bool]  # Its path, its text, and whether it is a test.


class FileRows(msgspec.Struct, frozen=True):
    """All that is stored for one file.

    It is made of plain values, which a worker can send far more quickly than `Symbol` records.
    """

    path: str
    symbols: list[tuple[int | str, ...]]
    needs: bytes
    offers: tuple[tuple[str, str], ...]
    extract: search.Extract
    strings: str


def rows_of(batch: Sequence[FileToParse]) -> list[FileRows]:
    """Parse some files, and return their rows. This is the job that the worker processes run."""
    return [_file_rows(*file) for file in batch]


def _file_rows(path: str, text: str, is_test: bool) -> FileRows:
    parsed = parse(path, text)
    symbols: list[tuple[int | str, ...]] = []
    for number, symbol in enumerate(parsed.symbols):
        owner, _, short = symbol.name.rpartition(".")
        first, last = symbol.signature
        symbols.append((number, owner, short, symbol.kind, symbol.start, symbol.end, first, last))
    needs = b""
    if parsed.imports:
        needs = msgspec.msgpack.encode(Parsed(imports=parsed.imports, mentions=parsed.mentions))
    extract = search.extract(path, text, parsed, test=is_test)
    return FileRows(path, symbols, needs, parsed.offers, extract, names_in(path, text, parsed))


def unlink_if_imports_differ(db: sqlite3.Connection, rows: FileRows) -> bool:
    """Delete a file's edges if its new rows have other imports, and tell whether they have.

    Most edits leave a file's imports as they were, and so its edges need not be resolved again.
    Call this before `store`, which replaces the imports.
    """
    stored = db.execute("SELECT parsed FROM needs WHERE path = ?", (rows.path,)).fetchone()
    if not stored:
        return bool(rows.needs)
    if stored[0] == rows.needs:
        return False
    _unlink(db, rows.path)
    return True


def store(db: sqlite3.Connection, changed: Sequence[FileRows], removed: Sequence[str]) -> bool:
    """Write the rows of the `changed` files, and delete those of the `removed` ones.

    Return True if a file now offers other names than before. Other files' imports may then resolve
    differently.
    """
    exports_changed = False
    for path in removed:
        _unlink(db, path)
        exports_changed |= bool(_delete(db, path))
    for rows in changed:
        exports_changed |= _delete(db, rows.path) != set(rows.offers)
        _insert(db, rows)
    search.update(db, {rows.path: rows.extract for rows in changed}, removed)
    return exports_changed


def _unlink(db: sqlite3.Connection, path: str) -> None:
    """Delete what a file's imports were resolved to."""
    db.execute(f"DELETE FROM edges WHERE source = {FILE}", (path,))
    db.execute("DELETE FROM blind WHERE path = ?", (path,))


def _delete(db: sqlite3.Connection, path: str) -> set[tuple[str, str]]:
    """Delete what was parsed from a file, and return each namespace and name that it defined."""
    (file,) = db.execute(f"SELECT {FILE}", (path,)).fetchone()
    if file is None:
        return set()
    offers = set(db.execute("SELECT namespace, name FROM offers WHERE path = ?", (path,)))
    db.execute("DELETE FROM symbols WHERE file = ?", (file,))
    for table in ("needs", "offers", "strings"):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    return offers


def _insert(db: sqlite3.Connection, rows: FileRows) -> None:
    file = file_id(db, rows.path)
    # The statement's text is the same for every file, so that SQLite compiles it only once.
    symbols = [(file, *symbol) for symbol in rows.symbols]
    db.executemany("INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", symbols)
    if rows.strings:
        db.execute("INSERT INTO strings VALUES (?, ?)", (rows.path, rows.strings))
    if rows.needs:
        db.execute("INSERT INTO needs VALUES (?, ?)", (rows.path, rows.needs))
    if rows.offers:
        family = family_of(rows.path)
        offered = [(rows.path, family, *offer) for offer in rows.offers]
        db.executemany("INSERT INTO offers VALUES (?, ?, ?, ?)", offered)


def file_id(db: sqlite3.Connection, path: str) -> int:
    """Return the number that the tables know a path by, giving it one if need be."""
    db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
    number: int = db.execute(f"SELECT {FILE}", (path,)).fetchone()[0]
    return number
