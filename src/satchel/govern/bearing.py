"""The bearing: where a task stands, from its last checkpoint and the work tree as it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger
from satchel.govern.claims import describe_scope, listed, may_write
from satchel.govern.trail import dated, last_checkpoint, last_handout, session_of
from satchel.govern.work import Changes, changes_of
from satchel.records.govern import Bearing, Claim, Dirty, Verdict
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


def take_bearing(
    project: Project, task: Task, claims: Sequence[Claim], dirty: Callable[[], list[str] | None]
) -> Bearing:
    """`dirty` waits for git's answer, so it is called after all that can be done without it."""
    journal = project.journal
    claim = next((each for each in claims if each.task == task.id), None)
    facts, failing, stale = _checks(project, task)
    changes = changes_of(project, task.id, dirty())
    status, strays = dirty_status(claim, claims, changes)
    checkpoint = last_checkpoint(journal, task.id)
    doubts = [f"{task.id} is not started"] * (not claim)
    if checkpoint and dated(checkpoint.time, project.now) == "unknown":
        doubts.append("the last checkpoint cannot be dated")
    blockers = [f"unfinished {name}" for name in project.board.waits_for(task)]
    blockers += checkpoint.blockers if checkpoint else ()
    verdict, reason = _verdict(blockers, failing, strays, status, doubts)
    session, handout = session_of(journal, task.id), last_handout(journal, task.id)
    next_step = checkpoint.next_step if checkpoint else ""
    if not next_step and (blockers or failing):
        next_step = f"Clear the blocker: {blockers[0]}" if blockers else f"Fix {failing[0]}"
    delivered = handout and os.path.isfile(handout.file)
    return Bearing(
        task=task.id,
        title=redact(task.title),
        owner=claim.owner if claim else "",
        phase=claim.phase if claim else checkpoint.phase if checkpoint else "unknown",
        lane=claim.lane if claim else "local",
        scope=describe_scope(claim, claims) if claim else "",
        next_safe_task=next_step or f"{task.id}: {redact(task.title)}",
        boundary_verdict=verdict,
        reason=reason,
        dirty_status=status,
        dirty=tuple(changes.dirty or ()),
        changed=tuple(changes.since_start),
        facts=tuple(facts),
        notes=checkpoint.facts if checkpoint else (),
        blockers=tuple(blockers),
        risks=checkpoint.risks if checkpoint else (),
        failing=tuple(failing),
        stale=tuple(stale),
        checkpoint=dated(checkpoint.time, project.now) if checkpoint else "",
        pressure=session.pressure if session else "unknown",
        packet=handout.file if handout and delivered else "",
    )


def dirty_status(
    claim: Claim | None, claims: Sequence[Claim], changes: Changes
) -> tuple[Dirty, list[str]]:
    """Say whose the uncommitted changes are, and list those that are not this task's."""
    if not changes.dirty:
        return "unknown" if changes.dirty is None else "clean", []
    strays = [
        path
        for path in changes.dirty
        if not claim or path in changes.earlier or not may_write(claim, claims, path)
    ]
    return "unowned" if strays else "owned", strays


def _checks(project: Project, task: Task) -> tuple[list[str], list[str], list[str]]:
    """Describe the task's checks: those that hold, those that fail and those gone stale."""
    facts, failing, stale = [], [], []
    for evidence in reversed(Ledger(project.journal).standing(task.id)):
        name = f"`{one_line(evidence.command, 120)}` ({evidence.ref})"
        if evidence.adverse:
            failing.append(name)
        elif evidence.result == "passed":
            found = freshness(project, evidence)
            if found.state == "fresh":
                facts.append(f"{name} passed")
            else:
                stale.append(f"{name} is {found}" if found.stale else f"{name}: {found}")
    return facts, failing, stale


def _verdict(
    blockers: list[str], failing: list[str], strays: list[str], status: Dirty, doubts: list[str]
) -> tuple[Verdict, str]:
    troubles = {"blocked by": blockers, "a failure of": failing, "unowned changes in": strays}
    if reasons := [f"{label} {listed(names, 2)}" for label, names in troubles.items() if names]:
        return "unsafe", "; ".join(reasons)
    if doubts := doubts + ["git cannot say what has changed"] * (status == "unknown"):
        return "unknown", "; ".join(doubts)
    return "safe", "no blocker, failure or unowned change"
