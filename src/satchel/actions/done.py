"""Finish a task: check the evidence, record the outcome, and close the card."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from shlex import quote

from msgspec import Struct

from satchel.actions.run import worked_on
from satchel.evidence.configured import is_check, runnable
from satchel.evidence.coverage import coverage
from satchel.evidence.ledger import Ledger, label
from satchel.evidence.outcomes import Recorded, hashes_of, outcome_file, path_of, recorded
from satchel.evidence.verdict import Verdict, verdict_on
from satchel.govern.acts.programs import script_acts
from satchel.govern.trail import last_checkpoint
from satchel.govern.work import release
from satchel.graph.project import Project
from satchel.records.errors import Failed, Unreadable
from satchel.records.evidence import Evidence
from satchel.records.tasks import Task
from satchel.records.text import listed, one_line
from satchel.sources.saved import read_as_saved
from satchel.sources.trackers import how_to_close
from satchel.sources.trackers.satchel import marked_done
from satchel.store.folders import locked, write_atomically


class Finished(Struct, frozen=True):
    outcome: str  # The file that was written.
    passed: Evidence | None  # The pass that the outcome names; None where a reason stood in.
    closed: bool  # Whether the card now says so.
    to_close: str  # What is left to do in another tracker.
    warnings: tuple[str, ...]  # What the evidence leaves open.


def done(project: Project, task: Task, *, outcome: str = "", reason: str = "") -> Finished:
    """Record a task's outcome. Without a reason, raise Failed unless the work tree has passed."""
    earlier = recorded(project, task) or Recorded()
    if not earlier.replaceable:
        raise Failed(
            f"{path_of(task)} {earlier.fault}. It has not been changed.",
            remedy="Correct or remove it, or upgrade satchel.",
        )
    verdict, reason, check = verdict_on(project, task.id), reason.strip(), project.settings.check
    if verdict.objection and not reason:
        name = quote(task.id)
        command = one_line(verdict.to_run or runnable(check) or "COMMAND", 300)
        raise Failed(
            f"{task.id} is not done: {verdict.objection}",
            remedy=f"Get a pass with `satchel run --task {name} -- {command}`, "
            f'or say why it needs none: satchel done {name} --reason "..."',
        )
    passed = max(
        verdict.passes,
        key=lambda run: (is_check(run.command, check), _is_test(project, run), run.number),
        default=None,
    )
    own = worked_on(project, task)
    record = Recorded(
        text=outcome.strip() or earlier.text,
        commit=project.tree.git.commit() or "",
        command=passed.command if passed else "",
        reason=reason,
        expires=min((run.expires for run in verdict.passes if run.expires), default=None),
        files=tuple(sorted({*own, *earlier.files})),
        hashes=hashes_of(project, _covers(project, verdict.passes, own)),
    )
    with locked(project.root):
        write_atomically(project.root / path_of(task), outcome_file(project, task, record))
        closed = task.status == "done" or (task.tracker == "satchel" and _close(project, task))
    release(project, task.id)
    warnings = tuple(_warnings(project, task, verdict, passed))
    return Finished(path_of(task), passed, closed, "" if closed else how_to_close(task), warnings)


def _covers(project: Project, passes: Sequence[Evidence], own: Sequence[str]) -> list[str]:
    """List what an outcome speaks for. A pass of no task did not take in this one's files."""
    covers = {path for run in passes for path in Ledger(project.journal).covers(run.state)}
    if not any(run.task for run in passes):
        covers.update(coverage(project, own))
    return sorted(covers)


def _warnings(
    project: Project, task: Task, verdict: Verdict, passed: Evidence | None
) -> Iterator[str]:
    """Any pass finishes a task, since any command may be its check. Say where that is thin."""
    check = project.settings.check.strip()
    if passed and not is_check(passed.command, check):
        if check:
            yield f"the project's check, `{one_line(check, 120)}`, has not passed on this code."
        elif not _is_test(project, passed):
            yield f"it rests on {label(passed)}, which is no test or build that satchel knows."
    if verdict.untried:
        yield f"not run again since it failed: {listed([label(run) for run in verdict.untried])}."
    checkpoint = last_checkpoint(project.journal, task.id)
    for blocker in checkpoint.blockers if checkpoint else ():
        yield f"its last checkpoint still has a blocker: {blocker}"


def _is_test(project: Project, run: Evidence) -> bool:
    """Tell whether the guard's tables know a run's command as a test or a build."""
    with suppress(ValueError, RecursionError):  # It is too big to read.
        return any(act.deed == "check" for act in script_acts(run.command, str(project.root)))
    return False


def _close(project: Project, task: Task) -> bool:
    """Try to mark a card as done. The outcome is recorded by now, so a failure is no error."""
    file = (project.root / task.path).resolve()
    with suppress(OSError, Unreadable):
        if edited := marked_done(read_as_saved(file, task.path)):
            write_atomically(file, edited)
            return True
    return False
