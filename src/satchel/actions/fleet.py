"""Every task in flight, across worktrees, with those that need a person first."""

import os
from collections.abc import Sequence

from satchel.actions.bearing import bearing
from satchel.actions.start import find_claim
from satchel.govern.activity import refusals, remove_refusals
from satchel.govern.claims import claim_of, overlaps
from satchel.govern.work import live_claims, project_at, task_of
from satchel.graph.project import Project
from satchel.packet.gather import gather
from satchel.records.errors import SatchelError
from satchel.records.govern import Bearing, Claim, FleetRow
from satchel.records.packet import Request
from satchel.records.tasks import Task
from satchel.records.text import listed


def fleet(project: Project) -> list[FleetRow]:
    claims = live_claims(project)
    rows = [_row(project, claim, claims) for claim in claims]
    return sorted(rows, key=_urgency)


def dismiss_refusals(project: Project, task: str) -> int:
    """Take a task's refusals off the list without granting anything, and count them."""
    return len(remove_refusals(project.journal, find_claim(project, task).task, lambda _: True))


def task_in_flight(project: Project, name: str) -> Task:
    """Return a started task, though its card may exist only in another worktree, or nowhere."""
    claim = claim_of(project.journal, name)
    return task_of(project, claim) if claim else project.board.get(name) or Task(name, name)


def fleet_json(rows: Sequence[FleetRow]) -> list[dict[str, Sequence[str]]]:
    return [
        {
            "task": each.task,
            "title": each.bearing.title,
            "owner": each.bearing.owner,
            "phase": each.bearing.phase,
            "verdict": each.bearing.boundary_verdict,
            "reason": each.bearing.reason,
            "evidence": each.evidence,
            "pressure": each.bearing.pressure,
            "worktree": each.worktree,
            "overlaps": each.overlaps,
            "attention": each.attention,
        }
        for each in rows
    ]


def _urgency(row: FleetRow) -> tuple[list[bool], str]:
    """Sort overlaps first, then refusals, then failures, then whatever else needs a person."""
    needs = (row.overlaps, row.refusals, row.bearing.failing, row.attention)
    return [not need for need in needs], row.task


def _row(project: Project, claim: Claim, claims: Sequence[Claim]) -> FleetRow:
    shared, refused = overlaps(claim, claims), refusals(project.journal, claim.task)[::-1]
    try:
        if not os.path.isdir(claim.root):
            raise SatchelError("its worktree is gone", remedy=f"Run `satchel stop {claim.task}`.")
        there = project_at(project, claim)
        task = task_of(there, claim)
        found = bearing(there, task)
        others = list(gather(there, task, Request(declared_only=True, shape="light")).conflicts)
    except SatchelError as error:
        found = Bearing(task=claim.task, title=claim.title, owner=claim.owner, phase=claim.phase)
        others = [f"{error.problem.rstrip('.')}. {error.remedy}"]
    attention = [
        *(f"overlaps {each}" for each in shared),
        *(f"refused: {each.why}" for each in refused),
        *(f"failing: {each}" for each in found.failing),
        *found.stale,
        *others,
    ]
    if found.caveat:
        attention.append(found.caveat)
    if found.blockers:
        attention.append(f"blocked by {listed(found.blockers, joint='; ')}")
    if found.boundary_verdict != "safe" and not attention:
        attention.append(found.reason)
    return FleetRow(claim.task, claim.root, found, tuple(shared), tuple(refused), tuple(attention))
