"""Work out the bearing: where a task stands, and whether it is safe to go on.

It joins the task's claim, its last checkpoint, its evidence and the work tree as it is now. The
verdict is `unsafe` with a blocker, a failure or changes that are not the task's own. Otherwise it
is `unknown` if any of that cannot be told, and `safe` if it all can.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.evidence.freshness import freshness, whole_tree_freshness
from satchel.evidence.ledger import Ledger, describe_run
from satchel.evidence.project_check import is_check
from satchel.evidence.verdict import current_failures, current_passes, runs_for
from satchel.govern.activity import (
    format_time,
    last_checkpoint,
    last_handout,
    reported_failures,
    session_of,
)
from satchel.govern.claims import all_claims, claim_among, current_claim, describe_scope, owns
from satchel.govern.work import (
    GitStatus,
    TreeChanges,
    changes_of,
    live_claims,
    project_at,
    started_task,
    tasks_that_changed,
)
from satchel.records.errors import SatchelError
from satchel.records.evidence import Evidence
from satchel.records.govern import (
    Bearing,
    BoundaryVerdict,
    Claim,
    DirtyStatus,
    ReportedFailure,
)
from satchel.records.tasks import Task
from satchel.records.text import listed
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


def lists_files(project: Project, task: str = "") -> bool:
    """Predict whether the bearing of a task, by default the started one, will list every file.

    It lists them only if there is evidence to judge. `running_status` can then share one search
    for untracked files with it, so a wrong prediction only costs time.
    """
    with suppress(SatchelError):
        if not task and (claim := current_claim(all_claims(project.journal), project.root)):
            task = claim.task
        return bool(task and runs_for(project, task))
    return False


def take_bearing(
    project: Project, task: Task | None, status: GitStatus, *, passes: bool
) -> Bearing:
    """Take the bearing of a task, by default the started one, in the worktree that holds it.

    Without `passes` it does not compare evidence with the files, which is slow. It then leaves out
    the checks that passed, and any failure that only a revert has brought back.
    """
    claims = live_claims(project)
    if task and (claim := claim_among(claims, task.id)):
        there = project_at(project, claim)
        if there is not project:
            project, status = there, there.tree.git.begin_dirty()
    task = task or started_task(project)
    if not task:
        return _with_no_task(project, claims, status)
    runs = runs_for(project, task.id) if passes else []
    failing = [describe_run(failure) for failure in reversed(failures_of(project, task.id, runs))]
    if not passes:
        return _of_task(project, task, claims, status, failing)
    passed = current_passes(project, runs)[::-1]
    stale = _to_run_again(project, task, passed)
    return replace(
        _of_task(project, task, claims, status, failing),
        facts=tuple(f"{describe_run(run)} passed" for run in passed),
        caveat=_caveat(project, passed),
        stale=tuple(stale),
    )


def failures_of(
    project: Project, task: str, runs: list[Evidence]
) -> list[Evidence | ReportedFailure]:
    """Return all the failures that count against a task: the reported ones, then the recorded."""
    return [*reported_failures(project.journal, task), *current_failures(project, task, runs)]


def _of_task(
    project: Project, task: Task, claims: Sequence[Claim], status: GitStatus, failing: list[str]
) -> Bearing:
    """Take a task's bearing, all but the checks that passed. `failing` is newest first."""
    recorded = _from_journal(project, task, claims)
    waits = project.board.waits_for(task)
    blockers = [*(f"unfinished {name}" for name in waits), *recorded.blockers]
    next_step = recorded.next_safe_task or _step_to_unblock(waits, blockers, failing)

    claim = claim_among(claims, task.id)
    changes = changes_of(project, task.id, status)
    dirty, unowned = _dirty_status(claim, claims, changes)
    unknowns = _unknowns(task, claim, recorded.checkpoint, dirty)
    verdict, reason = _verdict(blockers, failing, unowned, unknowns)
    return replace(
        recorded,
        next_safe_task=next_step or f"{task.id}: {recorded.title}",
        boundary_verdict=verdict,
        reason=reason,
        dirty_status=dirty,
        dirty=tuple(changes.dirty or ()),
        changed=tuple(changes.since_start),
        blockers=tuple(blockers),
        failing=tuple(failing),
    )


def _from_journal(project: Project, task: Task, claims: Sequence[Claim]) -> Bearing:
    """Fill in the part of a bearing that is on record: checkpoint, claim, session and packet."""
    journal = project.journal
    bearing = Bearing(task=task.id, title=redact(task.title), next_safe_task="")
    if checkpoint := last_checkpoint(journal, task.id):
        bearing = replace(
            bearing,
            phase=checkpoint.phase,
            next_safe_task=checkpoint.next_step,
            notes=checkpoint.facts,
            blockers=checkpoint.blockers,
            risks=checkpoint.risks,
            checkpoint=format_time(checkpoint.time, project.now),
        )
    if claim := claim_among(claims, task.id):
        scope = describe_scope(claim, claims)
        bearing = replace(
            bearing, owner=claim.owner, phase=claim.phase, lane=claim.lane, scope=scope
        )
    if session := session_of(journal, task.id):
        bearing = replace(bearing, pressure=session.pressure)
    handout = last_handout(journal, task.id)
    if handout and os.path.isfile(handout.file):
        bearing = replace(bearing, packet=handout.file)
    return bearing


