"""Reads tasks from the trackers where they already live.

Each format is one module of this package, named in `tracker_registry` and shaped like the `Tracker`
protocol. This module finds the trackers that a project uses, calls their readers, and redacts and
caches what they return.

The other modules are shared by the readers:

- `cards`, `objects`, `table` and `boxes` parse Markdown cards, JSON, CSV and checklists.
- `fields` interprets statuses and priorities, and `parts` splits a description by its headings.
- `specs` and `requirements` handle the folders of spec-driven tools.
- `copies` stores what `satchel fetch` loads, and `text` reads a task that has no tracker.
"""

import os
import posixpath
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from msgspec.structs import replace

from satchel.records import limits
from satchel.records.errors import SatchelError, Unreadable
from satchel.records.tasks import Batch, Problem, Task
from satchel.sources.files import Tree
from satchel.sources.secrets import redacted
from satchel.sources.text_files import read_text
from satchel.sources.tracker_registry import TRACKERS, card_matcher
from satchel.sources.trackers.copies import copy_file, read_header
from satchel.store.cache import joint_stamp

NO_EXPORT = (
    "it is not `gh issue list --json` output with `number`, nor a CSV export with Jira's headers"
    " (Issue key, Summary) or Linear's (ID, Title, Status), nor a Markdown file with checkboxes"
)


class Tracker(Protocol):
    """What a format's module provides: `find` and `read`, or for an export, `read_export`."""

    HOW_TO_CLOSE: str  # Without a `close` command: a sentence, with {id}, {own_id} and {path}.

    def find(self, tree: Tree) -> Iterable[Sequence[str]]:
        """Yield each group of files that is parsed, and cached, as one. It parses nothing."""

    def read(self, tree: Tree, files: Sequence[str]) -> Batch:
        """Read one group. An Unreadable that it raises becomes a problem."""

    def read_export(self, text: str, path: str) -> Batch | None:
        """Read an exported file, or return None if it is in another format."""

    def last_changed(self, tree: Tree) -> float:
        """Return when its own files were written. Needed only with both `homes` and `program`."""

    def moved_to(self, tree: Tree, settings: str) -> str:
        """Return the folder that a settings file names, if any. Needed only with `moved_by`."""


def read_tasks(tree: Tree, exports: Sequence[Path] = ()) -> Batch:
    """Read every tracker in the project, and the exported ones. Only changed files are parsed."""
    batches: list[Batch] = []
    for name in TRACKERS:
        batches += _read_if_used(tree, name)
    stamps = {str(file): tree.stamp(str(file)) for file in exports}
    batches += _cached(tree, "exports", stamps, lambda file: read_export(tree, Path(file)))
    tasks = tuple(task for batch in batches for task in batch.tasks)
    check_count(len(tasks))
    return Batch(tasks, tuple(problem for batch in batches for problem in batch.problems))


def check_count(tasks: int, holder: str = "The project") -> None:
    """Refuse too many tasks. A reader that can count before it parses calls this early."""
    if tasks > limits.TASKS:
        raise SatchelError(
            f"{holder} has more than {limits.TASKS:,} tasks.",
            remedy="Archive the old ones, or export fewer.",
        )


def read_export(tree: Tree, file: Path) -> Batch:
    """Read an exported tracker, wherever it lies. Raises Unreadable if it is in no known format."""
    path = _display_path(tree, file)
    text = read_text(file, path, limits.TRACKER_BYTES)
    if not text or text.isspace():
        raise Unreadable(path, "the file is empty")
    for name, tracker in TRACKERS.items():
        if tracker.exported:
            batch = _module(name).read_export(text, path)
            if batch is not None:
                return batch
    raise Unreadable(path, NO_EXPORT)


def folders_of(tree: Tree, name: str) -> tuple[str, ...]:
    """Return the folders, each with its `/`, in which a tracker keeps its cards and documents."""
    if not (tracker := TRACKERS.get(name)):
        return ()
    folders = list(tracker.homes)
    if tracker.moved_by and (moved := _module(name).moved_to(tree, tracker.moved_by)):
        folders.append(moved)
    return tuple(f"{folder}/" for folder in folders)


def card_matcher_for(tree: Tree) -> Callable[[str], bool]:
    """Return `is_card`, extended to the folders that this project's settings move cards to."""
    globs = []
    for name, tracker in TRACKERS.items():
        if tracker.moved_by:
            globs += _moved_cards(tree, name)
    return card_matcher(*globs)


