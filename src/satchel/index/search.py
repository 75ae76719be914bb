"""The inverted index, which says which files use each search term.

Files are sorted onto three shelves: code, tests and other text. `extract` computes what is stored
for one file, `update` writes it, and `Search` reads one shelf.

SQLite's FTS5 is used only to store the lists of files. Callers compute their own scores. A file is
stored as one token for each term and field, made of the shelf's letter, the term, the field and the
bit length of the term's count. So `ccart:+:2` says that a file of code has `cart` in two or three
of the names that it defines.

FTS5 keeps no copy of a file's tokens, which would be two fifths of the index, and so it cannot
delete them. A changed file gets a new id instead, and an id that is not in `search_files`
is ignored.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Literal

from msgspec import Struct

from satchel.index.features import FileFeatures, decode_features, encode_features
from satchel.index.kinds import is_source
from satchel.index.terms import LONGEST_NAME, STOP_WORDS, key_of, spaced, stem, terms, terms_of
from satchel.records.code import Parsed
from satchel.sources.text_files import split_lines

Shelf = Literal["code", "test", "text"]
TermField = Literal["", "/", "+", "="]  # Where a file has a term.
IN_TEXT: TermField = ""
IN_PATH: TermField = "/"
IN_NAME: TermField = "+"  # A word of a name that the file defines.
WHOLE_NAME: TermField = "="  # All of such a name, as `key_of` spells it.

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS search_files
       (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, shelf TEXT, length INTEGER)""",
    "CREATE INDEX IF NOT EXISTS search_files_by_shelf ON search_files (shelf, path, length)",
    "CREATE TABLE IF NOT EXISTS search_features (id INTEGER PRIMARY KEY, features BLOB)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS search_tokens USING fts5
       (tokens, content='', detail=none, columnsize=0, tokenize="ascii tokenchars ':/+='")""",
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_uses USING fts5vocab(search_tokens, instance)",
)
FILES = "SELECT CAST(id AS TEXT), path, length FROM search_files WHERE shelf = ? ORDER BY path"
USES = """SELECT term, group_concat(doc) FROM search_uses
          WHERE term >= ? AND term <= ? GROUP BY term"""
PREFIX: dict[Shelf, str] = {"code": "c", "test": "t", "text": "x"}
SPARE_IDS = 1000  # Obsolete ids that any index may have, so that a small one is seldom rebuilt.
MOST_REQUIRED = 8  # Terms of a text that are looked for, to narrow a search for that text.


class Extract(Struct, frozen=True):
    """All that search keeps of one file."""

    shelf: Shelf
    length: int  # The sum of the counts of the terms in its text.
    tokens: str  # With spaces between them.
    features: bytes  # Of code only. The few other files that a task needs are cut up on demand.


def extract(path: str, text: str, parsed: Parsed, *, test: bool) -> Extract:
    """Compute the tokens and features that `update` stores for one file.

    In code, a term's count is the number of units that use it. On the other shelves, it is the
    number of distinct names in the file that give it.
    """
    shelf: Shelf = "text"
    if test:
        shelf = "test"
    elif is_source(path):
        shelf = "code"
    features = b""
    fields: dict[TermField, Mapping[str, int]] = {
        IN_PATH: Counter(terms(path.rpartition(".")[0] or path))
    }
    if shelf == "code":
        features, fields[IN_TEXT] = encode_features(path, split_lines(text), parsed.symbols)
        names = [symbol.name.rpartition(".")[2] for symbol in parsed.symbols]
        fields[IN_NAME] = Counter(chain.from_iterable(map(terms_of, names)))
        fields[WHOLE_NAME] = Counter(filter(None, map(key_of, names)))
    else:
        fields[IN_TEXT] = Counter(chain.from_iterable(map(terms_of, set(spaced(text).split()))))
    prefix = PREFIX[shelf]
    tokens = []
    for field, counts in fields.items():
        # Many terms have the same count, so each ending is formatted only once.
        endings = {count: f":{field}:{count.bit_length()}" for count in set(counts.values())}
        tokens += [f"{prefix}{term}{endings[count]}" for term, count in counts.items()]
    return Extract(shelf, sum(fields[IN_TEXT].values()), " ".join(tokens), features)


def update(db: sqlite3.Connection, changed: Mapping[str, Extract], removed: Iterable[str]) -> None:
    """Replace and remove files, inside the caller's transaction."""
    for statement in SCHEMA:
        db.execute(statement)
    for path in (*removed, *changed):
        for row in db.execute("SELECT id FROM search_files WHERE path = ?", (path,)).fetchall():
            for table in ("search_files", "search_features"):
                db.execute(f"DELETE FROM {table} WHERE rowid = ?", row)
    for path, extracted in changed.items():
        row = (path, extracted.shelf, extracted.length)
        file = db.execute("INSERT INTO search_files VALUES (NULL, ?, ?, ?)", row).lastrowid
        db.execute(
            "INSERT INTO search_tokens (rowid, tokens) VALUES (?, ?)", (file, extracted.tokens)
        )
        if extracted.features:
            db.execute("INSERT INTO search_features VALUES (?, ?)", (file, extracted.features))


