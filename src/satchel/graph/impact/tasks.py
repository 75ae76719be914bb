"""Find the tasks that a change reaches, and the files that those tasks put at risk.

`tasks_at` finds the tasks that have an affected place in scope, `follow_links` adds the tasks that
are linked to them, and `files_of` goes from tasks back to files.
"""

from __future__ import annotations

import heapq
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum, auto
from typing import TYPE_CHECKING

from msgspec import Struct

from satchel.graph.scope import Scoped
from satchel.records.chains import extended
from satchel.records.code import Span
from satchel.records.impact import ReachedPlace
from satchel.records.tasks import Task

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.index.testing import Tests

Scopes = Mapping[str, Sequence[Scoped]]  # By task id.
# A finished task with more files than this says little about any one of them.
MOST_FILES_IF_FINISHED = 5
# How much further off than its task a file is, if it is linked itself or by a folder or glob.
BY_LINK, BY_GROUP = 3, 4


class Via(IntEnum):
    """The last step of the chain to a task. The order breaks ties between equal chains."""

    CHILD = auto()
    DEPENDENCY = auto()
    PARENT = auto()
    SCOPE = auto()


class ReachedTask(Struct, frozen=True, order=True):
    """A task that may be affected."""

    distance: int
    id: str
    chain: tuple[str, ...]
    link: str = ""  # The changed file that the chain starts from.
    through: Via = Via.SCOPE


def tasks_at(scopes: Scopes, hits: Iterable[ReachedPlace]) -> Iterator[ReachedTask]:
    """Yield each task whose own scope takes in one of the places hit, by the nearest of them."""
    by_path: dict[str, list[ReachedPlace]] = {}
    for hit in hits:
        by_path.setdefault(hit.path, []).append(hit)
    for task, scope in scopes.items():
        for scoped in scope:
            if scoped.owner != task or scoped.path not in by_path:
                continue
            if inside := [hit for hit in by_path[scoped.path] if _overlap(hit.span, scoped.span)]:
                hit = min(inside, key=lambda hit: hit.distance)
                yield ReachedTask(hit.distance, task, (*hit.chain, scope_step(scoped)), hit.source)


def follow_links(board: Board, starts: Iterable[ReachedTask]) -> dict[str, ReachedTask]:
    """Add the dependents, parents and children of tasks, each by its shortest chain."""
    pending = sorted(starts)
    by_id: dict[str, ReachedTask] = {}
    while pending:
        reached = heapq.heappop(pending)
        if reached.id in by_id or not (task := board.get(reached.id)):
            continue
        by_id[task.id] = reached
        for other, through, step in _neighbours(board, task, reached.through):
            chain = extended(reached.chain, step)
            neighbour = ReachedTask(reached.distance + 1, other, chain, reached.link, through)
            heapq.heappush(pending, neighbour)
    return by_id


def _neighbours(board: Board, task: Task, through: Via) -> Iterator[tuple[str, Via, str]]:
    """Yield the tasks that a task affects, each with the link and the words for it."""
    for dependent in board.dependents(task.id):
        yield dependent.id, Via.DEPENDENCY, f"{dependent.id} depends on {task.id}"
    if task.parent:
        yield task.parent, Via.PARENT, f"{task.parent} is the parent of {task.id}"
    # Children inherit a task's links and dependencies. But if it was reached from one of them, the
    # others are only that child's siblings, and are not affected.
    if through != Via.PARENT:
        for child in board.children(task.id):
            yield child.id, Via.CHILD, f"{child.id} is a child of {task.id}"


def files_of(
    board: Board,
    scopes: Scopes,
    tasks: Iterable[ReachedTask],
    tests: Tests,
    used: Container[str] | None,
) -> Iterator[ReachedPlace]:
    """Yield the files that declared links put at risk: a task's tests, and a dependent's code.

    That a finished task had a test in scope is no evidence by itself. The test must also be in
    `used`, the files that use the change. That is None if the code was not searched.
    """
    for reached in tasks:
        scope, task = scopes.get(reached.id, ()), board.get(reached.id)
        is_finished = bool(task and task.finished)
        if is_finished and len(scope) > MOST_FILES_IF_FINISHED:
            continue
        for scoped in _own_linked_files(scope, reached.id):
            if scoped.path in tests:
                at_risk = not is_finished or used is None or scoped.path in used
            else:
                at_risk = reached.through == Via.DEPENDENCY
            if at_risk:
                chain = (*reached.chain, scope_step(scoped))
                further = BY_GROUP if scoped.group else BY_LINK
                yield ReachedPlace(scoped.path, reached.distance + further, chain)


def _own_linked_files(scope: Sequence[Scoped], task: str) -> Iterator[Scoped]:
    """Yield the readable files that a task links itself: not inherited, nor only named in text."""
    for scoped in scope:
        if scoped.role == "file" and scoped.owner == task and not (scoped.named or scoped.left_out):
            yield scoped


def scope_step(scoped: Scoped) -> str:
    """Return the step of a chain that says how a file belongs to a task."""
    if scoped.named:
        return f"{scoped.owner} names {scoped.ref}"
    if scoped.role != "file":
        return f"{scoped.owner} links {scoped.ref}"
    return f"{scoped.owner} has {scoped.group or scoped.ref} in scope"


def _overlap(one: Span | None, other: Span | None) -> bool:
    """Tell whether two spans share a line. None stands for the whole file."""
    if not one or not other:
        return True
    (start, end), (other_start, other_end) = one, other
    return start <= other_end and other_start <= end
