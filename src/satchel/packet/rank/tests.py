"""The test to extend: the test file nearest to the likely code, and the test most like the task."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.kinds import is_source, is_test_file
from satchel.index.pieces import owners_of, pieces
from satchel.index.search import Search
from satchel.index.terms import terms
from satchel.packet.rank.files import companions
from satchel.packet.rank.lead import Lead
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.passages import best_passages
from satchel.packet.rank.places import own_name, short_name
from satchel.packet.rank.query import Query
from satchel.packet.rank.reasons import Ground, matched
from satchel.records.code import Piece, Symbol
from satchel.records.patterns import lazy_pattern
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

LIKE_THE_TASK = 0.3  # The share of the key terms that a test needs, where nothing else ties it.
CASE = lazy_pattern(r"\s*+(?:it|test|specify)(?:\.\w+)?[ (]['\"`]([^'\"`]{0,60})")
SHORT_TEST = 30  # Lines. So much of a test is quoted from its start.
IN_SCOPE = 10
NAMED = 4  # A test that calls what the task names beats one that shares its other words.
# What each tie to a likely file adds to a test's score. The best match of words adds 1.
SAME_NAME, IN_NAME, IMPORTS, CHANGES_WITH, NAMED_AS_TEST = 0.9, 0.4, 0.3, 1.5, 0.5


def test_to_extend(
    project: Project,
    query: Query,
    key: Mapping[str, float],
    likely: Mapping[str, float],
    scope: Container[str],
    texts: Mapping[str, str],
    worths: Sequence[float],
) -> Iterator[Lead]:
    """Yield one lead or none. `worths` go to a test's first line, its body, then the set-up."""
    matches = Matches(Search(project.index.db, "test"), query, key)
    scores, ties = _scores(project, matches, likely)
    for path in filter(scope.__contains__, matches.search.lengths):
        if is_source(path):
            scores[path] = scores.get(path, 0) + IN_SCOPE
            ties.setdefault(path, ("in scope", f"the task points at {path}"))
    if not scores:
        return
    path = min(scores, key=lambda each: (-scores[each], each))
    lines = split_lines(texts[path])
    symbols = (*project.index.symbols(path), *_cases(lines))
    found = pieces(lines, symbols)
    gains = {
        term: gain * NAMED if term in query.quoted and term in query.pairs else gain
        for term, gain in islice(matches.gains.items(), 16)
    }
    ranked = best_passages(lines, found[1:] or found, gains)
    if not ranked or (path not in ties and ranked[0].share < LIKE_THE_TASK):
        return
    best = ranked[0].piece
    why = [ties[path]] if path in ties else []
    why += matched(query, f"{path}:{best.start}-{best.end}", ranked[0].shared)
    opening = next((n for n in range(best.start, best.end) if lines[n - 1].strip()), best.start)
    first_line = Piece(opening, opening)
    if owner := owners_of(len(lines), symbols)[(best.start + best.end) // 2 - 1]:
        first_line = Piece(*owner.signature)
        if owner.kind == "function" and best.start - owner.start < SHORT_TEST:
            best = Piece(min(owner.start, best.start), min(owner.end, owner.start + SHORT_TEST))
    chosen = (first_line, *dict.fromkeys((best, found[0], *(each.piece for each in ranked[1:]))))
    kept = tuple(replace(piece, worth=worth) for piece, worth in zip(chosen, worths, strict=False))
    if why:
        yield Lead(path, "test", why[0][0], tuple(hop for _, hop in why), kept[1:], kept[:1])


def _cases(lines: Sequence[str]) -> Iterator[Symbol]:
    """Yield tests that are calls, such as `it("works", ...)`, which a parser sees no symbol in."""
    titles = {at: found[1] for at, line in enumerate(lines, 1) if (found := CASE.match(line))}
    for start, after in pairwise([*titles, len(lines) + 1]):
        yield Symbol(titles[start], "function", start, after - 1, (start, start))


def _scores(
    project: Project, matches: Matches, likely: Mapping[str, float]
) -> tuple[dict[str, float], dict[str, Ground]]:
    """Score test files, and say what ties each to the likeliest file that it has a tie to."""
    search, by_words = matches.search, matches.in_text(matches.worth)
    top = max(by_words.values(), default=1)
    scores = {path: score / top for path, score in by_words.items()}
    ties: dict[str, Ground] = {}
    for path, chance in likely.items():
        name = terms(own_name(path))
        holders = [set(search.uses(term, "/")) for term in name]
        found = [
            (edge.source, IMPORTS, str(edge))
            for edge in {e.source: e for e in reversed(project.index.importers(path))}.values()
            if edge.source in search.lengths
        ]
        for test in set.intersection(*holders) if holders else ():
            same = {term for term in terms(own_name(test)) if "test" not in term} == set(name)
            found.append((test, SAME_NAME if same else IN_NAME, f"{test} is named after {path}"))
        for test, weight, hop in found:
            scores[test] = scores.get(test, 0) + chance * weight
            ties.setdefault(test, (f"tests {short_name(path)}", hop))
    together = companions(likely, project.history)
    best = sorted(scores, key=lambda path: (-scores[path] - together.get(path, 0), path))
    tests = (path for path in best if is_source(path) and not path.endswith("conftest.py"))
    return {
        path: scores[path]
        + CHANGES_WITH * together.get(path, 0)
        + NAMED_AS_TEST * is_test_file(path)
        for path in islice(tests, 20)
    }, ties