def _unknowns(
    task: Task, claim: Claim | None, checkpoint_time: str, dirty: DirtyStatus
) -> list[str]:
    """List the missing facts that keep a verdict from being "safe"."""
    unknowns = []
    if not claim:
        unknowns.append(f"{task.id} is not started")
    if checkpoint_time == "unknown":
        unknowns.append("the last checkpoint cannot be dated")
    if dirty == "unknown":
        unknowns.append("git cannot say what has changed")
    return unknowns


def _with_no_task(project: Project, claims: Sequence[Claim], status: GitStatus) -> Bearing:
    """Take the bearing of a worktree in which no task is started.

    The next step is to deal with any changes that an earlier task left, or else the first ready
    task. One that has an outcome is passed over: it only waits to be closed in its tracker.
    """
    from satchel.evidence.outcomes import read_outcome_file

    changes = changes_of(project, "", status)
    dirty, unowned = _dirty_status(None, claims, changes)
    ready = (
        task
        for task in project.board.tasks
        if project.board.ready(task) and not read_outcome_file(project, task)
    )
    if left := tasks_that_changed(project, unowned):
        next_step = f"Commit or set aside the changes left by {listed(left)}"
    elif task := next(ready, None):
        next_step = f"{task.id}: {redact(task.title)}"
    else:
        next_step = "unknown"
    return Bearing(
        next_safe_task=next_step,
        boundary_verdict="unsafe" if unowned else "unknown",
        reason="no task is started" + (", so no one owns the changes" if unowned else ""),
        dirty_status=dirty,
        dirty=tuple(unowned),
    )


def _step_to_unblock(waits: Sequence[str], blockers: Sequence[str], failing: Sequence[str]) -> str:
    """Name the step that would remove the first obstacle; empty if there is none."""
    if waits:
        return f"Finish {waits[0]} first"
    if blockers:
        drop = "--resolved TEXT" if len(blockers) > 1 else "--clear"
        return f"Clear the blocker ({blockers[0]}), then run `satchel checkpoint {drop}`"
    return f"Fix {failing[0]}" if failing else ""


def _dirty_status(
    claim: Claim | None, claims: Sequence[Claim], changes: TreeChanges
) -> tuple[DirtyStatus, list[str]]:
    """Say whose the uncommitted changes are, and list those that are not this task's."""
    if changes.dirty is None:
        return "unknown", []
    if not changes.dirty:
        return "clean", []
    unowned = [
        path
        for path in changes.dirty
        if not claim or path in changes.earlier or not owns(claim, claims, path)
    ]
    return "unowned" if unowned else "owned", unowned


def _to_run_again(project: Project, task: Task, passed: Sequence[Evidence]) -> list[str]:
    """Describe the task's checks whose files have changed since they ran, newest first."""
    still_passing = {run.check for run in passed}
    lines = []
    for run in reversed(Ledger(project.journal).standing(task.id)):
        if run.result == "passed" and run.check not in still_passing:
            state = whole_tree_freshness(project, run)
            if state.stale:
                lines.append(f"{describe_run(run)} is {state}")
        elif run.is_failure and (edited := freshness(project, run).changed):
            lines.append(f"{describe_run(run)} failed before the edit to {listed(edited, 2)}")
    return lines


def _caveat(project: Project, passed: Sequence[Evidence]) -> str:
    """Say why the current passes are too weak to count; empty if they count, or there are none.

    `done` refuses in the first case below, and warns in the second.
    """
    check = project.settings.check.strip()
    if not passed or any(is_check(run, check) for run in passed):
        return ""
    if check:
        return "the project's check has not passed"
    from satchel.govern.acts.programs import runs_known_check

    if any(runs_known_check(run.command, str(project.root)) for run in passed):
        return ""
    return "what passed is no known test"


def _verdict(
    blockers: list[str], failing: list[str], unowned: list[str], unknowns: list[str]
) -> tuple[BoundaryVerdict, str]:
    problems = {"blocked by": blockers, "a failure of": failing, "unowned changes in": unowned}
    reasons = [f"{words} {listed(names, 2)}" for words, names in problems.items() if names]
    if reasons:
        return "unsafe", "; ".join(reasons)
    if unknowns:
        return "unknown", "; ".join(unknowns)
    return "safe", "no blocker, failure or unowned change"
