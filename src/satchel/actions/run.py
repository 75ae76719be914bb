"""Run a command, and keep what happened as evidence."""

from collections.abc import Sequence

from satchel.evidence.checks import find_program, run_check
from satchel.evidence.coverage import coverage, explicit_coverage, files_of_task
from satchel.evidence.process import Observer
from satchel.evidence.project_check import is_check
from satchel.evidence.receipts import report
from satchel.govern.activity import failing_calls
from satchel.govern.claims import claim_of
from satchel.govern.work import changes_of, started_task
from satchel.graph.project import Project
from satchel.records.errors import SatchelError
from satchel.records.evidence import Evidence
from satchel.records.tasks import Task

__all__ = ["report", "run"]


def run(
    project: Project,
    argv: Sequence[str],
    *,
    task: Task | None = None,
    covers: Sequence[str] = (),
    expires: float | None = None,
    routine: bool = False,
    observer: Observer | None = None,
) -> Evidence:
    """Run a command for a task, by default the started one, and return its evidence.

    A command that fails is returned like any other. `covers` holds refs that replace the default
    coverage, and `expires` is in seconds. A `routine` run reaches no packet and does not count for
    `done`.
    """
    if not argv:
        raise SatchelError("No command was given.", remedy="Put it last: satchel run -- pytest")
    find_program(project, argv[0])
    if project.stamps_taken():  # The files may have changed since it looked at them.
        project = project.again()
    task = task or started_task(project)
    if covers:
        paths = explicit_coverage(project, covers)
    else:
        paths = coverage(project, _files_worked_on(project, task), argv)
    name = task.id if task else ""
    evidence = run_check(
        project, name, argv, paths, expires=expires, routine=routine, observer=observer
    )
    if evidence.result == "passed":
        _end_reported_failures(project, evidence)
    return evidence


def _end_reported_failures(project: Project, passed: Evidence) -> None:
    """End the failures that the task's host reported for the checks that have now passed."""
    if passed.routine or not failing_calls(project.journal, passed.task):
        return
    from satchel.govern.check_calls import check_calls, end_failures

    calls = None
    if not is_check(passed, project.settings.check):
        calls = check_calls(passed.command, str(project.here), project.root)
    end_failures(project.journal, passed.task, calls, before=passed.time)


def _files_worked_on(project: Project, task: Task | None) -> list[str]:
    """Return a task's scope, its claimed write scope, and the files changed since its start."""
    if not task:
        return []
    claim = claim_of(project.journal, task.id)
    if not claim:
        return files_of_task(project, task)
    status = project.tree.git.begin_dirty(from_listing=True)
    project.prefetch_index()  # While git works. The digests need the same stamps.
    changed = changes_of(project, task.id, status).since_start
    if claim.scope.names:
        changed = [*changed, *filter(claim.scope.matches, project.tree.paths)]
    return files_of_task(project, task, changed)
