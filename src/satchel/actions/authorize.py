"""Give one task one right, for a time. Only a person may."""

import os
from functools import partial

from msgspec.structs import replace

from satchel.actions.start import find_claim
from satchel.govern.activity import record_approval, remove_refusals
from satchel.govern.claims import claim_of, save_claim
from satchel.govern.grants import is_granted
from satchel.govern.guard import Objection
from satchel.govern.scopes import resolve_scope
from satchel.govern.work import project_at
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.govern import Claim, Grant, PathSet, Refusal, Right
from satchel.sources.secrets import redact

DEFAULT_DURATION = 3600.0  # Seconds, unless the person says otherwise.


def authorize(
    project: Project,
    kind: Right,
    target: str = "",
    *,
    task: str | None = None,
    lasts: float = DEFAULT_DURATION,
) -> Claim:
    """Grant a task one kind of act for `lasts` seconds, and return its updated claim.

    Without a `target` the grant covers any. A `lasts` of 0 takes the grant back. The refusals that
    the claim now covers are taken off the task's list.
    """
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
        verb = "authorize" if lasts else "revoke"
        command = redact(f"{verb} {kind} {target}".strip())
        record_approval(journal, claim.task, command, now)
        remove_refusals(journal, claim.task, partial(_is_lifted, claim, now))
    return claim


def _is_lifted(claim: Claim, now: float, refusal: Refusal) -> bool:
    return is_granted(claim, Objection(refusal.why, refusal.right, refusal.target), now)


def _regranted(claim: Claim, grant: Grant, *, revoke: bool) -> Claim:
    """Return a claim with its grant of the same kind and target replaced, or else revoked.

    Revoking with no target takes away every grant of that kind.
    """
    whole_kind = revoke and not grant.target

    def is_replaced(old: Grant) -> bool:
        return old.kind == grant.kind and (whole_kind or old.target == grant.target)

    grants = [old for old in claim.grants if not is_replaced(old)]
    if not revoke:
        grants.append(grant)
    return replace(claim, grants=tuple(grants))
