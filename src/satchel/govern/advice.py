"""Which tests lie nearest to each file, worked out at the start so that a hook need not."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from satchel.store.journal import Journal

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_TESTS = 3
MOST_HOPS = 3
INDEXED_AT_ONCE = 500  # Files. A larger project's first index takes too long to wait for.
TEST_AFFIX = r"^(?:test_|Test(?=[A-Z]))|(?:_tests?|_spec|Tests?|Spec)$"
Nearest = dict[str, list[str]]


def save_nearest_tests(project: Project, task: str) -> None:
    """Follow imports from the tests, or go by names where that would mean waiting for an index."""
    from satchel.index.kinds import is_source, is_test_file, stays_out

    paths = [path for path in project.tree.paths if is_source(path) and not stays_out(path)]
    tests = {path: [path] for path in paths if is_test_file(path) and "conftest" not in path}
    if len(paths) <= INDEXED_AT_ONCE or any(project.tree.cache.folder.glob("index-*")):
        nearest = _by_imports(project, tests)
    else:
        nearest = _by_name(paths, tests) | tests
    project.journal.put(f"tests/{task}", nearest)


def nearest_tests(journal: Journal, task: str, paths: Sequence[str]) -> list[str]:
    known = journal.get(f"tests/{task}", Nearest) or {}
    return list(dict.fromkeys(test for path in paths for test in known.get(path, ())))


def _by_imports(project: Project, tests: Nearest) -> Nearest:
    nearest, frontier = dict(tests), tests
    for _ in range(MOST_HOPS):
        reached: dict[str, set[str]] = {}
        for path, its_tests in frontier.items():
            for edge in project.index.imports(path):
                if edge.target not in nearest:
                    reached.setdefault(edge.target, set()).update(its_tests)
        frontier = {path: _best(path, found) for path, found in reached.items()}
        nearest |= frontier
    return nearest


def _by_name(paths: Sequence[str], tests: Iterable[str]) -> Nearest:
    named: Nearest = {}
    for test in tests:
        named.setdefault(re.sub(TEST_AFFIX, "", _stem(test)), []).append(test)
    return {path: _best(path, named[_stem(path)]) for path in paths if _stem(path) in named}


def _best(path: str, tests: Iterable[str]) -> list[str]:
    """Put first the tests that are named after the file, then after its folder."""
    stem, folder = _stem(path), posixpath.basename(posixpath.dirname(path))
    ranked = sorted(tests, key=lambda test: (stem not in test, folder not in test, len(test), test))
    return ranked[:MOST_TESTS]


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
