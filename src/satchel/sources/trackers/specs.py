"""What Kiro, Spec Kit and OpenSpec share: a folder that is a task, with its checklist's tasks."""

import os
import posixpath
import re
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec.structs import replace

from satchel.records.errors import Unreadable
from satchel.records.tasks import Batch, Link, Problem, Status, Task
from satchel.records.text import is_plain
from satchel.sources.files import Tree
from satchel.sources.trackers import check_count
from satchel.sources.trackers.boxes import Box, Checklist, Naming
from satchel.sources.trackers.fields import problem_of
from satchel.sources.trackers.parts import part

HOW_TO_CLOSE = "Tick {own_id}, or the boxes under it, in {path}."
LONGEST_QUOTE = 8000  # Criteria past this are linked, not quoted, so that any task fits its cap.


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
        own = [path for path in files if path.startswith(f"{folder}/")]
        self.paths = {path[len(folder) + 1 :].lower(): path for path in own}  # By name.

    def text(self, name: str) -> str:
        try:
            return self._tree.read(self.paths[name], ignored_too=True) if name in self.paths else ""
        except Unreadable as error:
            self.problems.append(problem_of(error))
            return ""

    def checklist(self, naming: Naming) -> Checklist:
        text = self.text("tasks.md")
        check_count(text.count("[ ]") + text.lower().count("[x]"), self.id)
        found = Checklist(text, naming)
        if strays := found.strays():
            self.complain(strays[0], f"no box starts with an id, so {self.id} has no tasks")
        return found

    def complain(self, line: int, message: str) -> None:
        self.problems.append(Problem(f"{self.paths['tasks.md']}:{line}", message))

    def link(
        self, role: Literal["note", "slice"], name: str, start: int, end: int, why: str
    ) -> Link:
        return Link(role, f"{self.paths[name]}:{start}-{end}", why)

    def full(self, own_id: str) -> str:
        return f"{self.id}/{own_id}"

    def child(self, box: Box, parent: str = "") -> Task:
        """Return a box as a task, with what every format gives it. `parent` is its own id."""
        return Task(
            id=self.full(box.id),
            title=box.title or box.id,
            status="done" if box.mark == "x" else "todo",
            tracker=self._tracker,
            path=self.paths["tasks.md"],
            line=box.start,
            parts=part("body", "", box.body),
            parent=self.full(parent) if parent else self.id,
            optional=box.starred,
            aliases=(box.id,),
        )

    def batch(self, whole: Task, children: Sequence[Task]) -> Batch:
        """Put the spec, as a task, before its children. They tell its status, unless it is done."""
        states = {child.status for child in children}
        status: Status = "todo" if states <= {"todo"} else "doing"
        if whole.finished or states == {"done"}:
            status = "done"
        checklist = self.paths.get("tasks.md")
        own = [Link("note", checklist, "its tasks", inherited=False)] if checklist else []
        whole = replace(
            whole,
            links=(*whole.links, *own),
            status=status,
            tracker=self._tracker,
            path=checklist or next(iter(self.paths.values())),
            kind="spec",
        )
        return Batch((whole, *children), tuple(self.problems))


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
        beside = bool(step) and task.id in parallel and step[0] in parallel
        before = [] if beside else list(step)
        for name in before:
            before += last_step.get(name, ())
        follows[task.id] = tuple(before) or follows.get(step[0] if beside else task.parent, ())
        if task.id in usable:
            last_step[task.parent] = [*step, task.id] if beside else [task.id]
        ordered.append(replace(task, follows=follows[task.id]))
    return ordered


def usable_as_predecessors(tasks: Sequence[Task]) -> set[str]:
    """Return the tasks that implied order may put before others.

    One that states a dependency on a later task may not, or the two orders would form a cycle.
    """
    place = {task.id: at for at, task in reversed(list(enumerate(tasks)))}
    usable = set(place)
    for task in tasks:
        if any(
            name in place and (place[name] > place[task.id] or name not in usable)
            for name in task.depends_on
        ):
            usable.discard(task.id)
    return usable


def between(first: str, last: str) -> list[str]:
    """Expand a range such as 3.1 to 3.4, or T004 to T009. Any other pair is just its two ends."""
    start, end = (re.fullmatch(r"(.*?)(\d+)", key) for key in (first, last))
    if not (start and end and end[1] in (start[1], "") and 0 < int(end[2]) - int(start[2]) < 1000):
        return [first, last] if last else [first]
    return [f"{start[1]}{n:0{len(start[2])}}" for n in range(int(start[2]), int(end[2]) + 1)]
