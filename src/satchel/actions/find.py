"""Search a project by symbol, by text and by words. Each hit is a ref to its unit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from heapq import nlargest
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.refs import unit_ref
from satchel.index.terms import flattened, opening, terms
from satchel.packet.gather.collector import clean, safe_lines
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.model import scaled
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.table import UnitTable
from satchel.records.code import Span
from satchel.records.errors import SatchelError
from satchel.records.text import one_line

if TYPE_CHECKING:
    from satchel.graph.project import Project

LONGEST_QUERY = 1_000  # Characters.
WORD_FILES = (
    8  # Of code, whose units are ranked by words; and a quarter as many of each other sort.
)
WORD_HITS = 10
PREVIEW = 140


class How(StrEnum):
    """How a hit was found. Hits come in this order."""

    SYMBOL = "symbol"  # The query is its name.
    TEXT = "text"  # It holds the query as typed.
    WORDS = "words"  # It is among the best matches of the query's words.


class Found(Struct, frozen=True):
    ref: str
    kind: How
    path: str
    lines: Span  # Of the unit.
    line: int  # The one that matches.
    name: str
    preview: str  # That line, redacted.


def find(project: Project, query: str, *, limit: int = 30) -> list[Found]:
    """Return up to `limit` units, each once. Files that are hidden from agents are not searched.

    A query in lower case matches any case.
    """
    query = query.strip()
    if not query or len(query) > LONGEST_QUERY:
        raise SatchelError(
            f"The query is {'too long' if query else 'empty'}.",
            remedy=f"Give a name, a string or some words, in at most {LONGEST_QUERY:,} characters.",
        )
    finder = _Finder(project, query)
    hits: dict[str, Found] = {}
    for hit in chain(finder.symbols(), finder.text(), finder.words()):
        hits.setdefault(hit.ref, hit)
        if len(hits) >= limit:
            break
    return list(hits.values())


def hit_rows(hits: Iterable[Found]) -> str:
    """Spell each hit on a line: its ref, how it was found, and the line that matches."""
    return "".join(f"{hit.ref}  ({hit.kind}, line {hit.line})  {hit.preview}\n" for hit in hits)


def unsearched_in(project: Project) -> list[str]:
    """List the code that no search covers, each with its cause."""
    return [clean(str(each)) for each in project.index.unsearched()[:100]]


class _Finder:
    def __init__(self, project: Project, query: str) -> None:
        self._reader, self._query = Reader(project), query
        self._shelves = (self._reader.code, self._reader.tests, self._reader.texts)
        self._pattern = re.compile(re.escape(query), re.IGNORECASE if query.islower() else 0)
        self._safe: dict[str, list[str]] = {}

    def symbols(self) -> Iterator[Found]:
        project = self._reader.project
        found = project.index.definitions(self._query.removesuffix("()").replace("::", "."))
        for path, symbol in sorted(found, key=lambda each: each[0] in project.tests):
            if symbol.end <= len(self._lines(path)):
                span = (symbol.start, symbol.end)
                yield self._hit(How.SYMBOL, path, span, symbol.signature[0], symbol.name)

    def text(self) -> Iterator[Found]:
        """Look in the files that have the query's words. If none holds it, look in every file."""
        likely = [path for shelf in self._shelves for path in shelf.may_hold(self._query)]
        hits = self._text_in(likely)
        first = list(islice(hits, 1))
        yield from chain(first, hits)
        is_sentence = len(self._query.split()) > 3  # Its words are whole, so the index knows.
        if not first and not is_sentence:
            yield from self._text_in(path for shelf in self._shelves for path in shelf.lengths)

    def words(self) -> Iterator[Found]:
        wanted = dict.fromkeys(terms(self._query), 1.0)
        paths: list[str] = []
        for shelf in self._shelves:
            scores = Matches(shelf, wanted).in_text(wanted)
            count = WORD_FILES if shelf.has_symbols else WORD_FILES // 4
            paths += nlargest(count, sorted(scores), key=scores.__getitem__)
        table = UnitTable(self._reader, paths)
        matches = scaled(table.match(wanted))

        def score(row: int) -> float:
            in_name = len(wanted.keys() & table.units[row].own_terms) / len(wanted)
            return (matches[row] + in_name / 2) * (
                1 if table.paths[row] in self._reader.code.lengths else 0.7
            )

        matching = (row for row, match in enumerate(matches) if match > 0.4)
        for row in nlargest(WORD_HITS, matching, key=score):
            path, unit = table.paths[row], table.units[row].unit()
            if line := self._best_line(path, unit.span, [opening(term) for term in wanted]):
                yield self._hit(How.WORDS, path, unit.span, line, unit.name)

    def _text_in(self, paths: Iterable[str]) -> Iterator[Found]:
        """Search the redacted text, so that no query can tell what a secret is."""
        tree = self._reader.project.tree
        for path in paths:
            if self._pattern.search(tree.read_or_empty(path)):
                for number, line in enumerate(self._lines(path), 1):
                    if self._pattern.search(line):
                        units = self._reader.units_in(path, (number, number))
                        span, name = (
                            (units[0].span, units[0].name) if units else ((number, number), "")
                        )
                        yield self._hit(How.TEXT, path, span, number, name)

    def _best_line(self, path: str, span: Span, starts: list[str]) -> int:
        """Return the number of the line with most of some words; 0 if none has any."""
        numbered = enumerate(self._lines(path)[span[0] - 1 : span[1]], span[0])
        counts = {n: sum(start in flattened(line) for start in starts) for n, line in numbered}
        return max((n for n in counts if counts[n]), key=counts.__getitem__, default=0)

    def _hit(self, how: How, path: str, span: Span, line: int, name: str) -> Found:
        reader, lines = self._reader, self._lines(path)
        ref = unit_ref(reader.project, path, span, reader.symbols(path), len(lines))
        preview = one_line(lines[line - 1].strip(), PREVIEW)
        return Found(clean(ref), how, clean(path), span, line, clean(name, 80), preview)

    def _lines(self, path: str) -> list[str]:
        if path not in self._safe:
            self._safe[path] = safe_lines("".join(self._reader.lines(path)), path)
        return self._safe[path]
