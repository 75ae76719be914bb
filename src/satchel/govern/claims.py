"""Claims: who holds which task, and where each may write. Light enough for a hook."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from satchel.records.govern import Claim
from satchel.records.text import listed
from satchel.store.cache import stamp
from satchel.store.journal import Journal


def folder_identity(root: Path | str) -> str:
    """Identify a folder by what a repository cannot know, so that a shipped file grants nothing."""
    try:
        return f"{root} {os.stat(root).st_ino}"
    except OSError:
        return ""


def all_claims(journal: Journal) -> list[Claim]:
    """Return the claims of every worktree; the one started or launched last comes last."""
    claims = [
        claim
        if claim.seal and claim.seal == folder_identity(claim.root)
        else replace(claim, lane="local", remotes=(), grants=())
        for claim in journal.values("claim/", Claim).values()
    ]
    return sorted(claims, key=lambda claim: claim.resumed)


def claim_of(journal: Journal, task: str) -> Claim | None:
    return claim_among(all_claims(journal), task)


def claim_among(claims: Sequence[Claim], task: str) -> Claim | None:
    return next((claim for claim in claims if claim.task == task), None)


def current_claim(claims: Sequence[Claim], root: Path) -> Claim | None:
    """Pick the claim that `SATCHEL_TASK` names, else the last one started in this worktree."""
    if named := os.environ.get("SATCHEL_TASK", "").casefold():
        return next((claim for claim in claims if claim.task.casefold() == named), None)
    return next((claim for claim in reversed(claims) if claim.root == str(root)), None)


def card_changed(claim: Claim) -> bool:
    """Tell, by one look at its file, whether a tracker may have closed the task."""
    return bool(claim.card) and not (claim.card_stamp and stamp(claim.card) == claim.card_stamp)


def save_claim(journal: Journal, claim: Claim) -> None:
    journal.put(f"claim/{claim.task}", claim)


def end_claim(journal: Journal, task: str) -> bool:
    """Release a task, with its grants, and tell whether it was held. Its trail stays."""
    if not claim_of(journal, task):
        return False
    with journal.transaction():
        for row in ("claim", "baseline", "refusals", "tests"):
            journal.put(f"{row}/{task}", None)
    return True


def rival_claims(claim: Claim, claims: Sequence[Claim]) -> list[Claim]:
    """Return the claims whose scopes other owners have set aside."""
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
    """Tell whether a change is the task's own: in its scope, or under a grant, expired or not."""
    grants = [grant for grant in claim.grants if grant.kind == "write"]
    return may_write(claim, claims, path) or any(
        grant.paths.matches(path) if grant.target else not holder_of(claim, claims, path)
        for grant in grants
    )


def overlaps(claim: Claim, claims: Sequence[Claim]) -> list[str]:
    """Say which other tasks may write where this one may, as `ENG-2: src/money.py`."""
    found = []
    for other in claims:
        if other.task == claim.task:
            continue
        pairs = ((claim.scope, other.scope), (other.scope, claim.scope))
        shared = [name for one, two in pairs for name in one.names if two.matches(name)]
        if shared:
            found.append(f"{other.task}: {listed(list(dict.fromkeys(shared)))}")
        elif other.owner == claim.owner or other.root != claim.root:
            continue
        elif not (claim.scope.names or other.scope.names):
            found.append(f"{other.task}: the whole worktree")
    return found


def describe_scope(claim: Claim, claims: Sequence[Claim]) -> str:
    if claim.scope.names:
        return listed(claim.scope.names, 8)
    taken = [name for other in rival_claims(claim, claims) for name in other.scope.names]
    return f"the whole worktree less {listed(taken, 8)}" if taken else "the whole worktree"