def is_mostly_obsolete(db: sqlite3.Connection) -> bool:
    """Tell whether so many ids are ignored by now that the index should be built anew."""
    newest, count = db.execute("SELECT max(id), count(*) FROM search_files").fetchone()
    return bool(count) and newest - count > count + SPARE_IDS


def _inner_words(text: str) -> list[str]:
    """List in lower case the plain words that a text is sure to have whole, and that are indexed.

    For `where totals are rounded`, that is `totals`.
    """
    if not text.isascii():
        return []
    inner = spaced(text.lower()).split(" ")[1:-1]
    return [
        word
        for word in inner
        if word.isalpha() and 1 < len(word) <= LONGEST_NAME and word not in STOP_WORDS
    ]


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

    def uses(self, term: str, field: TermField = IN_TEXT) -> dict[str, int]:
        """Map each file that has a term in a field to the term's approximate count there."""
        if (term, field) not in self._uses:
            counts: dict[str, int] = {}
            for token, files in self._rows_of(term):
                _, in_field, bits = token.rsplit(":", 2)
                if in_field == field:
                    paths = filter(None, map(self._paths.get, files.split(",")))
                    # The middle of the counts that have this bit length: 6 for those from 4 to 7.
                    counts |= dict.fromkeys(paths, (3 << int(bits)) // 4)
            self._uses[term, field] = counts
        return self._uses[term, field]

    def _rows_of(self, term: str) -> list[tuple[str, str]]:
        """Return each token of a term with its files' ids. One query serves all the fields."""
        if term not in self._rows:
            start = self._prefix + term
            # `;` sorts just after `:`, so this range holds every token that starts with `start:`.
            self._rows[term] = self._db.execute(USES, (f"{start}:", f"{start};")).fetchall()
        return self._rows[term]

    def may_hold(self, text: str) -> list[str]:
        """Return the sorted paths of the files that have the first few terms of a text.

        The terms may be anywhere in a file, so it has to be read to know that it holds the text.
        """
        # The longest term goes first, since the fewest files are likely to have it.
        wanted = sorted(terms(text)[:MOST_REQUIRED], key=len, reverse=True)
        if not wanted:
            return []
        paths = set(self.uses(wanted[0]))
        for term in wanted[1:]:
            if not paths:
                break
            paths = paths & self.uses(term).keys()
        return sorted(paths)

    def not_ruled_out(self, text: str) -> Collection[str]:
        """Return the files that may hold an ASCII text in any letter case, in the shelf's order.

        No other file does, which `may_hold` cannot promise. Only the words inside the text rule a
        file out, since those at its ends may be parts of longer names.
        """
        paths: Collection[str] = self.lengths
        for word in _inner_words(text)[:MOST_REQUIRED]:
            # A file may spell the word as several, as in `getUserName`. The first two together are
            # then one of its terms, so some start of the word always is.
            with_word: set[str] = set()
            for end in range(2, len(word) + 1):
                with_word.update(self.uses(stem(word[:end])))
            paths = [path for path in paths if path in with_word]
        return paths

    def features(self, path: str) -> FileFeatures | None:
        """Return the features of a file on the code shelf."""
        query = "SELECT features FROM search_features JOIN search_files USING (id) WHERE path = ?"
        row = self._db.execute(query, (path,)).fetchone()
        return decode_features(row[0]) if row else None
