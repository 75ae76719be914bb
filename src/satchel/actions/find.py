"""Search a project's code and documents. Each hit is a ref to the unit that holds it.

A query is tried in three ways, in this order: as the name of a symbol, as exact text, and as words
that are ranked as a packet's are. `Finder` keeps what it has read, for a query that is being typed.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Iterator
from enum import StrEnum
from heapq import nlargest
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.refs import unit_ref
from satchel.index.kinds import LARGEST
from satchel.index.terms import common_prefix, flattened, terms
from satchel.packet.gather.collector import clean, safe_lines
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.model import scaled
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.table import UnitTable
from satchel.records.code import Span, Symbol, Unit
from satchel.records.errors import SatchelError
from satchel.records.text import listed, one_line
from satchel.sources.text_files import is_notebook

if TYPE_CHECKING:
    from satchel.graph.project import Project

LONGEST_QUERY = 1_000  # Characters.
# A search by words takes the best files of each shelf, and then the best units in those. Tests and
# documents get fewer places than code, since they have many words and would take all.
CODE_FILES, OTHER_FILES = 8, 2
CODE_HITS, OTHER_HITS = 6, 2
LEAST_MATCH = 0.3  # The score that such a unit needs, where the best has 1.
NON_CODE_WEIGHT = 0.7  # Scales the score of a test or a document.
MOST_UNSEARCHED = 100  # Files and folders that are listed.
PREVIEW = 140  # Characters.
READ_AHEAD = 32_000_000  # The most bytes of files that are held for the queries to come.
READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)  # Windows would change the line ends.
NEVER_SEARCHED = (
    "tasks; data, translation, lock and key files; what is ignored or hidden from agents"
)


class MatchKind(StrEnum):
    """How a hit was found. Hits come in this order."""

    SYMBOL = "symbol"  # The query is its name.
    TEXT = "text"  # It holds the query as typed.
    WORDS = "words"  # It is among the best matches of the query's words.


class Found(Struct, frozen=True):
    """One hit: a unit, and its first line that matches."""

    ref: str
    kind: MatchKind
    path: str
    lines: Span  # Of the unit.
    line: int  # The one that matches.
    name: str
    preview: str  # That line, redacted.


def find(project: Project, query: str, *, limit: int = 30) -> list[Found]:
    """Return up to `limit` units, each once. Files that are hidden from agents are not searched.

    A query in lower case matches any case.
    """
    return Finder(project).find(query, limit=limit)


class Finder:
    """Answers queries about one snapshot of a project, and keeps what it reads for the next."""

    def __init__(self, project: Project) -> None:
        self._reader = Reader(project)
        self._safe_lines: dict[str, list[str]] = {}
        self._files_without: dict[str, set[str]] = {"": set()}  # By the query that they lack.
        self._contents: dict[str, bytes] = {}

    def read_ahead(self) -> None:
        """Read the files before a query needs them. Another thread may search meanwhile."""
        reader, held = self._reader, 0
        for path in chain(reader.code.lengths, reader.tests.lengths, reader.texts.lengths):
            if held >= READ_AHEAD:
                break
            self._contents[path] = _bytes_of(reader.project, path)
            held += len(self._contents[path])

    def find(self, query: str, *, limit: int) -> list[Found]:
        query = query.strip()
        if not query or len(query) > LONGEST_QUERY:
            raise SatchelError(
                f"The query is {'too long' if query else 'empty'}.",
                remedy=f"Give a name or some text, in at most {LONGEST_QUERY:,} characters.",
            )
        # A file that lacks an earlier query also lacks any that starts with it.
        longest_earlier = max(filter(query.startswith, self._files_without), key=len)
        ruled_out = set(self._files_without[longest_earlier])
        self._files_without[query] = ruled_out  # The search adds to it.
        search = _Search(self._reader, query, self._contents, self._safe_lines, ruled_out)
        hits: dict[str, Found] = {}
        for hit in chain(search.symbols(), search.text(), search.words()):
            hits.setdefault(hit.ref, hit)
            if len(hits) >= limit:
                break
        return list(hits.values())


def hit_rows(hits: Iterable[Found]) -> str:
    """Spell each hit on a line: its ref, how it was found, and the line that matches."""
    return "".join(f"{hit.ref}  ({hit.kind}, line {hit.line})  {hit.preview}\n" for hit in hits)


def unsearched_in(project: Project) -> list[str]:
    """List the code that no search covers, each with its cause. No hidden file is named."""
    gaps = project.index.unsearched()[:MOST_UNSEARCHED]
    return [clean(str(gap)) for gap in gaps if not project.tree.hidden_by(gap.path)]


def coverage_note(project: Project) -> str:
    """Say what a search leaves out: in this project, and in any."""
    parts = (listed(unsearched_in(project)), NEVER_SEARCHED)
    return f"Not searched: {'; '.join(filter(None, parts))}."


def _bytes_of(project: Project, path: str) -> bytes:
    """Return a file as it is on disk, not redacted; nothing if it cannot be read."""
    if is_notebook(path):  # On disk, its text is escaped.
        return project.tree.read_or_empty(path).encode(errors="replace")
    # A search may read every file, and a file object costs as much as the reading itself.
    file = f"{project.tree.root}/{path}"
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST:
            return b""
        descriptor = os.open(file, READ_BYTES)
        try:
            return os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return b""


def _each_once(paths: Iterable[str]) -> Iterator[str]:
    """Yield each distinct path once, consuming `paths` lazily."""
    seen = set()
    for path in paths:
        if path not in seen:
            seen.add(path)
            yield path


class _Search:
    """The three searches for one query. Each is lazy, so a full page of hits ends the work."""

    def __init__(
        self,
        reader: Reader,
        query: str,
        contents: dict[str, bytes],
        safe: dict[str, list[str]],
        ruled_out: set[str],
    ) -> None:
        self._reader, self._query = reader, query
        self._contents, self._safe, self._ruled_out = contents, safe, ruled_out
        self._shelves = (self._reader.code, self._reader.tests, self._reader.texts)
        self._any_case = query.islower()
        self._pattern = re.compile(re.escape(query), re.IGNORECASE if self._any_case else 0)

    def symbols(self) -> Iterator[Found]:
        """Yield the definitions that the query names, those in tests last."""
        project = self._reader.project

        def is_in_test(definition: tuple[str, Symbol]) -> bool:
            path, _ = definition
            return path in project.tests

        name = self._query.removesuffix("()").replace("::", ".")
        for path, symbol in sorted(project.index.definitions(name), key=is_in_test):
            if symbol.end <= len(self._lines(path)):
                first_line, _ = symbol.signature
                span = (symbol.start, symbol.end)
                yield self._hit(MatchKind.SYMBOL, path, span, first_line, symbol.name)

    def text(self) -> Iterator[Found]:
        """Look in every file that may hold the query, first in those that have all its words."""
        likely = (path for shelf in self._shelves for path in shelf.may_hold(self._query))
        possible = (path for shelf in self._shelves for path in shelf.not_ruled_out(self._query))
        for path in _each_once(chain(likely, possible)):
            if path in self._ruled_out or not self._may_hold(path):
                self._ruled_out.add(path)
                continue
            # Only the redacted text counts, so that no query can tell what a secret is.
            for number, line in enumerate(self._lines(path), 1):
                if self._pattern.search(line):
                    units = self._reader.units_in(path, (number, number))
                    unit = units[0] if units else Unit(number, number)
                    yield self._hit(MatchKind.TEXT, path, unit.span, number, unit.name)

    def words(self) -> Iterator[Found]:
        """Rank files by the query's words, and then the units of the best files."""
        wanted = dict.fromkeys(terms(self._query), 1.0)
        table = UnitTable(self._reader, self._best_files(wanted))
        scores = self._unit_scores(table, wanted)
        best = []
        for shelf in self._shelves:
            rows = (row for row in scores if table.paths[row] in shelf.lengths)
            count = CODE_HITS if shelf.has_symbols else OTHER_HITS
            best += nlargest(count, rows, key=scores.__getitem__)
        word_starts = [common_prefix(term) for term in wanted]
        for row in sorted(best, key=lambda row: -scores[row]):
            path, unit = table.paths[row], table.units[row].unit()
            if line := self._best_line(path, unit.span, word_starts):
                yield self._hit(MatchKind.WORDS, path, unit.span, line, unit.name)

    def _unit_scores(self, table: UnitTable, wanted: dict[str, float]) -> dict[int, float]:
        """Score the units that match well enough, by row. Words in a unit's name count extra."""
        scores = {}
        for row, match in enumerate(scaled(table.match(wanted))):
            if match > LEAST_MATCH:
                share_in_name = len(wanted.keys() & table.units[row].own_terms) / len(wanted)
                weight = 1 if table.paths[row] in self._reader.code.lengths else NON_CODE_WEIGHT
                scores[row] = weight * (match + share_in_name / 2)
        return scores

    def _best_files(self, wanted: dict[str, float]) -> Iterator[str]:
        for shelf in self._shelves:
            scores = Matches(shelf, wanted).in_text(wanted)
            count = CODE_FILES if shelf.has_symbols else OTHER_FILES
            yield from nlargest(count, sorted(scores), key=scores.__getitem__)

    def _may_hold(self, path: str) -> bool:
        """Rule a file out by its bytes, which is far quicker than reading it as a packet does."""
        data = self._contents.get(path) or _bytes_of(self._reader.project, path)
        if not self._any_case:
            return self._query.encode(errors="replace") in data
        if self._query.isascii():
            return self._query.encode() in data.lower()
        return not data.isascii() and bool(self._pattern.search(data.decode(errors="replace")))

    def _best_line(self, path: str, span: Span, word_starts: list[str]) -> int:
        """Return the number of the first line in a span with the most words; 0 if none has any."""
        first, last = span
        best_line = best_count = 0
        for number, line in enumerate(self._lines(path)[first - 1 : last], first):
            text = flattened(line)
            count = sum(start in text for start in word_starts)
            if count > best_count:
                best_line, best_count = number, count
        return best_line

    def _hit(self, kind: MatchKind, path: str, span: Span, line: int, name: str) -> Found:
        reader, lines = self._reader, self._lines(path)
        ref = unit_ref(reader.project, path, span, reader.symbols(path), len(lines))
        preview = self._preview(lines[line - 1].strip())
        return Found(clean(ref), kind, clean(path), span, line, clean(name, 80), preview)

    def _preview(self, line: str) -> str:
        """Shorten a line, keeping the match in view."""
        match, lead_in = self._pattern.search(line), PREVIEW // 4
        if match and match.end() >= PREVIEW and match.start() > lead_in:
            line = f"…{line[match.start() - lead_in :]}"
        return one_line(line, PREVIEW)

    def _lines(self, path: str) -> list[str]:
        """Return a file's lines, redacted."""
        if path not in self._safe:
            self._safe[path] = safe_lines("".join(self._reader.lines(path)), path)
        return self._safe[path]
