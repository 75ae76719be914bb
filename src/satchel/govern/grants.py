"""Whether a right that a person gave lifts an objection."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from satchel.govern.guard import Objection
from satchel.records.govern import BoundaryVerdict, Claim, Grant


def is_granted(claim: Claim, objection: Objection, now: float) -> bool:
    """Tell whether a grant, or the lane, covers an act. `why_suspended` may still suspend it."""
    remote = objection.right == "remote"
    if (
        remote
        and claim.lane == "demo"
        and any(_matches(target, objection) for target in claim.remotes)
    ):
        return True
    must_name = remote and claim.lane == "production"
    return any(
        _covers(grant, objection, must_name=must_name)
        for grant in claim.grants
        if grant.kind == objection.right and now < grant.expires
    )


def why_suspended(objection: Objection, verdict: Callable[[], tuple[BoundaryVerdict, str]]) -> str:
    """Say why a grant does not count just now; empty if it does. A write grant always counts."""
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
    """Match the target, or the command's first words, as in `npm publish`."""
    if objection.right == "remote" and fnmatchcase(objection.target, pattern):
        return True
    return objection.target == pattern or f"{objection.what} ".startswith(f"{pattern} ")
