"""Decide whether a right that a person gave lifts one of the guard's objections.

An act must be covered by a grant or by the claim's lane (`is_granted`), and the task must be in a
state in which grants count (`why_suspended`).
"""

from collections.abc import Callable
from fnmatch import fnmatchcase

from satchel.govern.guard import Objection
from satchel.records.govern import BoundaryVerdict, Claim, Grant


def is_granted(claim: Claim, objection: Objection, now: float) -> bool:
    """Tell whether an unexpired grant, or the claim's lane, covers an act.

    In the demo lane, the catalog's remote targets need no grant. In the production lane, a remote
    grant must name its target exactly.
    """
    is_remote = objection.right == "remote"
    is_demo = is_remote and claim.lane == "demo"
    if is_demo and any(_matches(target, objection) for target in claim.remotes):
        return True
    must_name = is_remote and claim.lane == "production"
    return any(
        _covers(grant, objection, must_name=must_name)
        for grant in claim.grants
        if grant.kind == objection.right and now < grant.expires
    )


def why_suspended(objection: Objection, verdict: Callable[[], tuple[BoundaryVerdict, str]]) -> str:
    """Say why a grant does not count just now; empty if it does.

    A write grant always counts. The others do not while the verdict is `unknown`, nor a remote one
    while it is `unsafe`. `verdict` is slow, so it is called only when it matters.
    """
    if objection.right == "write":
        return ""
    value, reason = verdict()
    if value == "unknown" or (value == "unsafe" and objection.right == "remote"):
        return f"It is granted, but not while the boundary verdict is {value}: {reason}."
    return ""


def _covers(grant: Grant, objection: Objection, *, must_name: bool) -> bool:
    """Tell whether a grant's target takes in an objection's. `must_name` allows no wildcard."""
    if must_name:
        return grant.target == objection.target
    paths = (objection.target, f"{objection.target}/")
    return (
        not grant.target
        or _matches(grant.target, objection)
        or any(map(grant.paths.matches, paths))
    )


def _matches(pattern: str, objection: Objection) -> bool:
    """Tell whether a pattern names an act's target, or starts its command as `npm publish` may."""
    if objection.right == "remote" and fnmatchcase(objection.target, pattern):
        return True
    return objection.target == pattern or f"{objection.what} ".startswith(f"{pattern} ")
