"""Which files use which terms. FTS5 only stores the lists: scores come from live counts."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal

from msgspec import Struct

from satchel.index.features import FileFeatures, decode_features, encode_features
from satchel.index.kinds import is_source
from satchel.index.terms import key_of, spaced, terms, terms_of
from satchel.records.code import Parsed
from satchel.sources.text_files import split_lines

Shelf = Literal["code", "test", "text"]
# Where in a file a term stands: its text, its path, a word of a name that it defines, or all of
# such a name.
TermField = Literal["", "/", "+", "="]

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS search_files
       (id INTEGER PRIMARY KEY, path TEXT UNIQUE, shelf TEXT, length INTEGER)""",
    "CREATE INDEX IF NOT EXISTS search_files_by_shelf ON search_files (shelf, path, length)",
    "CREATE TABLE IF NOT EXISTS search_features (id INTEGER PRIMARY KEY, features BLOB)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS search_tokens
       USING fts5(tokens, detail=none, columnsize=0, tokenize="ascii tokenchars ':/+='")""",
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_uses USING fts5vocab(search_tokens, instance)",
)
FILES = "SELECT CAST(id AS TEXT), path, length FROM search_files WHERE shelf = ? ORDER BY path"
USES = """SELECT term, group_concat(doc) FROM search_uses
          WHERE term >= ? AND term <= ? GROUP BY term"""
PREFIX: dict[Shelf, str] = {"code": "c", "test": "t", "text": "x"}


class Extract(Struct, frozen=True):
    """All that search keeps of one file."""

    shelf: Shelf
    length: int
    tokens: str  # Each is a shelf and term, its field, and the bit length of its count.
    features: bytes  # Of code only. The few other files that a task needs are cut up on demand.


def extract(path: str, text: str, parsed: Parsed, *, test: bool) -> Extract:
    """Read one file for `update`."""
    shelf: Shelf = "test" if test else "code" if is_source(path) else "text"
    features = b""
    fields: dict[TermField, Mapping[str, int]] = {
        "/": Counter(terms(path.rpartition(".")[0] or path))
    }
    if shelf == "code":
        features, fields[""] = encode_features(path, split_lines(text), parsed.symbols)
        names = [symbol.name.rpartition(".")[2] for symbol in parsed.symbols]
        fields["+"] = Counter(chain.from_iterable(map(terms_of, names)))
        fields["="] = Counter(filter(None, map(key_of, names)))
    else:
        fields[""] = Counter(chain.from_iterable(map(terms_of, set(spaced(text).split()))))
    start = PREFIX[shelf]
    tokens = []
    for field, counts in fields.items():
        endings = {count: f":{field}:{count.bit_length()}" for count in set(counts.values())}
        tokens += [f"{start}{term}{endings[count]}" for term, count in counts.items()]
    return Extract(shelf, sum(fields[""].values()), " ".join(tokens), features)


def update(db: sqlite3.Connection, changed: Mapping[str, Extract], removed: Iterable[str]) -> None:
    """Replace and remove files, inside the caller's transaction."""
    for statement in SCHEMA:
        db.execute(statement)
    for path in (*removed, *changed):
        for row in db.execute("SELECT id FROM search_files WHERE path = ?", (path,)).fetchall():
            for table in ("search_files", "search_features", "search_tokens"):
                db.execute(f"DELETE FROM {table} WHERE rowid = ?", row)
    for path, each in changed.items():
        row = (path, each.shelf, each.length)
        file = db.execute("INSERT INTO search_files VALUES (NULL, ?, ?, ?)", row).lastrowid
        db.execute("INSERT INTO search_tokens (rowid, tokens) VALUES (?, ?)", (file, each.tokens))
        if each.features:
            db.execute("INSERT INTO search_features VALUES (?, ?)", (file, each.features))


class Search:
    """One shelf of the index. Nothing that it returns depends on the order of past updates."""

    def __init__(self, db: sqlite3.Connection, shelf: Shelf) -> None:
        self._db = db
        self._prefix = PREFIX[shelf]
        self.has_symbols = shelf == "code"
        rows = db.execute(FILES, (shelf,)).fetchall()
        self._paths: dict[str, str] = {file: path for file, path, _ in rows}
        self.lengths: dict[str, int] = {path: length for _, path, length in rows}
        self._uses: dict[tuple[str, str], dict[str, int]] = {}
        self._rows: dict[str, list[tuple[str, str]]] = {}

    def uses(self, term: str, field: TermField = "") -> dict[str, int]:
        """Return the files that use a term, each with about how often."""
        if (term, field) not in self._uses:
            found: dict[str, int] = {}
            for token, files in self._rows_of(term):
                _, in_field, bits = token.rsplit(":", 2)
                if in_field == field:
                    paths = filter(None, map(self._paths.get, files.split(",")))
                    found |= dict.fromkeys(paths, (3 << int(bits)) // 4)
            self._uses[term, field] = found
        return self._uses[term, field]

    def _rows_of(self, term: str) -> list[tuple[str, str]]:
        """Return each token of a term with its files' ids. One query serves all the fields."""
        if term not in self._rows:
            start = self._prefix + term
            self._rows[term] = self._db.execute(USES, (f"{start}:", f"{start};")).fetchall()
        return self._rows[term]

    def may_hold(self, text: str) -> list[str]:
        """Return the files that have the first few terms of a text, in any order; sorted."""
        found: set[str] | None = None
        for term in sorted(terms(text)[:8], key=len, reverse=True):
            found = set(self.uses(term)) if found is None else found & self.uses(term).keys()
            if not found:
                break
        return sorted(found or ())

    def features(self, path: str) -> FileFeatures | None:
        """Return the features of a file on the code shelf."""
        query = "SELECT features FROM search_features JOIN search_files USING (id) WHERE path = ?"
        row = self._db.execute(query, (path,)).fetchone()
        return decode_features(row[0]) if row else None
