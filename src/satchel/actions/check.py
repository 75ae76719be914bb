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
    """Return every problem in a project's settings, cards, notes, rules and evidence, redacted."""
    from satchel.evidence.problems import evidence_problems

    problems = [*project.setting_problems, *project.board.problems]
    problems += [*project.notes.problems, *project.rules.problems]
    for task in project.board.tasks:
        # Another tracker's finished card is a record, and may well name files that are gone.
        if not task.finished or task.tracker == "satchel":
            problems += _task_problems(project, task)
    problems += _conflicting_notes(project)
    return shown_problems([*problems, *evidence_problems(project)])


def _conflicting_notes(project: Project) -> Iterator[Problem]:
    paths = {note.path for note in project.notes.all}
    for note in project.notes.all:
        for other in note.conflicts_with:
            if note.path < other or other not in paths:  # Each pair is named once.
                yield Problem(f"{note.path}:1", f"conflict: it and {other} disagree")


def _task_problems(project: Project, task: Task) -> Iterator[Problem]:
    """Yield what is wrong with a task: a closed parent, or links that are broken or superseded."""
    if project.board.outlives_parent(task):
        closed = f"its parent {task.parent} is closed"
        yield Problem(task.where, f"{task.id} is open, but {closed}: a conflict")
    for link in task.links:
        where = link.where or task.where
        for linked in follow(project, task, link):
            if linked.left_out:
                yield Problem(where, f"{task.id} links {linked.ref}: {linked.left_out}")
            elif linked.role == "note" and not linked.group and not task.finished:
                for path in project.notes.at(linked.path).superseded_by:
                    retired = f"{linked.path}, which {path} supersedes"
                    yield Problem(where, f"{task.id} links {retired}: a conflict")
