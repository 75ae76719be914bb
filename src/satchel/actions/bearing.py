"""Say where an agent stands."""

from collections.abc import Sequence
from pathlib import Path
from threading import Thread

from satchel.graph.project import Project
from satchel.records.errors import SatchelError
from satchel.records.govern import Bearing
from satchel.records.tasks import Task
from satchel.records.text import listed, one_line
from satchel.sources.secrets import redact

NO_PACKET = "none, so do as the user asks; `satchel tasks` lists the open tasks"


def bearing(project: Project, task: Task | None = None, *, passes: bool = True) -> Bearing:
    """Take the bearing of a task, by default the started one. Damaged state reads `unknown`.

    Without `passes` it is quicker, and says nothing of the checks that passed.
    """
    # On a large project git takes half the time, so it runs while the rest is imported and read.
    answers: list[list[str] | None] = []
    asking = Thread(target=lambda: answers.append(project.tree.git.dirty()))
    asking.start()

    def dirty() -> list[str] | None:
        asking.join()
        return answers[0] if answers else None

    try:
        from satchel.govern.bearing import dirty_status, judge, take_bearing
        from satchel.govern.claims import claim_among
        from satchel.govern.work import changes_of, live_claims, project_at, started_task

        claims = live_claims(project)
        held = claim_among(claims, task.id) if task else None
        if held and (there := project_at(project, held)) is not project:
            return bearing(there, task, passes=passes)
        task = task or started_task(project)
        if task:
            return (take_bearing if passes else judge)(project, task, claims, dirty)
        changes = changes_of(project, "", dirty())
        next_step = _next_with_no_task(project, changes.dirty or ())
    except SatchelError as error:
        return Bearing(task=task.id if task else None, reason=error.problem.rstrip("."))
    status, strays = dirty_status(None, claims, changes)
    return Bearing(
        next_safe_task=next_step,
        boundary_verdict="unsafe" if strays else "unknown",
        reason="no task is started" + (", so no one owns the changes" if strays else ""),
        dirty_status=status,
        dirty=tuple(changes.dirty or ()),
    )


def _next_with_no_task(project: Project, dirty: Sequence[str]) -> str:
    """Loose ends come before new work, and a task with an outcome only waits to be closed."""
    from satchel.evidence.outcomes import recorded
    from satchel.govern.work import left_by

    if left := left_by(project, dirty):
        return f"Commit or set aside the changes left by {listed(left, 3)}"
    ready = filter(project.board.ready, project.board.tasks)
    task = next((each for each in ready if not recorded(project, each)), None)
    return f"{task.id}: {redact(task.title)}" if task else "unknown"


def bearing_at(root: Path, *, passes: bool = True) -> Bearing:
    """Like `bearing`, where even the settings may be unreadable."""
    try:
        return bearing(Project(root), passes=passes)
    except SatchelError as error:
        return Bearing(reason=error.problem.rstrip("."))


def is_started(project: Project, task: Task) -> bool:
    from satchel.govern.claims import claim_of

    try:
        return claim_of(project.journal, task.id) is not None
    except SatchelError:
        return False


def bearing_text(found: Bearing) -> str:
    """Write a bearing as the few lines that an agent is given."""
    from shlex import quote

    dirty = f" ({listed(found.dirty, 5)})" if found.dirty else ""
    packet = f"run `satchel pack {quote(found.task)}`" if found.task else NO_PACKET
    rows = {
        "satchel bearing": f"{found.task} {found.title}" if found.task else "no task",
        "phase": found.phase,
        "next_safe_task": found.next_safe_task,
        "boundary_verdict": f"{found.boundary_verdict} ({found.reason})",
        "dirty_status": found.dirty_status + dirty,
        "write scope": found.owner and f"{found.scope} (owner {found.owner}, lane {found.lane})",
        "committed so far": listed([x for x in found.changed if x not in found.dirty], 5),
        "confirmed": listed(found.facts, joint="; "),
        "noted, not checked": listed(found.notes[::-1], 5, joint="; "),
        "failing": listed(found.failing, joint="; "),
        "to run again": listed(found.stale, joint="; "),
        "blockers": listed(found.blockers, 5, joint="; "),
        "risks": listed(found.risks, 5, joint="; "),
        "last checkpoint": found.checkpoint,
        "pressure": found.task and found.pressure,
        "packet": found.packet or packet,
    }
    lines = (f"{name}: {one_line(redact(value), 500)}" for name, value in rows.items() if value)
    return "\n".join(lines)
