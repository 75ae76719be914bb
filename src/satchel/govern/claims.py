"""Claims: who holds which task, and where each may write.

A claim with a scope may write only inside it. One without may write anywhere in its worktree except
in the scopes of other owners. This module reads only the journal, so that hooks can use it.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from satchel.records.govern import Claim
from satchel.records.text import listed
from satchel.store.cache import UNSETTLED, stamp
from satchel.store.journal import Journal


def folder_identity(root: Path | str) -> str:
    """Return a folder's path and inode, which only this machine can know.

    Claims and cached policy are stored with it, so a copy that came with a repository is not
    trusted.
    """
    try:
        return f"{root} {os.stat(root).st_ino}"
    except OSError:
        return ""


def all_claims(journal: Journal) -> list[Claim]:
    """Return the claims of every worktree; the one started or launched last comes last."""
    claims = map(_verified, journal.values("claim/", Claim).values())
    return sorted(claims, key=lambda claim: claim.resumed)


def _verified(claim: Claim) -> Claim:
    """Take the rights away from a claim that was made in another folder, or on another machine."""
    if claim.seal and claim.seal == folder_identity(claim.root):
        return claim
    return replace(claim, lane="local", remotes=(), grants=())


def claim_of(journal: Journal, task: str) -> Claim | None:
    return claim_among(all_claims(journal), task)


def claim_among(claims: Sequence[Claim], task: str) -> Claim | None:
    return next((claim for claim in claims if claim.task == task), None)


def claim_named(claims: Sequence[Claim], typed: str) -> Claim | None:
    """Return the claim on the task with this id, in any letter case."""
    return next((claim for claim in claims if claim.task.casefold() == typed.casefold()), None)


def current_claim(claims: Sequence[Claim], root: Path) -> Claim | None:
    """Return the claim that `SATCHEL_TASK` names or, if that is unset, this worktree's latest."""
    if named := os.environ.get("SATCHEL_TASK"):
        return claim_named(claims, named)
    return next((claim for claim in reversed(claims) if claim.root == str(root)), None)


def card_changed(claim: Claim) -> bool:
    """Tell whether a task's file has changed, in which case its tracker may have closed it."""
    if not claim.card:
        return False
    return claim.card_stamp == UNSETTLED or stamp(claim.card) != claim.card_stamp


def save_claim(journal: Journal, claim: Claim) -> None:
    journal.put(f"claim/{claim.task}", claim)


def end_claim(journal: Journal, task: str) -> bool:
    """Release a task and its grants, and tell whether it was held. Its activity is kept."""
    if not claim_of(journal, task):
        return False
    with journal.transaction():
        for row in ("claim", "baseline", "refusals", "tests"):
            journal.put(f"{row}/{task}", None)
    return True


def rival_claims(claim: Claim, claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims of other owners that have a write scope."""
    return [other for other in claims if other.owner != claim.owner and other.scope.names]


def holder_of(claim: Claim, claims: Sequence[Claim], path: str) -> Claim | None:
    """Return the other owner's claim whose scope has a path, if there is one."""
    return next((other for other in rival_claims(claim, claims) if other.scope.matches(path)), None)


def may_write(claim: Claim, claims: Sequence[Claim], path: str) -> bool:
    """Tell whether a path of the project lies in a claim's write scope."""
    if claim.scope.names:
        return claim.scope.matches(path)
    return not holder_of(claim, claims, path)


def owns(claim: Claim, claims: Sequence[Claim], path: str) -> bool:
    """Tell whether a change to a path is the task's own: in its scope, or under a write grant.

    A grant counts here even after it has expired, since the change may have been made before that.
    """
    if may_write(claim, claims, path):
        return True
    grants = [grant for grant in claim.grants if grant.kind == "write"]
    if any(grant.target and grant.paths.matches(path) for grant in grants):
        return True
    return any(not grant.target for grant in grants) and not holder_of(claim, claims, path)


def overlaps(claim: Claim, claims: Sequence[Claim]) -> list[str]:
    """Say which other tasks may write where this one may, as `ENG-2: src/money.py`."""
    lines = []
    for other in claims:
        if other.task != claim.task and (shared := _shared(claim, other)):
            lines.append(f"{other.task}: {shared}")
    return lines


def _shared(claim: Claim, other: Claim) -> str:
    """Describe what both of two claims may write; empty if there is nothing."""
    names = [
        *filter(other.scope.matches, claim.scope.names),
        *filter(claim.scope.matches, other.scope.names),
    ]
    if names:
        return listed(list(dict.fromkeys(names)))
    has_scope = claim.scope.names or other.scope.names
    if other.owner != claim.owner and other.root == claim.root and not has_scope:
        return "the whole worktree"
    return ""


def describe_scope(claim: Claim, claims: Sequence[Claim]) -> str:
    """Say where a claim may write, as in "the whole worktree less src/export.py"."""
    if claim.scope.names:
        return listed(claim.scope.names, 8)
    taken = [name for other in rival_claims(claim, claims) for name in other.scope.names]
    return f"the whole worktree less {listed(taken, 8)}" if taken else "the whole worktree"
