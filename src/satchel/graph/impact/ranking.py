"""Put the tests in order, the likeliest to notice a change first.

Many tests never import what they test: they run a program, or go through a fixture. So a test
that no chain reaches is listed too when its name, its words or its history point at the change.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from satchel.graph.impact import signals
from satchel.index.history import CommitHistory
from satchel.index.kinds import is_source, is_test_file, suffix_of
from satchel.index.languages import family_of
from satchel.records.impact import FAR, Affected

if TYPE_CHECKING:
    from satchel.graph.impact.changes import FileChange
    from satchel.graph.project import Project

# What each signal is worth, fitted on real commits to predict the tests that they edited.
WORDS = 4.0  # The test has rare words of the change.
RECENCY = 2.2  # It was edited lately.
HISTORY = 2.0  # It was edited along with a changed file.
USE = 1.7  # It uses the changed code.
PATH = 1.3  # Its path has words of the change.
NAME = 1.1  # It is named like a changed file.
FOLDER = 1.0  # Its folder is named like a changed file's.
HELPER = 3.0  # What a file loses if it only supports tests.
MOST_COMMITS = 1000  # Older ones add nothing to the order.
SHORTLIST = 50  # The best so far, whose names and folders are then compared.
# A test that no chain reaches must be among the first few, and meet one of the bars below.
MOST_UNREACHED = 10
FEWEST_COMMITS = 2  # It was edited along with a changed file in this many commits.
LEAST_LIKENESS = 0.5  # Its name is this similar to a changed file's.
LEAST_OF_BEST = 0.1  # Its score for words is this share of the best one,
LEAST_WORDS = 10  # and at least this, since in a small project every word seems rare.
UNREACHED_DISTANCE = 2  # Such a test is listed as if it were an indirect user.


def ranked(
    project: Project, changes: Sequence[FileChange], reached: list[Affected]
) -> list[Affected]:
    """Order the tests that chains reach, and add the likeliest of the others."""
    if not changes or not project.index.test_shelf.lengths:
        return reached
    # A changed test comes first. A changed helper and what is only counted come last.
    edited = {change.path for change in changes}
    first = [test for test in reached if test.ref in edited and not _is_helper(project, test.ref)]
    listed = [*first, *_by_likelihood(Signals(project, changes), reached, edited)]
    paths = {test.ref for test in listed}
    return [*listed, *(test for test in reached if test.ref not in paths)]


def _by_likelihood(evidence: Signals, reached: list[Affected], edited: set[str]) -> list[Affected]:
    """Order the near tests that were not edited, mixed with likely ones that no chain reaches."""
    near = {test.ref: test for test in reached if test.distance < FAR}
    listed = []
    for path in evidence.in_order({path: test.distance for path, test in near.items()}):
        if path in edited:
            continue
        if path in near:
            listed.append(near[path])
        elif len(listed) < MOST_UNREACHED and (reason := evidence.reason(path)):
            listed.append(Affected(path, "inferred", (reason,), distance=UNREACHED_DISTANCE))
    return listed


class Signals:
    """What the tests' names, words and history say about one change."""

    def __init__(self, project: Project, changes: Sequence[FileChange]) -> None:
        self._project = project
        self._changed = list(dict.fromkeys(change.path for change in changes))[: signals.MOST_FILES]
        shelf = project.index.test_shelf
        commits = CommitHistory(project.tree, MOST_COMMITS).commits
        self._tests = shelf.lengths
        wanted = signals.weighted_terms(changes)
        self._words = signals.by_words(shelf, wanted)
        self._best_words = max(self._words.values(), default=0)
        self._together = signals.by_history(commits, self._changed, self._tests)
        self._weighted = [
            (WORDS, signals.normalized(self._words, power=0.5)),
            (PATH, signals.by_path(shelf, wanted)),
            (HISTORY, {path: pair.strength for path, pair in self._together.items()}),
            (RECENCY, signals.by_recency(commits, self._tests)),
        ]

    def in_order(self, distances: dict[str, int]) -> list[str]:
        """List the `SHORTLIST` best tests and all those in `distances`, the likeliest first."""
        scores: dict[str, float] = {}
        for weight, strengths in [*self._weighted, (USE, signals.by_use(distances))]:
            for path, strength in strengths.items():
                scores[path] = scores.get(path, 0) + weight * strength
        # Tests with equal scores keep the order of their chains.
        by_chain = [*distances, *sorted(scores.keys() - distances.keys())]
        by_score = sorted(by_chain, key=lambda path: -round(scores[path], 6))
        shortlist = by_score[:SHORTLIST]
        for path in shortlist:
            by_name = max(signals.name_similarity(path, file) for file in self._changed)
            by_folder = max(signals.folder_similarity(path, file) for file in self._changed)
            scores[path] += NAME * by_name
            scores[path] += FOLDER * by_folder
        kept = [*shortlist, *(path for path in by_score[SHORTLIST:] if path in distances)]
        for path in kept:
            if _is_helper(self._project, path):
                scores[path] -= HELPER
        return sorted(kept, key=lambda path: -round(scores[path], 6))

    def reason(self, test: str) -> str:
        """Say why a test is worth running though no chain reaches it; empty if it is not."""
        if not is_source(test) or not self._is_named_like_a_test(test):
            return ""
        together = self._together.get(test)
        if together and together.commits >= FEWEST_COMMITS:
            return f"{test} changed with {together.path} in {together.commits} recent commits"
        # The changed files that are in the test's language family, or in none that is parsed.
        comparable = [path for path in self._changed if family_of(path) in ("", family_of(test))]
        for path in comparable:
            if signals.name_similarity(test, path) >= LEAST_LIKENESS:
                return f"{test} is named like {path}"
        if any(map(is_source, comparable)) and self._has_rare_words(test):
            return f"{test} shares rare words with the change"
        return ""

    def _has_rare_words(self, test: str) -> bool:
        """Tell whether the words that a test shares with the change are rare enough to list it."""
        one_unique_word = signals.rarity(1, len(self._tests)) ** 2
        enough = max(LEAST_WORDS, one_unique_word, LEAST_OF_BEST * self._best_words)
        return self._words.get(test, 0) >= enough

    def _is_named_like_a_test(self, path: str) -> bool:
        """Tell a test from a helper by its name.

        Where no file of its language is named as a test, as in Rust's `tests/`, each counts.
        """
        if not _is_helper(self._project, path):
            return True
        suffix = f".{suffix_of(path)}"
        return not any(test.endswith(suffix) and is_test_file(test) for test in self._tests)


def _is_helper(project: Project, path: str) -> bool:
    """Tell whether a file lies among tests without being named as one."""
    return path.endswith("conftest.py") or (not is_test_file(path) and path in project.tests)
