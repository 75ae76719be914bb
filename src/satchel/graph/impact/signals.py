"""The signs that a test is about a change. Each gives some tests a strength from 0 to 1."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from math import log, sqrt
from typing import TYPE_CHECKING, NamedTuple

from satchel.index.history import SWEEP
from satchel.index.terms import stem, terms, words_of

if TYPE_CHECKING:
    from satchel.graph.impact.changes import FileChange
    from satchel.index.history import Commit
    from satchel.index.search import Search

Strengths = dict[str, float]  # By the test's path.
MOST_TERMS = 60  # Of the change, the weightiest first.
MOST_FILES = 20  # Of a larger change, the first ones stand for all.
MOST_TEXT = 20_000  # Characters that are read of one file's change.
NAMES, LINES, AROUND = 3, 2, 1  # The weight of a term, by where in the change it stands.
DECAY = 0.85  # What a commit counts, beside the next newer one to the same file.
FOLDER_FILES = ("__init__", "index", "mod", "main")  # These go by the name of their folder.
LAYOUT_WORDS = frozenset({"test", "tests", "spec", "src", "main", "java"})


class CoChange(NamedTuple):
    """How a test has changed along with one of the changed files."""

    strength: float
    path: str
    commits: int


def by_use(distances: Mapping[str, int]) -> Strengths:
    """Score the tests that use the change: higher when nearer, and when few others are as near."""
    at_distance = Counter(distances.values())
    as_near = {far: sum(n for d, n in at_distance.items() if d <= far) for far in at_distance}
    return {path: 0.8 / sqrt(as_near[far]) + 0.2 / max(far, 1) for path, far in distances.items()}


def weighted_terms(changes: Sequence[FileChange]) -> dict[str, int]:
    """Return the terms of the changed names, the changed lines and the lines around those."""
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
    usual = sum(lengths.values()) / len(lengths) or 1
    scores: Strengths = {}
    for term, weight in wanted.items():
        uses = shelf.uses(term)
        if len(uses) > max(len(lengths) / 2, 20):
            continue
        score = weight * rarity(len(uses), len(lengths)) ** 2
        for path, count in uses.items():
            saturated = count / (count + 0.3 + 0.9 * lengths[path] / usual)
            scores[path] = scores.get(path, 0) + score * saturated
    return scores


def by_path(shelf: Search, wanted: Mapping[str, int]) -> Strengths:
    """Score the tests whose paths have words of the change."""
    scores: Strengths = {}
    for term, weight in wanted.items():
        paths = shelf.uses(term, "/")
        score = weight * rarity(len(paths), len(shelf.lengths))
        for path in paths:
            scores[path] = scores.get(path, 0) + score
    return normalized(scores)


def normalized(scores: Strengths, power: float = 1) -> Strengths:
    best = max(scores.values(), default=0) or 1
    return {path: (score / best) ** power for path, score in scores.items()}


def by_history(
    commits: Sequence[Commit], changed: Iterable[str], tests: Container[str]
) -> dict[str, CoChange]:
    """Score each test by the share of a changed file's commits that edited it too.

    Recent commits count most.
    """
    found: dict[str, CoChange] = {}
    focused = [each.files for each in commits if len(each.files) <= SWEEP]
    for path in changed:
        shares: Strengths = {}
        counts: Counter[str] = Counter()
        total, recency = 0.3, 1.0  # The total starts above nothing, so one commit is no proof.
        for files in focused:
            if path in files and (edited := [file for file in files if file in tests]):
                weight = recency / sqrt(len(files))
                total, recency = total + weight, recency * DECAY
                counts.update(edited)
                for test in edited:
                    shares[test] = shares.get(test, 0) + weight / sqrt(len(edited))
        for test, share in shares.items():
            together = CoChange(sqrt(share / total), path, counts[test])
            found[test] = max(together, found.get(test, together))
    return found


def by_recency(commits: Sequence[Commit], tests: Container[str]) -> Strengths:
    """Score the tests by how recently they were edited: new work tends to follow recent work."""
    scores: Strengths = {}
    for age, commit in enumerate(commits, 1):
        if len(commit.files) > SWEEP:
            continue
        edited = [file for file in commit.files if file in tests]
        for test in edited:
            scores[test] = scores.get(test, 0) + 1 / age / sqrt(len(edited))
    return {test: min(sqrt(score), 1) for test, score in scores.items()}


def name_similarity(one: str, other: str) -> float:
    """Return the share of words that two files' names have in common, "test" aside."""
    return _overlap(_name_words(one), _name_words(other), 0)


def folder_similarity(one: str, other: str) -> float:
    """Return the share of words that two files' folders have in common, `src` and `tests` aside."""
    folder, other_folder = posixpath.dirname(one), posixpath.dirname(other)
    return _overlap(_folder_words(folder), _folder_words(other_folder), 1)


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
