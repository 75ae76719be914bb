"""Which tests lie nearest to each file, worked out at the start so that a hook need not."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING

from satchel.store.journal import Journal

if TYPE_CHECKING:
    from satchel.graph.project import Project

MOST_TESTS = 3
MOST_HOPS = 3


def save_nearest_tests(project: Project, task: str) -> None:
    from satchel.index.kinds import is_test_file

    index = project.index
    nearest = {
        path: [path] for path in index.paths if is_test_file(path) and "conftest" not in path
    }
    frontier = dict(nearest)
    for _ in range(MOST_HOPS):
        reached: dict[str, set[str]] = {}
        for path, tests in frontier.items():
            for edge in index.imports(path):
                if edge.target not in nearest:
                    reached.setdefault(edge.target, set()).update(tests)
        frontier = {path: _best(path, tests) for path, tests in reached.items()}
        nearest |= frontier
    project.journal.put(f"tests/{task}", nearest)


def nearest_tests(journal: Journal, task: str, paths: Sequence[str]) -> list[str]:
    known = journal.get(f"tests/{task}", dict[str, list[str]]) or {}
    return list(dict.fromkeys(test for path in paths for test in known.get(path, ())))


def _best(path: str, tests: set[str]) -> list[str]:
    """Put first the tests that are named after the file, then after its folder."""
    folder, name = posixpath.split(path)
    stem, parent = name.partition(".")[0], posixpath.basename(folder)
    return sorted(tests, key=lambda test: (stem not in test, parent not in test, len(test), test))[
        :MOST_TESTS
    ]
