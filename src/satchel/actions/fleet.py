"""List the started tasks of every worktree, with those that need a person first."""

import os
from collections.abc import Sequence

from satchel.actions.bearing import bearing
from satchel.actions.start import find_claim
from satchel.govern.activity import refusals, remove_refusals
from satchel.govern.claims import claim_of, overlaps
from satchel.govern.work import GitStatus, live_claims, project_at, running_status, task_of
from satchel.graph.project import Project
from satchel.packet.gather import gather
from satchel.records.errors import SatchelError
from satchel.records.govern import Bearing, Claim, FleetRow
from satchel.records.packet import Request
from satchel.records.tasks import Task
from satchel.records.text import listed

Findings = tuple[Bearing, list[str]]  # A task's bearing, and its problems in words.


def fleet(project: Project) -> list[FleetRow]:
    """Return a row for each started task, the most urgent first."""
    claims = live_claims(project)
    by_worktree: dict[str, list[Claim]] = {}
    for claim in claims:
        by_worktree.setdefault(claim.root, []).append(claim)
    rows = []
    for neighbours in by_worktree.values():
        for claim, (state, problems) in zip(neighbours, _survey(project, neighbours), strict=True):
            rows.append(_row(project, claim, claims, state, problems))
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


def _row(
    project: Project, claim: Claim, claims: Sequence[Claim], state: Bearing, problems: list[str]
) -> FleetRow:
    shared = overlaps(claim, claims)
    refused = refusals(project.journal, claim.task)[::-1]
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


def _survey(project: Project, claims: Sequence[Claim]) -> list[Findings]:
    """Return the findings for each of the claims of one worktree, which is read only once."""
    try:
        if not os.path.isdir(claims[0].root):
            return [_failed(claim, _gone(claim)) for claim in claims]
        worktree = project_at(project, claims[0])
    except SatchelError as error:
        return [_failed(claim, error) for claim in claims]
    with running_status(worktree) as status:
        return [_findings(worktree, claim, status) for claim in claims]


def _findings(worktree: Project, claim: Claim, status: GitStatus) -> Findings:
    """Take a task's bearing, and list the conflicts in its packet."""
    try:
        task = task_of(worktree, claim)
        state = bearing(worktree, task, status)
        gathered = gather(worktree, task, Request(declared_only=True, shape="light"))
    except SatchelError as error:
        return _failed(claim, error)
    return state, list(gathered.conflicts)


def _failed(claim: Claim, error: SatchelError) -> Findings:
    """Let an error stand for a task's findings, so that one broken task hides no other."""
    unknown = Bearing(task=claim.task, title=claim.title, owner=claim.owner, phase=claim.phase)
    return unknown, [f"{error.problem.rstrip('.')}. {error.remedy}"]


def _gone(claim: Claim) -> SatchelError:
    return SatchelError("its worktree is gone", remedy=f"Run `satchel stop {claim.task}`.")