def _moved_cards(tree: Tree, name: str) -> list[str]:
    """List the globs of a tracker's cards in the folders that settings files have moved it to."""
    tracker = TRACKERS[name]
    home = f"{tracker.homes[0]}/"
    below_home = [glob.removeprefix(home) for glob in tracker.cards if glob.startswith(home)]
    settings = [path for path in tree.paths if path.endswith(tracker.moved_by)]
    globs = []
    for path in settings:
        if folder := _module(name).moved_to(tree, path):
            globs += [posixpath.normpath(f"/{folder}/{glob}") for glob in below_home]
    return globs


def close_command(task: Task) -> tuple[str, ...]:
    """Return the tracker's own command that marks a task as done; empty if there is none.

    It is an argument list for the project's root, and is never run through a shell.
    """
    command = TRACKERS[task.tracker].close if task.tracker in TRACKERS else ()
    arguments = (task.id,) if task.close_arguments is None else task.close_arguments
    if not command or not arguments or task.id.startswith("-"):  # It would pass for an option.
        return ()
    return (*command, *arguments)


def how_to_close(task: Task) -> str:
    """Say how to mark a task as done in its own tracker; empty for a task that has none."""
    if command := close_command(task):
        return f"Run `{shlex.join(command)}`."
    if task.tracker not in TRACKERS:
        return ""
    sentence: str = getattr(_module(task.tracker), "HOW_TO_CLOSE", "Close {id} in its tracker.")
    return sentence.format(id=task.id, own_id=task.id.rpartition("/")[2], path=task.path)


def _module(name: str) -> Tracker:
    return cast(Tracker, import_module(f"{__name__}.{name}"))


def _read_if_used(tree: Tree, name: str) -> Iterable[Batch]:
    """Read a tracker's fetched copy if there is one, and otherwise its own files, if it has any."""
    tracker = TRACKERS[name]
    if tracker.program:
        copy = copy_file(tree.root, name)
        if os.path.lexists(copy):
            return _read_copy(tree, name, copy)
    signs = filter(None, (*tracker.homes, tracker.moved_by))
    if any(os.path.exists(tree.root / sign) for sign in signs):
        return _read_tracker(tree, name)
    return ()


def _read_tracker(tree: Tree, name: str) -> Iterable[Batch]:
    """Return a batch for each group of a tracker's files, from the cache where it is unchanged."""
    tracker = _module(name)
    groups = {files[0]: files for files in tracker.find(tree)}
    check_count(len(groups))
    stamp = cache(tree.stamp)  # A settings file may be in every group.
    stamps = {first: joint_stamp(list(map(stamp, files))) for first, files in groups.items()}
    return _cached(tree, name, stamps, lambda first: tracker.read(tree, groups[first]))


def _read_copy(tree: Tree, name: str, file: Path) -> list[Batch]:
    """Read a live tracker's local copy, which stands in for the tracker's own files."""
    path = _display_path(tree, file)

    def read(_: str) -> Batch:
        header = read_header(file, path)
        records = read_text(file, path, limits.TRACKER_BYTES).partition("\n")[2]
        # A blank line takes the header's place, so that line numbers stay true.
        batch = _module(name).read_export(f"\n{records}", path) or Batch()
        gaps = tuple(Problem(f"{path}:1", gap, whole_file=True) for gap in header.gaps)
        tasks = tuple(replace(task, fetched=header.fetched) for task in batch.tasks)
        return Batch(tasks, gaps + batch.problems)

    batches = list(_cached(tree, f"{name}-copy", {path: tree.stamp(str(file))}, read))
    if TRACKERS[name].homes:
        with suppress(Unreadable):  # That is among the problems already.
            if _module(name).last_changed(tree) > read_header(file, path).fetched:
                message = "the tracker's own files are newer than this copy; run `satchel fetch`"
                batches.append(Batch(problems=(Problem(f"{path}:1", message, whole_file=True),)))
    return batches


def _display_path(tree: Tree, file: Path) -> str:
    return (file.relative_to(tree.root) if file.is_relative_to(tree.root) else file).as_posix()


def _cached(
    tree: Tree, name: str, stamps: dict[str, str], read: Callable[[str], Batch]
) -> Iterable[Batch]:
    """Read the groups of files whose stamps changed. What cannot be read becomes a problem."""

    def attempt(path: str) -> Batch:
        from satchel.sources.trackers.fields import problem_of

        try:
            batch = read(path)
        except Unreadable as error:
            batch = Batch(problems=(problem_of(error),))
        except RecursionError:
            batch = Batch(problems=(problem_of(Unreadable(path, "nested too deeply")),))
        return redacted(batch)  # Before it is cached, or anything is derived from it.

    return tree.cache.get_or_compute_many(f"tasks-{name}", stamps, Batch, attempt).values()
