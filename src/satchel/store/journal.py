"""The journal: what happened on this machine, in SQLite. A write is on disk once it returns."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from satchel.records.errors import Failed
from satchel.store.folders import is_behind_link, make_ignored

T = TypeVar("T")
VERSION = 1
LARGEST_NUMBER = 2**62  # A person may type any number, and SQLite refuses one past 64 bits.
SCHEMA = (
    "CREATE TABLE entries (kind TEXT, number INTEGER, task TEXT, data TEXT,"
    " PRIMARY KEY (kind, number))",
    "CREATE INDEX entries_by_task ON entries (kind, task, number)",
    "CREATE TABLE state (key TEXT PRIMARY KEY, data TEXT)",
    f"PRAGMA user_version = {VERSION}",
)


class Journal:
    """A store of numbered *entries*, which are never removed, and named values, which may be.

    An entry has a kind, such as "evidence", and belongs to a task. Everything is stored as JSON,
    and is read back as the type that the caller gives as `shape`. Reading never creates a file. Any
    fault is raised as Failed.

    A journal that is `committed` to the repository is refused, since its pins, passes and grants
    would be somebody else's.
    """

    def __init__(self, folder: Path, *, committed: bool = False) -> None:
        self.folder = folder
        self._committed = committed
        self.path = folder / "journal.sqlite"
        self._writing: ContextVar[sqlite3.Connection | None] = ContextVar("writing", default=None)

    def append(self, kind: str, task: str, value: object, *, above: int = 0) -> int:
        """Add an entry and return its number: the next for its kind, and greater than `above`."""
        with self.transaction() as db:
            last = db.execute("SELECT max(number) FROM entries WHERE kind = ?", (kind,))
            number: int = max(last.fetchone()[0] or 0, above) + 1
            self.amend(kind, number, task, value)
        return number

    def amend(self, kind: str, number: int, task: str, value: object) -> None:
        """Replace an entry, or write it anew if the journal has been deleted since it was added."""
        with self.transaction() as db:
            row = (kind, number, task, msgspec.json.encode(value).decode())
            db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)

    def entries(
        self, kind: str, shape: type[T], task: str | None = None, *, last: int = -1
    ) -> dict[int, T]:
        """Return the entries of a kind by number, oldest first; `last` keeps only the newest."""
        where, keys = "kind = ?", [kind]
        if task is not None:
            where, keys = "kind = ? AND task = ?", [kind, task]
        query = f"SELECT number, data FROM entries WHERE {where} ORDER BY number DESC LIMIT ?"
        return dict(reversed(self._select(shape, query, *keys, last)))

    def entry(self, kind: str, number: int, shape: type[T]) -> T | None:
        query = "SELECT number, data FROM entries WHERE kind = ? AND number = ?"
        return dict(self._select(shape, query, kind, min(number, LARGEST_NUMBER))).get(number)

    def get(self, key: str, shape: type[T]) -> T | None:
        """Return a named value; None if there is none."""
        return dict(self._select(shape, "SELECT key, data FROM state WHERE key = ?", key)).get(key)

    def values(self, prefix: str, shape: type[T]) -> dict[str, T]:
        """Return the named values whose key starts with `prefix`, in key order."""
        query = "SELECT key, data FROM state WHERE key >= ? AND key < ? ORDER BY key"
        return dict(self._select(shape, query, prefix, prefix + "\U0010ffff"))

    def names(self) -> list[str]:
        """Return the task of every entry, and the key of every named value."""
        query = "SELECT task, 'null' FROM entries UNION SELECT key, 'null' FROM state"
        return [name for name, _ in self._select(type(None), query) if name]

    def put(self, key: str, value: object) -> None:
        """Replace a named value; None removes it."""
        with self.transaction() as db:
            if value is None:
                db.execute("DELETE FROM state WHERE key = ?", (key,))
            else:
                row = (key, msgspec.json.encode(value).decode())
                db.execute("REPLACE INTO state VALUES (?, ?)", row)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock, so that the reads and writes inside happen together or not at all.

        A transaction inside another one simply joins it.
        """
        if db := self._writing.get():
            yield db
            return
        with self._connect(create=True) as db:
            db.execute("BEGIN IMMEDIATE")
            if not self._version(db):
                for statement in SCHEMA:
                    db.execute(statement)
            token = self._writing.set(db)
            try:
                yield db
                db.execute("COMMIT")
            finally:
                self._writing.reset(token)

    def _select(self, shape: type[T], query: str, *keys: object) -> list[tuple[Any, T]]:
        """Run a query for rows of a key and a JSON value, and decode each value."""
        rows = []
        if db := self._writing.get():
            rows = db.execute(query, keys).fetchall()
        elif os.path.exists(self.path):
            with self._connect(create=False) as db:
                if self._version(db):
                    rows = db.execute(query, keys).fetchall()
        try:
            return [(key, msgspec.json.decode(data, type=shape)) for key, data in rows]
        except msgspec.DecodeError as error:
            raise self._failure(error) from error

    @contextmanager
    def _connect(self, *, create: bool) -> Iterator[sqlite3.Connection]:
        if self._committed:
            raise Failed(
                f"{self.folder} is tracked by git, so what it holds may not be yours.",
                remedy="Remove it with `git rm -r` (add --cached if it is yours), "
                "or set SATCHEL_STATE to another folder.",
            )
        try:
            if create:
                self._create_file()
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
                yield db
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from error

    def _create_file(self) -> None:
        """Make sure that the file exists, for this user alone. Raises OSError."""
        is_in_project = self.folder.parent.name == ".satchel"
        if self.path.is_symlink() or (is_in_project and is_behind_link(self.folder)):
            raise OSError("it is behind a symbolic link")
        make_ignored(self.folder)
        # An existing file is left alone: closing any descriptor of it drops this process's locks.
        if not self.path.exists():
            self.path.touch(mode=0o600)

    def _version(self, db: sqlite3.Connection) -> int:
        """Return the format's version, 0 before the tables exist. Raises Failed for a newer one."""
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise Failed(
                f"The journal {self.path} was written by a newer satchel (format {version}).",
                remedy="Upgrade satchel. The journal has not been changed.",
            )
        return version

    def _failure(self, error: Exception) -> Failed:
        return Failed(
            f"Cannot use the journal {self.path}: {error}.",
            remedy="Free space, fix its permissions, or move it away if it is damaged. "
            "SATCHEL_STATE names another folder for it.",
        )
