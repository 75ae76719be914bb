"""Give one task one right, for a time. Only a person may."""

import os

from msgspec.structs import replace

from satchel.actions.start import find_claim
from satchel.govern.activity import remove_refusals
from satchel.govern.claims import claim_of, save_claim
from satchel.govern.grants import is_granted
from satchel.govern.guard import Objection
from satchel.govern.scopes import resolve_scope
from satchel.govern.work import project_at
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.govern import Activity, Claim, Grant, PathSet, Right
from satchel.sources.secrets import redact

LASTS = 3600.0


def authorize(
    project: Project,
    kind: Right,
    target: str = "",
    *,
    task: str | None = None,
    lasts: float = LASTS,
) -> Claim:
    """Grant a kind of act, on one target if given, for `lasts` seconds; 0 takes it back."""
    if os.environ.get("SATCHEL_AGENT"):
        raise Failed(
            "An agent cannot grant itself a right.",
            remedy="Run this in a terminal of your own, outside the agent.",
        )
    claim = find_claim(project, task)
    if kind == "remote" and claim.lane == "production" and lasts and not target:
        raise SatchelError(
            "In the production lane a grant must name its target.",
            remedy="Give it as the refusal does, such as `satchel authorize remote origin`.",
        )
    paths = PathSet()
    if target and kind != "remote":
        paths = resolve_scope(project_at(project, claim), [target], outside_too=True)
    journal, now = project.journal, project.now
    with journal.transaction():
        claim = claim_of(journal, claim.task) or find_claim(project, claim.task)
        claim = _regranted(claim, Grant(kind, target, now + lasts, paths), revoke=not lasts)
        save_claim(journal, claim)
        said = redact(f"{'authorize' if lasts else 'revoke'} {kind} {target}".strip())
        journal.append("decision", claim.task, Activity(now, "approval", said, result="ok"))
        remove_refusals(
            journal,
            claim.task,
            lambda asked: is_granted(claim, Objection(asked.why, asked.right, asked.target), now),
        )
    return claim


def _regranted(claim: Claim, grant: Grant, *, revoke: bool) -> Claim:
    """Replace the grant of the same kind and target. Revoking with no target takes them all."""
    whole_kind = revoke and not grant.target
    kept = [
        old
        for old in claim.grants
        if old.kind != grant.kind or not (whole_kind or old.target == grant.target)
    ]
    return replace(claim, grants=tuple(kept if revoke else [*kept, grant]))
