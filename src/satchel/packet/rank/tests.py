"""The test that pins the behaviour: in the nearest test file, the one most like the task."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice

from satchel.index.kinds import is_source, is_test_file
from satchel.index.terms import terms, terms_of
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.mentions import own_name, short_path
from satchel.packet.rank.passages import best_units
from satchel.packet.rank.query import Query
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.reasons import Ground, shared_words
from satchel.packet.rank.references import User
from satchel.packet.rank.shortlist import companions
from satchel.packet.rank.suggestion import Suggestion

LIKE_THE_TASK = 0.3  # The share of the key terms that a test needs, where nothing else ties it.
LIKELIHOODS = (0.02, 0.002, 0.0015)  # Of the best tests of the file.
IN_SCOPE = 10
NAMED = 4  # A test that calls what the task names beats one that shares its other words.
# What each tie to a likely file adds to a test's score. The best match of words adds 1.
SAME_NAME, IN_NAME, IMPORTS, CHANGES_WITH, NAMED_AS_TEST = 0.9, 0.4, 0.3, 1.5, 0.5


def pinning_tests(
    reader: Reader,
    query: Query,
    key_terms: Mapping[str, float],
    edits: Sequence[User],
    scope: Container[str],
) -> Iterator[Suggestion]:
    """Yield the best few tests of one file, given the likeliest edits."""
    likely: dict[str, float] = {}
    for each in edits:
        likely[each.path] = likely.get(each.path, 0) + each.likelihood
    matches = Matches(reader.tests, key_terms)
    scores, ties = _file_scores(reader, matches, dict(islice(likely.items(), 3)))
    for path in reader.tests.lengths:
        if path in scope and is_source(path):
            scores[path] = scores.get(path, 0) + IN_SCOPE
            ties.setdefault(path, ("in scope", f"the task points at {path}"))
    in_order = sorted(scores, key=lambda each: (-scores[each], each))
    path = next(filter(reader.is_open, in_order), "")
    if not path:
        return
    found = best_units(reader, path, _wanted(query, matches, edits))
    found.sort(key=lambda match: match.unit.kind in ("", "block", "head"))  # Whole tests first.
    for match, likelihood in zip(found, LIKELIHOODS, strict=False):
        words = shared_words(reader, query, path, match.unit.span, match.shared)
        grounds = [each for each in (ties.get(path), words) if each]
        if grounds and (path in ties or match.share >= LIKE_THE_TASK):
            chain = tuple(hop for _, hop in grounds)
            yield Suggestion(path, match.unit, match.size, likelihood, grounds[0][0], chain, "test")


def _wanted(query: Query, matches: Matches, edits: Sequence[User]) -> dict[str, float]:
    """Weigh the task's terms, and the names of the likeliest edits."""
    wanted = dict(islice(matches.gains.items(), 16))
    top = max(wanted.values(), default=1.0)
    for term in wanted.keys() & query.quoted.keys() & query.pairs:
        wanted[term] *= NAMED
    for each in edits[:3]:
        for term in terms_of(each.name)[-1:]:  # The last two words of a longer name.
            wanted[term] = wanted.get(term, 0) + NAMED * top * each.likelihood
    return wanted


def _file_scores(
    reader: Reader, matches: Matches, likely: Mapping[str, float]
) -> tuple[dict[str, float], dict[str, Ground]]:
    """Score test files, and say what ties each to the likeliest file that it has a tie to."""
    by_words = matches.in_text(matches.weights)
    top, total = max(by_words.values(), default=1), sum(likely.values()) or 1
    likely = {path: share / total for path, share in likely.items()}
    scores = {path: score / top for path, score in by_words.items()}
    ties: dict[str, Ground] = {}
    for path, share in likely.items():
        for test, weight, hop in _ties(reader, path):
            scores[test] = scores.get(test, 0) + share * weight
            ties.setdefault(test, (f"from the tests of {short_path(path)}", hop))
    together = companions(likely, reader.project.history)
    best = sorted(scores, key=lambda path: (-scores[path] - together.get(path, 0), path))
    tests = (path for path in best if is_source(path) and not path.endswith("conftest.py"))
    final = {}
    for path in islice(tests, 20):
        history = CHANGES_WITH * together.get(path, 0)
        final[path] = scores[path] + history + NAMED_AS_TEST * is_test_file(path)
    return final, ties


def _ties(reader: Reader, path: str) -> Iterator[tuple[str, float, str]]:
    """Yield each test file that imports a file or is named after it, with a weight and a hop."""
    first_imports = {edge.source: edge for edge in reversed(reader.project.index.importers(path))}
    for test, edge in first_imports.items():
        if test in reader.tests.lengths:
            yield test, IMPORTS, str(edge)
    name = terms(own_name(path))
    holders = [set(reader.tests.uses(term, "/")) for term in name]
    for test in sorted(set.intersection(*holders)) if holders else ():
        same = {term for term in terms(own_name(test)) if "test" not in term} == set(name)
        yield test, SAME_NAME if same else IN_NAME, f"{test} is named after {path}"
