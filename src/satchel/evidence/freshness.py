"""Tell whether a recorded result still holds, by comparing the digests of files.

A packet asks only about the files that the result covers. `done` and the bearing are stricter, and
ask about the whole work tree.
"""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from satchel.evidence.worktree import work_tree
from satchel.records.evidence import EVERYTHING, Evidence, Freshness
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


def freshness(project: Project, evidence: Evidence) -> Freshness:
    """Return stale if a file that the evidence covers has changed or it has expired, else fresh."""
    changed = work_tree(project).changed_since(evidence.state)
    return freshness_after(project, evidence.state.commit, changed, evidence.expires)


def whole_tree_freshness(project: Project, evidence: Evidence) -> Freshness:
    """Judge evidence as `done` does, which calls it stale after a change to any file.

    If covered files have changed, only those are named.
    """
    of_covered = freshness(project, evidence)
    if of_covered.state != "fresh" or evidence.state.tree == work_tree(project).digest:
        return of_covered
    changed = work_tree(project).changed_since(evidence.state, [EVERYTHING])
    return freshness_after(project, evidence.state.commit, changed)


def freshness_after(
    project: Project, commit: str, changed: tuple[str, ...], expires: float | None = None
) -> Freshness:
    """Say how fresh a result is, given the covered files that have `changed` since its commit."""
    if changed:
        return Freshness("stale", commit, tuple(map(redact, changed)))
    if expires is not None and project.now >= expires:
        return Freshness("stale", commit, cause=f"its time limit passed at {iso_time(expires)}")
    return Freshness("fresh", commit)


def iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
