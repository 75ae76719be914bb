"""Finish a task: check the evidence, record the outcome, and close the card.

`preview_done` shows what `done` would decide. Only satchel's own cards are edited. For any other
tracker, the result says how to close the task there.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from shlex import quote

from msgspec import Struct

from satchel.evidence.coverage import coverage, files_of_task
from satchel.evidence.ledger import Ledger, covered, describe_run
from satchel.evidence.outcome_paths import outcome_path
from satchel.evidence.outcomes import (
    OutcomeFile,
    files_committed,
    files_of_other_outcomes,
    format_outcome_file,
    hashes_of,
    read_outcome_file,
)
from satchel.evidence.project_check import is_check, runnable
from satchel.evidence.verdict import DoneVerdict, done_verdict
from satchel.evidence.worktree import work_tree
from satchel.govern.activity import activities, last_checkpoint, reported_failures
from satchel.govern.acts.programs import runs_known_check
from satchel.govern.claims import claim_of
from satchel.govern.work import (
    GitStatus,
    release,
    running_status,
    unclaimed_changes,
    without_merged,
    work_of,
)
from satchel.graph.project import Project
from satchel.records.errors import Failed, Unreadable
from satchel.records.evidence import EVERYTHING, Evidence
from satchel.records.govern import Activity, ReportedFailure
from satchel.records.tasks import Task
from satchel.records.text import listed, one_line
from satchel.sources.saved import read_as_saved
from satchel.sources.secrets import redact
from satchel.sources.trackers import how_to_close
from satchel.sources.trackers.satchel import marked_done
from satchel.store.folders import locked, write_atomically

LONGEST_COMMAND = 4000  # Characters in a remedy. A command that is cut short could not be run.


class DoneResult(Struct, frozen=True):
    outcome: str  # The file that was written.
    passed: Evidence | None  # The pass that the outcome names; None where a reason stood in.
    closed: bool  # Whether the card now says so.
    to_close: str  # What is left to do in another tracker.
    warnings: tuple[str, ...]  # What the evidence leaves open.


class DonePreview(Struct, frozen=True):
    """The evidence and the draft outcome that `done` would use."""

    passes: tuple[Evidence, ...]  # On the work tree as it is now.
    objection: str  # Why it would ask for a reason; empty if it would not.
    outcome: str  # A first draft, for a person to edit.


def preview_done(project: Project, task: Task) -> DonePreview:
    """Say whether a task could be finished now, and suggest its outcome. Nothing is changed."""
    with _status_for(project, task) as status:
        verdict = _verdict(project, task)
        outcome = _suggested_outcome(project, task, status)
    return DonePreview(verdict.passes, verdict.objection, outcome)


def _suggested_outcome(project: Project, task: Task, status: GitStatus) -> str:
    earlier = read_outcome_file(project, task)
    if earlier and earlier.text:
        return redact(earlier.text)
    changed = work_tree(project).without_trackers(_changed_for(project, task, status))
    return f"Changed {listed(sorted(set(changed)), 6)}." if changed else ""


def done(project: Project, task: Task, *, outcome: str = "", reason: str = "") -> DoneResult:
    """Write a task's outcome file, end its claim, and close its card if that is satchel's own.

    This raises Failed if the evidence does not allow it, unless a `reason` is given. Finishing a
    task again renews its outcome, and keeps the earlier summary if no `outcome` is given.
    """
    earlier = read_outcome_file(project, task) or OutcomeFile()
    if not earlier.replaceable:
        raise Failed(
            f"{outcome_path(task)} {earlier.fault}. It has not been changed.",
            remedy="Correct or remove it, or upgrade satchel.",
        )
    with _status_for(project, task) as status:
        verdict, reason = _verdict(project, task), reason.strip()
        if verdict.objection and not reason:
            remedy = _remedy(project, task, verdict)
            raise Failed(f"{task.id} is not done: {verdict.objection}", remedy=remedy)
        task_files = files_of_task(project, task, _changed_for(project, task, status))
    passed = _best_pass(project, verdict.passes)
    record = OutcomeFile(
        text=outcome.strip() or earlier.text,
        commit=project.tree.git.commit() or "",
        command=passed.command if passed else "",
        reason=reason,
        expires=min((run.expires for run in verdict.passes if run.expires), default=None),
        files=tuple(sorted({*task_files, *earlier.files})),
        hashes=hashes_of(project, _covers(project, verdict.passes, task_files)),
        dismissed=tuple(dict.fromkeys([*earlier.dismissed, *_dismissals(project, task)])),
    )
    closed = _write_and_close(project, task, record)
    release(project, task.id, status)
    return DoneResult(
        outcome=outcome_path(task),
        passed=passed,
        closed=closed,
        to_close="" if closed else how_to_close(task),
        warnings=tuple(_warnings(project, task, passed)),
    )


def _status_for(project: Project, task: Task) -> AbstractContextManager[GitStatus]:
    """Provide `git status`: begun at once for a started task, and otherwise only on demand."""
    if claim_of(project.journal, task.id):
        return running_status(project)
    return nullcontext(cache(project.tree.git.dirty))


def _write_and_close(project: Project, task: Task, record: OutcomeFile) -> bool:
    """Write the outcome file, and tell whether the task's card now says that it is done."""
    with locked(project.root):
        text = format_outcome_file(project, task, record)
        write_atomically(project.root / outcome_path(task), text)
        if task.status == "done":
            return True
        return task.tracker == "satchel" and _close(project, task)


def _verdict(project: Project, task: Task) -> DoneVerdict:
    return done_verdict(project, task.id, reported_failures(project.journal, task.id))


