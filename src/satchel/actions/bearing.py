"""Say where an agent stands.

On a large project `git status` takes half the time. So it is started first, and all that reads a
project is imported while it runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.records.errors import SatchelError
from satchel.records.govern import Bearing, BoundaryVerdict
from satchel.records.text import listed, one_line
from satchel.sources.git import Git
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.govern.work import GitStatus
    from satchel.graph.project import Project
    from satchel.records.tasks import Task

LONGEST_ROW = 500  # Characters.
NO_PACKET = "none, so do as the user asks; `satchel tasks` lists the open tasks"


def bearing(project: Project, task: Task | None = None) -> Bearing:
    """Take the bearing of a task, by default the started one. Damaged state reads `unknown`."""
    return _bearing(project, task, project.tree.git.begin_dirty(), passes=True)


def bearing_at(root: Path) -> Bearing:
    """Take the started task's bearing for a hook, where even the settings may be unreadable."""
    return _bearing_in(root, Git(root).begin_dirty(), passes=True)


def verdict_at(root: Path, *, with_changes: bool) -> tuple[BoundaryVerdict, str]:
    """Return the started task's verdict and its reason, more quickly than a whole bearing.

    Unless `with_changes`, git only has to answer at all, and the work tree is taken as clean.
    """
    git = Git(root)
    if with_changes:
        found = _bearing_in(root, git.begin_dirty(), passes=False)
    else:
        # This reads the index, and lists no file.
        found = _bearing_in(root, lambda: git.names("ls-files", "--", ".git"), passes=False)
    return found.boundary_verdict, found.reason


def _bearing_in(root: Path, status: GitStatus, *, passes: bool) -> Bearing:
    from satchel.graph.project import Project

    try:
        return _bearing(Project(root), None, status, passes=passes)
    except SatchelError as error:
        return Bearing(reason=error.problem.rstrip("."))


def _bearing(project: Project, task: Task | None, status: GitStatus, *, passes: bool) -> Bearing:
    from satchel.govern.bearing import take_bearing

    try:
        return take_bearing(project, task, status, passes=passes)
    except SatchelError as error:
        return Bearing(task=task.id if task else None, reason=error.problem.rstrip("."))
    finally:
        with suppress(SatchelError):
            status()  # Git is waited for even where its answer was not needed.


def is_started(project: Project, task: Task) -> bool:
    from satchel.govern.claims import claim_of

    try:
        return claim_of(project.journal, task.id) is not None
    except SatchelError:
        return False


def bearing_text(found: Bearing) -> str:
    """Write a bearing as the few lines that an agent is given."""
    from shlex import quote

    uncommitted = set(found.dirty)
    packet = f"run `satchel pack {quote(found.task)}`" if found.task else NO_PACKET
    rows = {
        "satchel bearing": f"{found.task} {found.title}" if found.task else "no task",
        "phase": found.phase,
        "next_safe_task": found.next_safe_task,
        "boundary_verdict": f"{found.boundary_verdict} ({found.reason})",
        "dirty_status": _dirty_text(found),
        "write scope": found.owner and f"{found.scope} (owner {found.owner}, lane {found.lane})",
        "committed so far": listed([path for path in found.changed if path not in uncommitted], 5),
        "confirmed": _first(found.facts, 3),
        "not confirmed": found.caveat,
        "noted, not checked": _first(found.notes[::-1], 5),
        "failing": _first(found.failing, 3),
        "to run again": _first(found.stale, 3),
        "blockers": _first(found.blockers, 5),
        "risks": _first(found.risks, 5),
        "last checkpoint": found.checkpoint,
        "pressure": found.task and found.pressure,
        "packet": found.packet or packet,
    }
    lines = (
        f"{name}: {one_line(redact(value), LONGEST_ROW)}" for name, value in rows.items() if value
    )
    return "\n".join(lines)


def _dirty_text(found: Bearing) -> str:
    if not found.dirty:
        return found.dirty_status
    files = listed(found.dirty, 5)
    if found.task and found.dirty_status == "unowned" and len(found.dirty) > 1:
        files = f"among {files}"  # Some of them may be the task's own.
    return f"{found.dirty_status} ({files})"


def _first(notes: Sequence[str], most: int) -> str:
    """Join the first notes, each cut to its share of a row, so that the count of the rest fits."""
    shown = max(1, min(most, len(notes)))
    share = (LONGEST_ROW - len(" and 999,999 more")) // shown - len("; ")
    return listed([one_line(redact(note), share) for note in notes], most, joint="; ")
