"""What `satchel check` reports about evidence: conflicts, and outcomes that no longer hold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.evidence.ledger import Ledger
from satchel.evidence.outcome_paths import FOLDER, outcome_path
from satchel.evidence.outcomes import OutcomeFile, outcome_freshness, read_outcome_file
from satchel.records.evidence import Evidence
from satchel.records.tasks import Problem, Task
from satchel.records.text import one_line

if TYPE_CHECKING:
    from satchel.graph.project import Project

SETTLE = "Fix it, or settle it in a decision record."


def _failures_after_done(project: Project, task: Task) -> list[Evidence]:
    """Return the failures that still stand against a task that is done."""
    if task.status != "done":
        return []
    return [run for run in Ledger(project.journal).standing(task.id) if run.is_failure]


def conflict(task: Task, failure: Evidence) -> str:
    """Say that a task is done although one of its runs failed."""
    ran = f"`{one_line(failure.command, 80)}` {failure.result} ({failure.ref})"
    return f"{task.id} is done, but {ran}. {SETTLE}"


def evidence_problems(project: Project) -> list[Problem]:
    """List conflicts and stale outcomes."""
    return [*_conflicts(project), *_stale_outcomes(project)]


def _conflicts(project: Project) -> Iterator[Problem]:
    for name in Ledger(project.journal).tasks():
        if task := project.board.get(name):
            for failure in _failures_after_done(project, task):
                yield Problem(task.where, f"conflict: {conflict(task, failure)}")


def _stale_outcomes(project: Project) -> Iterator[Problem]:
    """Yield the outcomes that no longer hold, or cannot be read.

    A task that was finished without satchel counts only while an unfinished task depends on it:
    in a long history, nearly all the others are stale, and nobody is misled by that.
    """
    tasks = project.board.tasks
    needed = {id for task in tasks if not task.finished for id in task.depends_on}
    files = set(project.tree.listing(FOLDER, ".md"))
    for task in tasks:
        record = read_outcome_file(project, task) if outcome_path(task) in files else None
        if task.status != "done" or not (record or task.id in needed):
            continue
        freshness = outcome_freshness(project, task, record or OutcomeFile())
        if freshness.stale or (record and record.fault):
            where = f"{outcome_path(task)}:1" if record else task.where
            yield Problem(where, f"the outcome of {task.id} is {freshness}")
