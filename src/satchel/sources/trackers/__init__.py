"""Tasks, read from where they already live. Each format is one module of this package."""

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from satchel.records.errors import Unreadable
from satchel.records.tasks import Batch, Problem, Task
from satchel.sources.files import Tree

# Each format's module, which is imported only where one of these paths exists.
TRACKERS = {
    "satchel": (".satchel/tasks",),
    "backlog": ("backlog", ".backlog", "backlog.config.yml"),
}


class Tracker(Protocol):
    """What a format's module provides."""

    HOW_TO_CLOSE: str  # A sentence, with {id}, {own_id}, {path} and {line} to fill in.

    def find(self, tree: Tree) -> Iterable[Sequence[str]]:
        """Yield each group of files that is parsed, and cached, as one. It parses nothing."""

    def read(self, tree: Tree, files: Sequence[str]) -> Batch:
        """Read one group. An Unreadable that it raises becomes a problem."""


def read_tasks(tree: Tree, exports: Sequence[Path] = ()) -> Batch:
    """Read every tracker in the project, and the exported ones. Only changed files are parsed."""
    batches: list[Batch] = []
    for name, signs in TRACKERS.items():
        if any(os.path.exists(tree.root / sign) for sign in signs):
            batches += _read_tracker(tree, name)
    return Batch(
        tuple(task for batch in batches for task in batch.tasks),
        tuple(problem for batch in batches for problem in batch.problems),
    )


def how_to_close(task: Task) -> str:
    """Say how to mark a task as done in its own tracker; empty for a task that has none."""
    if task.tracker not in TRACKERS:
        return ""
    sentence = _module(task.tracker).HOW_TO_CLOSE
    return sentence.format(
        id=task.id, own_id=task.id.rpartition("/")[2], path=task.path, line=task.line
    )


def _module(name: str) -> Tracker:
    return cast(Tracker, import_module(f"{__name__}.{name}"))


def _read_tracker(tree: Tree, name: str) -> Iterable[Batch]:
    tracker = _module(name)
    groups = {files[0]: files for files in tracker.find(tree)}
    stamps = {first: tree.stamp(*files) for first, files in groups.items()}
    read = _or_problem(lambda first: tracker.read(tree, groups[first]))
    return tree.cache.each(f"tasks-{name}", stamps, Batch, read).values()


def _or_problem(read: Callable[[str], Batch]) -> Callable[[str], Batch]:
    def attempt(key: str) -> Batch:
        try:
            return read(key)
        except Unreadable as error:
            return Batch(problems=(Problem(f"{error.path}:1", f"not read: {error.cause}"),))

    return attempt
