"""What the readers of Kiro, Spec Kit and OpenSpec share.

In all three, a spec is a folder of documents with a checklist, `tasks.md`. The folder becomes one
task, and each box becomes a task below it, with an id such as `login/2.1`.
"""

import os
import posixpath
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec.structs import replace

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Link, Problem, Status, Task
from satchel.records.text import is_plain
from satchel.sources.files import Tree
from satchel.sources.trackers import check_count
from satchel.sources.trackers.boxes import Box, Checklist, Naming, count_boxes
from satchel.sources.trackers.fields import problem_of
from satchel.sources.trackers.parts import part

HOW_TO_CLOSE = "Tick {own_id}, or the boxes under it, in {path}."
LONGEST_QUOTE = 8000  # Criteria past this are linked, not quoted, so that any task fits its cap.
LONGEST_RANGE = 1000  # Ids.
NUMBERED_ID = lazy_pattern(r"(.*?)(\d+)")


def folders_in(tree: Tree, parent: str) -> list[str]:
    """List the folders of `parent`, sorted, but for hidden ones."""
    _, names, _ = next(os.walk(tree.root / parent), ("", [], []))
    return [f"{parent}/{name}" for name in sorted(names) if is_plain(name) and name[0] != "."]


class Spec:
    """One spec's folder. A file that cannot be read is a problem, and counts as empty."""

    def __init__(self, tree: Tree, tracker: str, folder: str, files: Sequence[str]) -> None:
        self._tree, self._tracker = tree, tracker
        self.id = posixpath.basename(folder)
        self.problems: list[Problem] = []
        self.paths: dict[str, str] = {}  # By the path inside the folder, in lower case.
        for path in files:
            if path.startswith(f"{folder}/"):
                self.paths[path.removeprefix(f"{folder}/").lower()] = path

    def text(self, name: str) -> str:
        """Return the text of one of the spec's files. It is empty if there is no such file."""
        if name not in self.paths:
            return ""
        try:
            return self._tree.read(self.paths[name], ignored_too=True)
        except Unreadable as error:
            self.problems.append(problem_of(error))
            return ""

    def checklist(self, naming: Naming) -> Checklist:
        text = self.text("tasks.md")
        check_count(count_boxes(text), self.id)
        checklist = Checklist(text, naming)
        if lines := checklist.unnamed_box_lines():
            self.report(lines[0], f"no box starts with an id, so {self.id} has no tasks")
        return checklist

    def report(self, line: int, message: str) -> None:
        """Record a problem at a line of `tasks.md`."""
        self.problems.append(Problem(f"{self.paths['tasks.md']}:{line}", message))

    def link(
        self, role: Literal["note", "slice"], name: str, start: int, end: int, why: str
    ) -> Link:
        """Link the lines from `start` to `end` of one of the spec's files."""
        return Link(role, f"{self.paths[name]}:{start}-{end}", why)

    def full_id(self, own_id: str) -> str:
        return f"{self.id}/{own_id}"

    def child(self, box: Box, parent: str = "") -> Task:
        """Return a box as a task, with the fields that every format gives it.

        `parent` is the id of the parent's box, such as `2`. Without one, the parent is the spec.
        """
        return Task(
            id=self.full_id(box.id),
            title=box.title or box.id,
            status="done" if box.mark == "x" else "todo",
            tracker=self._tracker,
            path=self.paths["tasks.md"],
            line=box.start,
            parts=part("body", "", box.body),
            parent=self.full_id(parent) if parent else self.id,
            optional=box.starred,
            aliases=(box.id,),
        )

    def batch(self, spec_task: Task, children: Sequence[Task]) -> Batch:
        """Return the spec's own task, its children and the problems that were found.

        Unless the spec's task is finished already, its status follows from its children's.
        """
        statuses = {child.status for child in children}
        status: Status = "todo" if statuses <= {"todo"} else "doing"
        if spec_task.finished or statuses == {"done"}:
            status = "done"
        links = list(spec_task.links)
        checklist = self.paths.get("tasks.md")
        if checklist:
            links.append(Link("note", checklist, "its tasks", inherited=False))
        spec_task = replace(
            spec_task,
            links=tuple(links),
            status=status,
            tracker=self._tracker,
            path=checklist or next(iter(self.paths.values())),
            kind="spec",
        )
        return Batch((spec_task, *children), tuple(self.problems))


def in_file_order(tasks: Sequence[Task], parallel: Collection[str] = ()) -> list[Task]:
    """Make each task follow the sibling before it, and the last of that sibling's descendants.

    Neighbours that are all `parallel` make one step: none follows another.
    """
    usable = usable_as_predecessors(tasks)
    last_step: dict[str | None, list[str]] = {}  # By parent.
    follows: dict[str | None, tuple[str, ...]] = {}
    ordered = []
    for task in tasks:
        if task.id in follows:  # A repeated id would make the order run in a circle.
            ordered.append(task)
            continue
        step = last_step.get(task.parent, [])
        joins_step = bool(step) and task.id in parallel and step[0] in parallel
        if joins_step:
            follows[task.id] = follows[step[0]]
        elif step:
            follows[task.id] = _with_last_descendants(step, last_step)
        else:
            follows[task.id] = follows.get(task.parent, ())
        if task.id in usable:
            last_step[task.parent] = [*step, task.id] if joins_step else [task.id]
        ordered.append(replace(task, follows=follows[task.id]))
    return ordered


def _with_last_descendants(
    step: list[str], last_step: dict[str | None, list[str]]
) -> tuple[str, ...]:
    """Return the tasks of a step, the last step of each one's children, and so on down."""
    ids = list(step)
    for id in ids:  # The list grows as the loop goes.
        ids += last_step.get(id, ())
    return tuple(ids)


def usable_as_predecessors(tasks: Sequence[Task]) -> set[str]:
    """Return the ids of the tasks that others may be made to follow because of their position.

    A task that depends on a later one, directly or not, is left out. If that later task also
    followed it, the two would form a cycle.
    """
    position: dict[str, int] = {}
    for index, task in enumerate(tasks):
        position.setdefault(task.id, index)
    usable = set(position)
    for task in tasks:
        for name in task.depends_on:
            if name in position and (position[name] > position[task.id] or name not in usable):
                usable.discard(task.id)
    return usable


def expand_range(first: str, last: str) -> list[str]:
    """Write out a range of ids, such as 3.1 to 3.4, or T004 to T009.

    `last` may be empty, for a single id. A pair that is no sensible range gives just its two ends.
    """
    if not last:
        return [first]
    start, end = NUMBERED_ID.fullmatch(first), NUMBERED_ID.fullmatch(last)
    if not (start and end):
        return [first, last]
    prefix, first_digits = start.groups()
    last_prefix, last_digits = end.groups()
    low, high = int(first_digits), int(last_digits)
    if last_prefix not in (prefix, "") or not 0 < high - low < LONGEST_RANGE:
        return [first, last]
    return [prefix + str(number).zfill(len(first_digits)) for number in range(low, high + 1)]
