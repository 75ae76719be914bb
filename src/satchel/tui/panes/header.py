"""The top row: the task, and where its agent stands once it has been started."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.overview import TaskRow
from satchel.records.text import counted
from satchel.tui.widgets.bars import TopBar
from satchel.tui.widgets.paint import Line, StyledText, clip, fit_ref, justify
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.words import task_name, task_name_beside

if TYPE_CHECKING:
    from satchel.records.govern import Bearing

WIDE = 100  # Columns from which the product's name and the task's owner fit.


class Header(TopBar):
    row: TaskRow | None = None
    bearing: Bearing | None = None
    over = False

    def show_task(self, row: TaskRow | None, *, over: bool) -> None:
        self.row, self.over = row, over
        self.redraw()

    def show_bearing(self, bearing: Bearing | None) -> None:
        self.bearing = bearing
        self.redraw()

    def draw(self, width: int) -> Line:
        name = ("satchel  ", "accent bold")
        if not (row := self.row):
            return [name]
        left = [
            (f"{fit_ref(task_name(row.id), width // 3).rstrip()} ", "task bold"),
            ("" if row.title == row.id else row.title, "bold"),
        ]
        if width >= WIDE:
            left.insert(0, name)
        return justify(left, [("  ", ""), *self._state(row, width)], width)

    def _state(self, row: TaskRow, width: int) -> Line:
        """Return the most urgent thing to say about the task, for the right end of the row."""
        if self.over:
            return [("STOP: over budget", "error bold")]
        if self.bearing and self.bearing.task == row.id:
            return _progress(self.bearing, width)
        if row.awaits_closing:
            return [("outcome recorded, still open in its tracker", "muted")]
        names = ", ".join(task_name_beside(name, row.id) for name in row.waits_for[:9])
        waits = clip(f", waits for {names}", width // 3) if names else ""
        return [(row.state, STATE_ROLES[row.state]), (waits, "muted")]


def _progress(bearing: Bearing, width: int) -> Line:
    """Say how a task that has been started is getting on."""
    if bearing.dirty_status == "unowned" and not (bearing.failing or bearing.blockers):
        return [(clip("some changes are not from this task", width // 2), "warning")]
    if bearing.boundary_verdict == "unsafe" and not bearing.failing:
        return [(clip(bearing.reason, width // 2), "warning")]
    changed = f"{counted(len(bearing.changed), 'file')} changed · " if bearing.changed else ""
    owner = ""
    if width >= WIDE:
        owner = clip(f"started by {bearing.owner} · ", 32) if bearing.owner else "started · "
    return [(owner + changed, "muted"), _checks(bearing)]


def _checks(bearing: Bearing) -> StyledText:
    if bearing.failing:
        return "a check fails", "error"
    if bearing.stale:
        return "changed since its check", "warning"
    if bearing.caveat:
        return bearing.caveat, "warning"
    return ("checks pass", "good") if bearing.facts else ("not checked yet", "muted")
