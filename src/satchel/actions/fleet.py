"""Every task in flight, across worktrees, with those that need a person first."""

import os
from collections.abc import Sequence

from satchel.actions.bearing import bearing
from satchel.actions.start import find_claim
from satchel.govern.claims import claim_of, overlaps
from satchel.govern.trail import refusals, settle
from satchel.govern.work import live_claims, project_at, task_of
from satchel.graph.project import Project
from satchel.packet.gather import gather
from satchel.records.errors import SatchelError
from satchel.records.govern import Bearing, Claim, Flight
from satchel.records.packet import Request
from satchel.records.tasks import Task
from satchel.records.text import listed


def fleet(project: Project) -> list[Flight]:
    claims = live_claims(project)
    flights = [_flight(project, claim, claims) for claim in claims]
    return sorted(flights, key=_urgency)


def dismiss(project: Project, task: str) -> int:
    """Take a task's refusals off the list without granting anything, and count them."""
    return len(settle(project.journal, find_claim(project, task).task, lambda _: True))


def task_in_flight(project: Project, name: str) -> Task:
    """Return a started task, though its card may exist only in another worktree, or nowhere."""
    claim = claim_of(project.journal, name)
    return task_of(project, claim) if claim else project.board.get(name) or Task(name, name)


def fleet_json(flights: Sequence[Flight]) -> list[dict[str, Sequence[str]]]:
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
        for each in flights
    ]


def _urgency(flight: Flight) -> tuple[list[bool], str]:
    needs = (flight.overlaps, flight.refusals, flight.bearing.failing, flight.attention)
    return [not need for need in needs], flight.task


def _flight(project: Project, claim: Claim, claims: Sequence[Claim]) -> Flight:
    shared, refused = overlaps(claim, claims), refusals(project.journal, claim.task)[::-1]
    try:
        if not os.path.isdir(claim.root):
            raise SatchelError("its worktree is gone", remedy=f"Run `satchel stop {claim.task}`.")
        there = project_at(project, claim)
        task = task_of(there, claim)
        found = bearing(there, task)
        warnings = gather(there, task, Request(declared_only=True, shape="light")).warnings
        others = [each for each in warnings if each.lower().startswith("conflict")]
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
    if found.blockers:
        attention.append(f"blocked by {listed(found.blockers, joint='; ')}")
    if found.boundary_verdict != "safe" and not attention:
        attention.append(found.reason)
    return Flight(claim.task, claim.root, found, tuple(shared), tuple(refused), tuple(attention))
