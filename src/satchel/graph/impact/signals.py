"""The signals that a test is about a change, which `ranking` weighs and adds up.

Each `by_...` function scores some of the tests. The scores run from 0 to 1, except those of
`by_words`, which the caller normalises.
"""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from math import log, sqrt
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.index.history import LARGE_COMMIT
from satchel.index.search import IN_PATH, Search
from satchel.index.terms import stem, terms, words_of

if TYPE_CHECKING:
    from satchel.graph.impact.changes import FileChange
    from satchel.index.history import Commit

Strengths = dict[str, float]  # By the test's path.
MOST_TERMS = 60  # Of the change, the weightiest first.
MOST_FILES = 20  # Of a larger change, the first ones stand for all.
MOST_TEXT = 20_000  # Characters that are read of one file's change.
NAMES, LINES, AROUND = 3, 2, 1  # The weight of a term, by where in the change it stands.
FOR_FEW, FOR_NEAR = 0.8, 0.2  # The shares of `by_use` for being one of few users, and for nearness.
DECAY = 0.85  # What a commit counts for, relative to the next newer one to the same file.
PRIOR = 0.3  # A file's total weight of commits starts at this, so that one commit is no proof.
BM25_BASE, BM25_LENGTH = 0.3, 0.9  # BM25's k1 * (1 - b) and k1 * b, for k1 = 1.2 and b = 0.75.
COMMON = 20  # A term is ignored if over half of the tests have it, and more than this many.
FOLDER_FILES = ("__init__", "index", "mod", "main")  # These go by the name of their folder.
LAYOUT_WORDS = frozenset({"test", "tests", "spec", "src", "main", "java"})


class CoChange(Struct, frozen=True, order=True):
    """How a test has changed along with one of the changed files."""

    strength: float
    path: str
    commits: int


def by_use(distances: Mapping[str, int]) -> Strengths:
    """Score the tests that use the change: higher when nearer, and when few others are as near."""
    score_at = {}
    as_near = 0  # How many tests are at this distance or nearer.
    for distance, count in sorted(Counter(distances.values()).items()):
        as_near += count
        score_at[distance] = FOR_FEW / sqrt(as_near) + FOR_NEAR / max(distance, 1)
    return {path: score_at[distance] for path, distance in distances.items()}


def weighted_terms(changes: Sequence[FileChange]) -> dict[str, int]:
    """Return the change's most important terms, each with its weight.

    They come from the changed names, the changed lines and the lines around those, in that order of
    weight.
    """
    weights: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for change in changes[:MOST_FILES]:
        file = posixpath.basename(change.path).partition(".")[0]
        names = " ".join([file, *(change.names or ())])
        for text, weight in ((change.around, AROUND), (change.lines, LINES), (names, NAMES)):
            for term in terms(text[:MOST_TEXT]):
                weights[term] = max(weight, weights.get(term, 0))
                counts[term] += 1
    best = sorted(weights, key=lambda term: (-weights[term], -counts[term], term))
    return {term: weights[term] for term in best[:MOST_TERMS]}


def by_words(shelf: Search, wanted: Mapping[str, int]) -> Strengths:
    """Score the tests' text as BM25 does, with rarity squared. The scores have no upper bound."""
    lengths = shelf.lengths
    mean_length = sum(lengths.values()) / len(lengths) or 1
    scores: Strengths = {}
    for term, weight in wanted.items():
        uses = shelf.uses(term)
        if len(uses) > max(len(lengths) / 2, COMMON):
            continue
        score = weight * rarity(len(uses), len(lengths)) ** 2
        for path, count in uses.items():
            saturated = count / (count + BM25_BASE + BM25_LENGTH * lengths[path] / mean_length)
            scores[path] = scores.get(path, 0) + score * saturated
    return scores


def by_path(shelf: Search, wanted: Mapping[str, int]) -> Strengths:
    """Score the tests whose paths have words of the change."""
    scores: Strengths = {}
    for term, weight in wanted.items():
        paths = shelf.uses(term, IN_PATH)
        score = weight * rarity(len(paths), len(shelf.lengths))
        for path in paths:
            scores[path] = scores.get(path, 0) + score
    return normalized(scores)


def normalized(scores: Strengths, power: float = 1) -> Strengths:
    """Scale scores so that the best is 1, and raise each to `power`."""
    best = max(scores.values(), default=0) or 1
    return {path: (score / best) ** power for path, score in scores.items()}


def by_history(
    commits: Sequence[Commit], changed: Iterable[str], tests: Container[str]
) -> dict[str, CoChange]:
    """Score each test by how often it was edited along with one of the changed files."""
    best: dict[str, CoChange] = {}
    focused = [commit.files for commit in commits if len(commit.files) <= LARGE_COMMIT]
    for path in changed:
        for test, co_change in _co_changes(path, focused, tests):
            best[test] = max(co_change, best.get(test, co_change))
    return best


def _co_changes(
    path: str, commits: Sequence[Sequence[str]], tests: Container[str]
) -> Iterator[tuple[str, CoChange]]:
    """Yield each test that was edited with a file, given the files of each commit, newest first.

    Only commits that edited the file and some test count. Recent and small ones count most.
    """
    shares: Strengths = {}
    counts: Counter[str] = Counter()
    total, recency = PRIOR, 1.0
    for files in commits:
        if path not in files:
            continue
        edited = [file for file in files if file in tests]
        if not edited:
            continue
        weight = recency / sqrt(len(files))
        total += weight
        recency *= DECAY
        counts.update(edited)
        for test in edited:
            shares[test] = shares.get(test, 0) + weight / sqrt(len(edited))
    for test, share in shares.items():
        yield test, CoChange(sqrt(share / total), path, counts[test])


def by_recency(commits: Sequence[Commit], tests: Container[str]) -> Strengths:
    """Score the tests by how recently they were edited: new work tends to follow recent work."""
    scores: Strengths = {}
    for age, commit in enumerate(commits, 1):
        if len(commit.files) > LARGE_COMMIT:
            continue
        edited = [file for file in commit.files if file in tests]
        for test in edited:
            scores[test] = scores.get(test, 0) + 1 / age / sqrt(len(edited))
    return {test: min(sqrt(score), 1) for test, score in scores.items()}


def name_similarity(one: str, other: str) -> float:
    """Return the share of words that two files' names have in common, "test" aside."""
    return _overlap(_name_words(one), _name_words(other), if_empty=0)


def folder_similarity(one: str, other: str) -> float:
    """Return the share of words that two files' folders have in common, `src` and `tests` aside."""
    folder, other_folder = posixpath.dirname(one), posixpath.dirname(other)
    return _overlap(_folder_words(folder), _folder_words(other_folder), if_empty=1)


@cache
def _name_words(path: str) -> frozenset[str]:
    folder, file = posixpath.split(path)
    name = file.partition(".")[0]
    if name in FOLDER_FILES and folder:
        name = posixpath.basename(folder)
    return frozenset(stem(word) for word in words_of(name) if word not in LAYOUT_WORDS)


@cache
def _folder_words(folder: str) -> frozenset[str]:
    return frozenset(word for name in folder.split("/") for word in words_of(name)) - LAYOUT_WORDS


def _overlap(one: frozenset[str], other: frozenset[str], if_empty: float) -> float:
    return len(one & other) / len(one | other) if one or other else if_empty


def rarity(holders: int, total: int) -> float:
    """Return the inverse document frequency of a term that `holders` of `total` files have."""
    return log((total + 1) / (holders + 0.5))
