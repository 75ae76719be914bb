"""List the started tasks of every worktree, with those that need a person first."""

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
    """Return a row for each started task, the most urgent first."""
    claims = live_claims(project)
    rows = [_row(project, claim, claims) for claim in claims]
    return sorted(rows, key=_urgency)


def dismiss_refusals(project: Project, task: str) -> int:
    """Take a task's refusals off the list without granting anything, and count them."""
    return len(remove_refusals(project.journal, find_claim(project, task).task, lambda _: True))


def task_in_flight(project: Project, name: str) -> Task:
    """Return a started task, though its card may exist only in another worktree, or nowhere."""
    if claim := claim_of(project.journal, name):
        return task_of(project, claim)
    return project.board.get(name) or Task(name, name)


def fleet_json(rows: Sequence[FleetRow]) -> list[dict[str, Sequence[str]]]:
    """Return the rows as `fleet --json` prints them."""
    return [
        {
            "task": row.task,
            "title": row.bearing.title,
            "owner": row.bearing.owner,
            "phase": row.bearing.phase,
            "verdict": row.bearing.boundary_verdict,
            "reason": row.bearing.reason,
            "evidence": row.evidence,
            "pressure": row.bearing.pressure,
            "worktree": row.worktree,
            "overlaps": row.overlaps,
            "attention": row.attention,
        }
        for row in rows
    ]


def _urgency(row: FleetRow) -> tuple[list[bool], str]:
    """Sort overlaps first, then refusals, then failures, then whatever else needs a person."""
    needs = (row.overlaps, row.refusals, row.bearing.failing, row.attention)
    return [not need for need in needs], row.task


def _row(project: Project, claim: Claim, claims: Sequence[Claim]) -> FleetRow:
    shared = overlaps(claim, claims)
    refused = refusals(project.journal, claim.task)[::-1]
    state, problems = _bearing_and_problems(project, claim)
    attention = [f"overlaps {overlap}" for overlap in shared]
    attention += [f"refused: {refusal.why}" for refusal in refused]
    attention += [f"failing: {failure}" for failure in state.failing]
    attention += [*state.stale, *problems]
    if state.caveat:
        attention.append(state.caveat)
    if state.blockers:
        attention.append(f"blocked by {listed(state.blockers, joint='; ')}")
    if state.boundary_verdict != "safe" and not attention:
        attention.append(state.reason)
    return FleetRow(claim.task, claim.root, state, tuple(shared), tuple(refused), tuple(attention))


def _bearing_and_problems(project: Project, claim: Claim) -> tuple[Bearing, list[str]]:
    """Take a task's bearing in its own worktree, and list the conflicts in its packet.

    If that fails, the error takes their place, so that one broken task does not hide the others.
    """
    try:
        if not os.path.isdir(claim.root):
            raise SatchelError("its worktree is gone", remedy=f"Run `satchel stop {claim.task}`.")
        worktree = project_at(project, claim)
        task = task_of(worktree, claim)
        state = bearing(worktree, task)
        gathered = gather(worktree, task, Request(declared_only=True, shape="light"))
    except SatchelError as error:
        unknown = Bearing(task=claim.task, title=claim.title, owner=claim.owner, phase=claim.phase)
        return unknown, [f"{error.problem.rstrip('.')}. {error.remedy}"]
    return state, list(gathered.conflicts)
