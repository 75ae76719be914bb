"""Find the tests nearest to a file that an agent has just changed.

A hook asks after every edit, and has no time to update the index or even to import its code. So it
follows imports in the index as that was last written. With no index, it uses a table of tests by
name that was made when the task was started.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.store.journal import Journal
from satchel.store.last_index import last_importers, last_index

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_TESTS = 3  # For each file.
MOST_HOPS = 3  # Imports between a test and the file.
MOST_FILES = 20  # Of one tool call.
INDEXED_AT_ONCE = 500  # Source files. A larger project's first index takes too long to wait for.
TEST_AFFIX = r"^(?:test_|Test(?=[A-Z]))|(?:_tests?|_spec|Tests?|Spec)$"
TEST_NAME = r"(?:^|/)tests?\.\w+$|[.-](?:tests?|spec|unittest)\.\w+$|[a-z\d](?:IT|TestCase)\.\w+$"
TestsByPath = dict[str, list[str]]


def prepare_nearest_tests(project: Project, task: str) -> None:
    """Make sure that a hook can find the tests near a file without reading the project.

    A small project is indexed now. A large one with no index gets a table of tests by name.
    """
    if last_index(project.tree.cache.folder):
        return
    from satchel.index.kinds import is_source

    paths = project.tree.paths
    if sum(map(is_source, paths)) <= INDEXED_AT_ONCE:
        _ = project.index  # Opening it builds it.
    if not last_index(project.tree.cache.folder):
        project.journal.put(f"tests/{task}", _by_name(paths))


def nearest_tests(root: Path, journal: Journal, task: str, paths: Sequence[str]) -> list[str]:
    """List a few tests for each of the paths, the likeliest first."""
    if index := last_index(root / ".satchel" / "cache"):
        by_path = {path: _by_imports(index, path) for path in paths[:MOST_FILES]}
    else:
        by_path = journal.get(f"tests/{task}", TestsByPath) or {}
    tests = dict.fromkeys(test for path in paths for test in by_path.get(path, ()))
    return [test for test in tests if test.isprintable() and os.path.isfile(root / test)]


def _by_imports(index: Path, path: str) -> list[str]:
    """Return the tests that reach a file through the fewest imports."""
    reached, seen = {path}, set[str]()
    for _ in range(MOST_HOPS + 1):
        if tests := list(filter(_is_runnable_test, reached)):
            return _best(path, tests)
        seen |= reached
        reached = last_importers(index, reached) - seen
    return []


def _by_name(paths: Sequence[str]) -> TestsByPath:
    """Match source files with the tests that are named after them. A test is its own test."""
    from satchel.index.kinds import is_excluded, is_source

    sources = [path for path in paths if is_source(path) and not is_excluded(path)]
    nearest = {test: [test] for test in filter(_is_runnable_test, sources)}
    by_subject: dict[str, list[str]] = {}
    for test in nearest:
        by_subject.setdefault(re.sub(TEST_AFFIX, "", _stem(test)), []).append(test)
    for path in sources:
        if path not in nearest and _stem(path) in by_subject:
            nearest[path] = _best(path, by_subject[_stem(path)])
    return nearest


def _is_runnable_test(path: str) -> bool:
    return bool(re.search(TEST_AFFIX, _stem(path)) or re.search(TEST_NAME, path))


def _best(path: str, tests: Iterable[str]) -> list[str]:
    """Return the few likeliest tests: those named after the file, then after its folder."""
    stem, folder = _stem(path), posixpath.basename(posixpath.dirname(path))
    ranked = sorted(tests, key=lambda test: (stem not in test, folder not in test, len(test), test))
    return ranked[:MOST_TESTS]


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