def _best_pass(project: Project, passes: Sequence[Evidence]) -> Evidence | None:
    """Pick the pass that the outcome names: the project's check, else a test, else the newest."""

    def preference(run: Evidence) -> tuple[bool, bool, int]:
        return is_check(run, project.settings.check), _is_test(project, run), run.number

    return max(passes, key=preference, default=None)


def _dismissals(project: Project, task: Task) -> list[str]:
    """List the failures that a person dismissed, each with the reason."""
    history: list[Evidence | Activity] = [
        *Ledger(project.journal).history(task.id),
        *activities(project.journal, "decision", task.id),
    ]
    return [f"`{run.command}`: {run.dismissed}" for run in history if run.dismissed]


def _remedy(project: Project, task: Task, verdict: DoneVerdict) -> str:
    """Give the commands that would lift an objection."""
    name, to_run = quote(task.id), verdict.to_run
    command, folder = _command_to_pass(project, to_run)
    from_here = os.path.relpath(project.root / folder, project.here)
    where = "" if from_here == "." else f"-C {quote(from_here)} "
    shown = one_line(command, LONGEST_COMMAND)
    remedy = f"Get a pass with `satchel {where}run --task {name} -- {shown}`, "
    if _accepts_wider_run(project, to_run):
        remedy += "or with the whole suite if that test is gone, "
    if to_run and (isinstance(to_run, ReportedFailure) or to_run.is_failure):
        remedy += f'have a person dismiss it (satchel dismiss {quote(to_run.ref)} --reason "..."), '
    return f'{remedy}or say why it needs none: satchel done {name} --reason "..."'


def _accepts_wider_run(project: Project, to_run: Evidence | ReportedFailure | None) -> bool:
    """Tell whether the remedy names only some tests, for which a run of all would also do."""
    if project.settings.check.strip() or not isinstance(to_run, ReportedFailure):
        return False
    from satchel.govern.check_calls import is_part_of_suite

    return any(map(is_part_of_suite, to_run.checks))


def _command_to_pass(
    project: Project, to_run: Evidence | ReportedFailure | None
) -> tuple[str, str]:
    """Return the command that has to pass, and the folder of the project that it starts in."""
    # The project's check is needed in any case, and its pass ends every failure.
    if check := runnable(project.settings.check):
        return redact(check), ""
    if isinstance(to_run, Evidence):
        return to_run.command, to_run.folder
    if to_run:
        return runnable(to_run.rerun), ""
    return "COMMAND", ""


def _changed_for(project: Project, task: Task, status: GitStatus) -> list[str]:
    """List the files that were changed for a task.

    A file that only a pull or a merge changed does not count, unless a commit of the task did.
    """
    work = work_of(project, task.id, status)
    if not work:
        return [*_uncommitted_for(project, task, status), *_committed(project, task)]
    claim = claim_of(project.journal, task.id)
    if not claim or claim.root != str(project.root):
        return list(work.changed)
    changed_here = without_merged(project, claim, work.changed)
    if merged := set(work.changed).difference(changed_here):
        changed_here += merged.intersection(_committed(project, task))
    return changed_here


def _uncommitted_for(project: Project, task: Task, status: GitStatus) -> set[str]:
    """Guess the uncommitted files of a task that was never started: those of no other task.

    One that was finished earlier has none. A card that has only just been closed in its tracker,
    and has no outcome yet, does not count as finished earlier.
    """
    dirty = status() or []
    if task.status == "done" and (task.path not in dirty or read_outcome_file(project, task)):
        return set()
    return set(unclaimed_changes(project, status)) - files_of_other_outcomes(project, task, dirty)


def _committed(project: Project, task: Task) -> list[str]:
    """List the files of the commits that name a task."""
    commits = project.history.commits_of(task)
    if not commits:
        return []
    # A repository's first commit adds every file, whichever task it names.
    first = (project.tree.git.run("rev-list", "--max-parents=0", "HEAD") or b"").decode().split()
    return files_committed(project, [commit for commit in commits if commit.id not in first])


def _covers(project: Project, passes: Sequence[Evidence], task_files: Sequence[str]) -> list[str]:
    """List the paths whose changes make an outcome stale: its passes' and the task's own.

    If the passes were not run for this task, or miss some of its files, what those files import is
    added too.
    """
    ledger = Ledger(project.journal)
    covers = sorted({path for run in passes for path in ledger.covers(run.state)})
    ran_for_task = any(run.task for run in passes)
    if not ran_for_task or len(covered(covers, task_files)) < len(task_files):
        covers = sorted({*covers, *coverage(project, task_files)})
    if EVERYTHING in covers:
        return [EVERYTHING, *task_files]
    return [*covers, *task_files]


def _warnings(project: Project, task: Task, passed: Evidence | None) -> Iterator[str]:
    """Warn of a pass that may not be a real check, and of blockers that were never cleared."""
    if passed and not is_check(passed, project.settings.check) and not _is_test(project, passed):
        yield f"it rests on {describe_run(passed)}, which is no test or build that satchel knows."
    if checkpoint := last_checkpoint(project.journal, task.id):
        for blocker in checkpoint.blockers:
            yield f"its last checkpoint still has a blocker: {blocker}"


def _is_test(project: Project, run: Evidence) -> bool:
    return runs_known_check(run.command, str(project.root))


def _close(project: Project, task: Task) -> bool:
    """Try to mark a card as done. The outcome is recorded by now, so a failure is no error."""
    file = (project.root / task.path).resolve()
    with suppress(OSError, Unreadable):
        if edited := marked_done(read_as_saved(file, task.path)):
            write_atomically(file, edited)
            return True
    return False
