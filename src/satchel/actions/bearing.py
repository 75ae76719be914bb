"""Take a task's bearing, and write it out for an agent.

On a large project `git status` takes half the time. So it is started first, and the project is read
while it runs. For a hook, even the modules that read a project are imported only then.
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


def bearing(project: Project, task: Task | None = None, status: GitStatus | None = None) -> Bearing:
    """Take the bearing of a task, by default the started one. Damaged state reads `unknown`.

    `status` is the project's `git status`, if the caller has begun one.
    """
    from satchel.govern.bearing import lists_files
    from satchel.govern.work import running_status

    if status:
        return _bearing(project, task, status, passes=True)
    name = task.id if task else ""
    with running_status(project, lists_files=lists_files(project, name)) as status:
        return _bearing(project, task, status, passes=True)


def bearing_at(root: Path) -> Bearing:
    """Take the started task's bearing for a hook, where even the settings may be unreadable."""
    return _bearing_in(root, Git(root).begin_dirty(), passes=True)


def verdict_at(root: Path, *, with_changes: bool) -> tuple[BoundaryVerdict, str]:
    """Return the started task's verdict and its reason, more quickly than a whole bearing.

    Without `with_changes`, `git status` is not run. The work tree is then taken as clean, as long
    as git can read its index.
    """
    git = Git(root)

    def nothing_changed() -> list[str] | None:
        return git.names("ls-files", "--", ".git")  # This reads the index, and lists no file.

    status = git.begin_dirty() if with_changes else nothing_changed
    state = _bearing_in(root, status, passes=False)
    return state.boundary_verdict, state.reason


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
    """Tell whether a task has a claim. If the journal cannot be read, it has none."""
    from satchel.govern.claims import claim_of

    try:
        return claim_of(project.journal, task.id) is not None
    except SatchelError:
        return False


def bearing_text(state: Bearing) -> str:
    """Write a bearing as the few lines that an agent is given. An empty row is left out."""
    from shlex import quote

    uncommitted = set(state.dirty)
    committed = [path for path in state.changed if path not in uncommitted]
    packet = f"run `satchel pack {quote(state.task)}`" if state.task else NO_PACKET
    scope = f"{state.scope} (owner {state.owner}, lane {state.lane})" if state.owner else ""
    rows = {
        "satchel bearing": f"{state.task} {state.title}" if state.task else "no task",
        "phase": state.phase,
        "next_safe_task": state.next_safe_task,
        "boundary_verdict": f"{state.boundary_verdict} ({state.reason})",
        "dirty_status": _dirty_text(state),
        "write scope": scope,
        "committed so far": listed(committed, 5),
        "confirmed": _first(state.facts, 3),
        "not confirmed": state.caveat,
        "noted, not checked": _first(state.notes[::-1], 5),
        "failing": _first(state.failing, 3),
        "to run again": _first(state.stale, 3),
        "blockers": _first(state.blockers, 5),
        "risks": _first(state.risks, 5),
        "last checkpoint": state.checkpoint,
        "pressure": state.pressure if state.task else "",
        "packet": state.packet or packet,
    }
    lines = (
        f"{name}: {one_line(redact(value), LONGEST_ROW)}" for name, value in rows.items() if value
    )
    return "\n".join(lines)


def _dirty_text(state: Bearing) -> str:
    if not state.dirty:
        return state.dirty_status
    files = listed(state.dirty, 5)
    if state.task and state.dirty_status == "unowned" and len(state.dirty) > 1:
        files = f"among {files}"  # Some of them may be the task's own.
    return f"{state.dirty_status} ({files})"


def _first(notes: Sequence[str], most: int) -> str:
    """Join the first notes, each cut to its share of a row, so that the count of the rest fits."""
    shown = max(1, min(most, len(notes)))
    share = (LONGEST_ROW - len(" and 999,999 more")) // shown - len("; ")
    return listed([one_line(redact(note), share) for note in notes], most, joint="; ")
