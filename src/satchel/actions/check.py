"""Find what is wrong in a project: broken cards and links, cycles, conflicts, stale outcomes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.actions.tasks import shown_problems
from satchel.graph.scope import follow
from satchel.records.tasks import Problem, Task

if TYPE_CHECKING:
    from satchel.graph.project import Project


def check(project: Project) -> tuple[Problem, ...]:
    from satchel.evidence.problems import evidence_problems

    found = [*project.setting_problems, *project.board.problems]
    found += [*project.notes.problems, *project.rules.problems]
    for task in project.board.tasks:
        # Another tracker's finished card is a record, and may well name files that are gone.
        if not task.finished or task.tracker == "satchel":
            found += _faults(project, task)
    notes = {note.path for note in project.notes.all}
    found += [
        Problem(f"{note.path}:1", f"conflict: it and {other} disagree")
        for note in project.notes.all
        for other in note.conflicts_with
        if note.path < other or other not in notes  # Each pair is named once.
    ]
    return shown_problems([*found, *evidence_problems(project)])


def _faults(project: Project, task: Task) -> Iterator[Problem]:
    if project.board.outlives_parent(task):
        closed = f"its parent {task.parent} is closed"
        yield Problem(task.where, f"{task.id} is open, but {closed}: a conflict")
    for link in task.links:
        where = link.where or task.where
        for each in follow(project, task, link):
            if each.left_out:
                yield Problem(where, f"{task.id} links {each.ref}: {each.left_out}")
            elif each.role == "note" and not each.group and not task.finished:
                for path in project.notes.at(each.path).superseded_by:
                    retired = f"{each.path}, which {path} supersedes"
                    yield Problem(where, f"{task.id} links {retired}: a conflict")
