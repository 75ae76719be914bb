"""Suggest the tests that cover the code which a task will probably edit.

One test file is chosen, by the task's words and by its ties to the likeliest files: it imports one,
is named after one, or is often committed with one. Then its best few tests are suggested.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice

from satchel.index.kinds import is_source, is_test_file
from satchel.index.search import IN_PATH
from satchel.index.terms import terms, terms_of
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.mentions import module_name, short_path
from satchel.packet.rank.passages import best_units
from satchel.packet.rank.query import Query
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.reasons import Reason, shared_words
from satchel.packet.rank.references import EditSite
from satchel.packet.rank.shortlist import changed_together
from satchel.packet.rank.suggestion import Suggestion

LIKE_THE_TASK = 0.3  # The share of the key terms that a test needs, where nothing else ties it.
LIKELIHOODS = (0.02, 0.002, 0.0015)  # Of the best tests of the file.
IN_SCOPE = 10  # Added to the score of a test file that the task points at, so that it wins.
LIKELY_FILES = 3  # Of the files to be edited, whose ties to tests are followed.
MOST_FILES = 20  # Test files that get a final score.
MOST_TERMS = 16  # Of the task, by which the tests in the file are compared.
NAMED = 4  # A test that calls what the task names beats one that shares its other words.
# What each tie to a likely file adds to a test's score. The best match of words adds 1.
SAME_NAME = 0.9  # test_cart.py, for cart.py.
IN_NAME = 0.4  # cart/test_totals.py, for cart.py.
IMPORTS = 0.3
CHANGES_WITH = 1.5
NAMED_AS_TEST = 0.5  # It has a test's name, unlike a helper in the same folder.


def likely_tests(
    reader: Reader,
    query: Query,
    key_terms: Mapping[str, float],
    edits: Sequence[EditSite],
    scope: Container[str],
) -> Iterator[Suggestion]:
    """Yield the best few tests of one file. `scope` has the paths that the task points at."""
    matches = Matches(reader.tests, key_terms)
    path, tie = _best_file(reader, matches, edits, scope)
    if not path:
        return
    tests = best_units(reader, path, _wanted(query, matches, edits))
    tests.sort(key=lambda test: test.unit.kind in ("", "block", "head"))  # Whole tests first.
    for test, likelihood in zip(tests, LIKELIHOODS, strict=False):
        words = shared_words(reader, query, path, test.unit.span, test.shared)
        reasons = [reason for reason in (tie, words) if reason]
        if tie or (words and test.share >= LIKE_THE_TASK):
            yield Suggestion(
                path,
                test.unit,
                size=test.size,
                likelihood=likelihood,
                reason=reasons[0].summary,
                chain=tuple(reason.hop for reason in reasons),
                kind="test",
            )


def _best_file(
    reader: Reader, matches: Matches, edits: Sequence[EditSite], scope: Container[str]
) -> tuple[str, Reason | None]:
    """Return the best test file, or "" if there is none, and what ties it to the work."""
    likely: dict[str, float] = {}
    for edit in edits:
        likely[edit.path] = likely.get(edit.path, 0) + edit.likelihood
    scores, ties = _file_scores(reader, matches, dict(islice(likely.items(), LIKELY_FILES)))
    for path in reader.tests.lengths:
        if path in scope and is_source(path):
            scores[path] = scores.get(path, 0) + IN_SCOPE
            ties.setdefault(path, Reason("in scope", f"the task points at {path}"))
    for path in sorted(scores, key=lambda path: (-scores[path], path)):
        if reader.is_open(path):
            return path, ties.get(path)
    return "", None


def _wanted(query: Query, matches: Matches, edits: Sequence[EditSite]) -> dict[str, float]:
    """Return the weighted terms to look for in a test: the task's, and the edited units' names."""
    wanted = dict(islice(matches.gains.items(), MOST_TERMS))
    top = max(wanted.values(), default=1.0)
    for term in wanted.keys() & query.quoted.keys() & query.pairs:
        wanted[term] *= NAMED
    for edit in edits[:3]:
        for term in terms_of(edit.name)[-1:]:  # The last two words of a longer name.
            wanted[term] = wanted.get(term, 0) + NAMED * top * edit.likelihood
    return wanted


def _file_scores(
    reader: Reader, matches: Matches, likely: Mapping[str, float]
) -> tuple[dict[str, float], dict[str, Reason]]:
    """Score the test files, and give the reason for each that is tied to one of the `likely` files.

    A test that is tied to several of them gets the reason of the first.
    """
    by_words = matches.in_text(matches.weights)
    top, total = max(by_words.values(), default=1), sum(likely.values()) or 1
    likely = {path: share / total for path, share in likely.items()}
    scores = {path: score / top for path, score in by_words.items()}
    ties: dict[str, Reason] = {}
    for path, share in likely.items():
        for test, weight, hop in _ties(reader, path):
            scores[test] = scores.get(test, 0) + share * weight
            ties.setdefault(test, Reason(f"from the tests of {short_path(path)}", hop))
    together = changed_together(likely, reader.project.history)
    best = sorted(scores, key=lambda path: (-scores[path] - together.get(path, 0), path))
    tests = (path for path in best if is_source(path) and not path.endswith("conftest.py"))
    final = {}
    for path in islice(tests, MOST_FILES):
        history = CHANGES_WITH * together.get(path, 0)
        final[path] = scores[path] + history + NAMED_AS_TEST * is_test_file(path)
    return final, ties


def _ties(reader: Reader, path: str) -> Iterator[tuple[str, float, str]]:
    """Yield each test file that imports a file or is named after it, with a weight and a hop."""
    first_imports = {edge.source: edge for edge in reversed(reader.project.index.importers(path))}
    for test, edge in first_imports.items():
        if test in reader.tests.lengths:
            yield test, IMPORTS, str(edge)
    name_terms = set(terms(module_name(path)))
    if not name_terms:
        return
    holders = [set(reader.tests.uses(term, IN_PATH)) for term in name_terms]
    for test in sorted(set.intersection(*holders)):
        test_terms = {term for term in terms(module_name(test)) if "test" not in term}
        weight = SAME_NAME if test_terms == name_terms else IN_NAME
        yield test, weight, f"{test} is named after {path}"
