"""Whether the files that evidence covers are still as they were. It compares their hashes."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from satchel.evidence.worktree import work_tree
from satchel.records.evidence import EVERYTHING, Evidence, Freshness
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project


def freshness(project: Project, evidence: Evidence) -> Freshness:
    """Compare the files that evidence covers with this worktree's."""
    changed = work_tree(project).changed_since(evidence.state)
    return freshness_after(project, evidence.state.commit, changed, evidence.expires)


def whole_tree_freshness(project: Project, evidence: Evidence) -> Freshness:
    """Judge evidence as `done` does: by the files that it covers, and then by all the others."""
    found = freshness(project, evidence)
    if found.state != "fresh" or evidence.state.tree == work_tree(project).digest:
        return found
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
