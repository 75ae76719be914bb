"""Use a tracker's own program: load a local copy of its tasks, or close one.

These are the only actions that run such a program for a whole project. Call them when a person
asks, and never on a timer or because a file changed.
"""

from __future__ import annotations

import os
import shlex
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.records.durations import spelled_roughly
from satchel.records.errors import Failed, SatchelError, Unreadable, unknown
from satchel.records.tasks import Task
from satchel.sources.places import installed
from satchel.sources.tracker_registry import LIVE
from satchel.sources.trackers import close_command
from satchel.sources.trackers.copies import copy_file, read_header, write_copy

if TYPE_CHECKING:
    from satchel.graph.project import Project

__all__ = [
    "TrackerCopy",
    "TrackerOffer",
    "close",
    "close_command",
    "copies",
    "fetch",
    "forget",
    "offers",
]

CLOCK_SLACK = 60  # Seconds that a copy's time may lie ahead and still be believed.


class TrackerOffer(Struct, frozen=True):
    """A tracker that the project seems to use, and whose tasks can be fetched."""

    tracker: str  # As `fetch` takes it.
    title: str
    program: str
    installed: bool

    def __str__(self) -> str:
        offer = f"`satchel fetch` loads the tasks in {self.title} through your own {self.program}"
        return f"{offer}." if self.installed else f"{offer}, once that is installed."


class TrackerCopy(Struct, frozen=True):
    """The local copy of a tracker's tasks."""

    tracker: str
    title: str
    fetched: float  # Seconds since 1970.
    age: str  # "3 hours ago"

    def __str__(self) -> str:
        return f"Fetched from {self.title} {self.age}; `satchel fetch` refreshes the copy."


def offers(project: Project) -> tuple[TrackerOffer, ...]:
    """List the trackers that could be fetched, the likeliest first. None of them is run."""
    from satchel.sources.live import live_tracker

    return tuple(
        TrackerOffer(name, tracker.title, tracker.program, bool(installed(tracker.program)))
        for name, tracker in LIVE.items()
        if live_tracker(name).is_used(project.root)
    )


def copies(project: Project) -> tuple[TrackerCopy, ...]:
    """List the copies that are kept. A damaged one is among the board's problems instead."""
    kept = []
    for name, tracker in LIVE.items():
        with suppress(Unreadable):
            fetched = read_header(copy_file(project.root, name), name).fetched
            kept.append(TrackerCopy(name, tracker.title, fetched, _ago(project.now - fetched)))
    return tuple(kept)


def _ago(seconds: float) -> str:
    if seconds > -CLOCK_SLACK:
        return f"{spelled_roughly(max(seconds, 0))} ago"
    return "at an unknown time"


def fetched_from(project: Project, where: str) -> str:
    """Name the tracker whose local copy holds a `path:line`; empty for any other file."""
    file = project.root / where.rpartition(":")[0]
    for name, tracker in LIVE.items():
        if file == copy_file(project.root, name):
            return tracker.title
    return ""


def to_fetch(project: Project) -> list[str]:
    """Name the trackers that a plain refresh covers: those with a copy, else the first on offer."""
    kept = [name for name in LIVE if os.path.lexists(copy_file(project.root, name))]
    if kept:
        return kept
    if on_offer := offers(project):
        return [on_offer[0].tracker]
    raise SatchelError(
        "This project has no .beads folder, and no git remote on GitHub.",
        remedy=f"Name the tracker to try it all the same: {' or '.join(LIVE)}.",
    )


def fetch(project: Project, tracker: str) -> Project:
    """Replace the copy of a tracker's tasks, and return a new snapshot of the project.

    This waits for the program, which may take minutes. If it fails, the old copy stays.
    """
    from satchel.govern.claims import all_claims
    from satchel.sources.links import load_links
    from satchel.sources.live import live_tracker

    _check_name(tracker)
    # A task that is closed by now must still be found by what refers to it here.
    named = {claim.task for claim in all_claims(project.journal)}
    for name, declared in load_links(project.tree).tasks.items():
        named |= {name, *declared.depends_on}
    started = time.time()
    fetched = live_tracker(tracker).fetch(project.root, named)
    write_copy(copy_file(project.root, tracker), fetched, started)
    return project.again()


def forget(project: Project, tracker: str) -> bool:
    """Delete the copy of a tracker's tasks, and tell whether there was one."""
    _check_name(tracker)
    file = copy_file(project.root, tracker)
    existed = os.path.lexists(file)
    if existed:
        file.unlink()
    return existed


def close(project: Project, task: Task) -> Project:
    """Run `close_command(task)`, refresh the tracker's copy if any, and return a new snapshot.

    Show the command to the person, and call this only once they have agreed.
    """
    from satchel.sources.live.programs import run_program

    argv = close_command(task)
    if not argv:
        raise SatchelError(f"No command closes {task.id}.", remedy=f"Edit {task.where}.")
    answer = run_program(project.root, argv)
    if not answer.succeeded:
        raise Failed(
            f"{argv[0]} did not close {task.id}: {answer.cause}.",
            remedy=f"Run it yourself to see more: {shlex.join(argv)}",
        )
    if task.tracker not in LIVE or not copy_file(project.root, task.tracker).exists():
        return project.again()
    try:
        return fetch(project, task.tracker)
    except SatchelError as error:
        problem = f"{task.id} is closed, but the local copy still has it open. {error.problem}"
        raise Failed(problem, remedy="Run `satchel fetch`.") from error


def _check_name(tracker: str) -> None:
    if tracker not in LIVE:
        raise unknown("tracker to fetch", tracker, LIVE, otherwise=f"Name {' or '.join(LIVE)}.")
