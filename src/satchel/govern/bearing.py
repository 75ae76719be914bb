"""The bearing: where a task stands, from its last checkpoint and the work tree as it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.evidence.freshness import freshness
from satchel.evidence.ledger import Ledger
from satchel.govern.claims import claim_among, describe_scope, may_write
from satchel.govern.trail import dated, last_checkpoint, last_handout, session_of
from satchel.govern.work import Changes, changes_of
from satchel.records.evidence import Evidence
from satchel.records.govern import Bearing, Claim, Dirty, Verdict
from satchel.records.tasks import Task
from satchel.records.text import listed, one_line
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


def take_bearing(
    project: Project, task: Task, claims: Sequence[Claim], dirty: Callable[[], list[str] | None]
) -> Bearing:
    """`dirty` waits for git's answer, so it is called after all that can be done without it."""
    facts, stale = _passes(project, task)
    return replace(judge(project, task, claims, dirty), facts=tuple(facts), stale=tuple(stale))


def judge(
    project: Project, task: Task, claims: Sequence[Claim], dirty: Callable[[], list[str] | None]
) -> Bearing:
    """Take a bearing without its passed checks, which are dear and never move the verdict."""
    journal, claim = project.journal, claim_among(claims, task.id)
    failing = [_name(each) for each in reversed(Ledger(journal).standing(task.id)) if each.adverse]
    checkpoint = last_checkpoint(journal, task.id)
    waits = project.board.waits_for(task)
    blockers = [f"unfinished {name}" for name in waits]
    blockers += checkpoint.blockers if checkpoint else ()
    changes = changes_of(project, task.id, dirty())
    status, strays = dirty_status(claim, claims, changes)
    doubts = [] if claim else [f"{task.id} is not started"]
    if checkpoint and dated(checkpoint.time, project.now) == "unknown":
        doubts.append("the last checkpoint cannot be dated")
    if status == "unknown":
        doubts.append("git cannot say what has changed")
    verdict, reason = _verdict(blockers, failing, strays, doubts)
    session, handout = session_of(journal, task.id), last_handout(journal, task.id)
    next_step = checkpoint.next_step if checkpoint else ""
    next_step = next_step or _remedy(waits, blockers, failing)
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
        notes=checkpoint.facts if checkpoint else (),
        blockers=tuple(blockers),
        risks=checkpoint.risks if checkpoint else (),
        failing=tuple(failing),
        checkpoint=dated(checkpoint.time, project.now) if checkpoint else "",
        pressure=session.pressure if session else "unknown",
        packet=handout.file if handout and delivered else "",
    )


def _remedy(waits: Sequence[str], blockers: Sequence[str], failing: Sequence[str]) -> str:
    if waits:
        return f"Finish {waits[0]} first"
    if blockers:
        return f"Clear the blocker ({blockers[0]}), then run `satchel checkpoint --clear`"
    return f"Fix {failing[0]}" if failing else ""


def dirty_status(
    claim: Claim | None, claims: Sequence[Claim], changes: Changes
) -> tuple[Dirty, list[str]]:
    """Say whose the uncommitted changes are, and list those that are not this task's."""
    if not changes.dirty:
        return ("unknown" if changes.dirty is None else "clean"), []
    strays = [
        path
        for path in changes.dirty
        if not claim or path in changes.earlier or not may_write(claim, claims, path)
    ]
    return "unowned" if strays else "owned", strays


def _passes(project: Project, task: Task) -> tuple[list[str], list[str]]:
    """Describe the passed checks that hold, and the checks that have to be run again."""
    facts, stale = [], []
    for evidence in reversed(Ledger(project.journal).standing(task.id)):
        if evidence.result == "passed":
            name, found = _name(evidence), freshness(project, evidence)
            if found.state == "fresh":
                facts.append(f"{name} passed")
            else:
                stale.append(f"{name} is {found}" if found.stale else f"{name}: {found}")
        elif evidence.adverse and (edited := freshness(project, evidence).changed):
            stale.append(f"{_name(evidence)} failed before the edit to {listed(edited, 2)}")
    return facts, stale


def _name(evidence: Evidence) -> str:
    return f"`{one_line(evidence.command, 120)}` ({evidence.ref})"


def _verdict(
    blockers: list[str], failing: list[str], strays: list[str], doubts: list[str]
) -> tuple[Verdict, str]:
    troubles = {"blocked by": blockers, "a failure of": failing, "unowned changes in": strays}
    if reasons := [f"{label} {listed(names, 2)}" for label, names in troubles.items() if names]:
        return "unsafe", "; ".join(reasons)
    if doubts:
        return "unknown", "; ".join(doubts)
    return "safe", "no blocker, failure or unowned change"
