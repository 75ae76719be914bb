"""The interface of a test runner, and the view of a test file that it is given."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.sources.paths import folders_down_to

if TYPE_CHECKING:
    from satchel.graph.project import Project


class TestFile:
    """One test file, and the folders above it. A folder ends in `/`, and the root is empty."""

    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path
        self.name = path.rpartition("/")[2]
        self.folders = folders_down_to(path)[::-1]  # The nearest first.

    @cached_property
    def text(self) -> str:
        return self.read(self.path)

    def read(self, path: str) -> str:
        """Return the text of one of the project's files; empty if there is none."""
        return self.project.tree.read_or_empty(path) if self.has(path) else ""

    def has(self, path: str) -> bool:
        return path in self.project.tree.known

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.MULTILINE))

    def nearest(self, *names: str, holding: str = "") -> str | None:
        """Return the nearest folder above the test that has a file with one of these names.

        If `holding` is given, the file's text must match that pattern. The root is the empty
        string, so compare the result with None.
        """
        for folder in self.folders:
            for path in filter(self.has, (folder + name for name in names)):
                if not holding or re.search(holding, self.read(path)):
                    return folder
        return None

    def path_from(self, folder: str) -> str:
        """Spell the file from a folder above it, in a way that no program takes for an option."""
        path = self.path.removeprefix(folder)
        return path if path[0].isalnum() or path[0] == "_" else f"./{path}"


def path_up(folder: str, above: str) -> str:
    """Return the `../` steps that lead from a folder to one above it."""
    return "../" * (folder.count("/") - above.count("/"))


class Runner(Struct, frozen=True):
    """A program that runs tests."""

    name: str
    folder: Callable[[TestFile], str | None]  # Where to start it; None if it does not run the file.
    command: Callable[[str, Sequence[TestFile]], list[str]]  # For some tests of one such folder.
