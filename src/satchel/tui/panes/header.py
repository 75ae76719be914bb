"""The top row: the task, and where its agent stands once it has been started."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.overview import TaskRow
from satchel.records.text import counted
from satchel.tui.widgets.bars import Bar
from satchel.tui.widgets.paint import Line, clip, path_cell, spread
from satchel.tui.widgets.roles import STATE_ROLES, VERDICT_ROLES
from satchel.tui.words import sibling

if TYPE_CHECKING:
    from satchel.records.govern import Bearing

WIDE = 100  # Columns from which the product's name, a verdict's reason and a count of files fit.


class Header(Bar):
    row: TaskRow | None = None
    bearing: Bearing | None = None
    over = False

    def show_task(self, row: TaskRow | None, *, over: bool) -> None:
        self.row, self.over = row, over
        self.refresh()

    def show_bearing(self, bearing: Bearing | None) -> None:
        self.bearing = bearing
        self.refresh()

    def draw(self, width: int) -> Line:
        name = ("satchel  ", "accent bold")
        if not (row := self.row):
            return [name]
        left = [
            (f"{path_cell(row.id, width // 3).rstrip()} ", "task bold"),
            ("" if row.title == row.id else row.title, "bold"),
        ]
        if width >= WIDE:
            left.insert(0, name)
        return spread(left, [("  ", ""), *self._standing(row, width)], width)

    def _standing(self, row: TaskRow, width: int) -> Line:
        if self.over:
            return [("STOP: over budget", "error bold")]
        if not (of := self.bearing) or of.task != row.id:
            names = ", ".join(sibling(name, row.id) for name in row.waits_for[:9])
            waits = clip(f", waits for {names}", width // 3) if names else ""
            return [(row.state, STATE_ROLES[row.state]), (waits, "muted")]
        reason = files = ""
        if width >= WIDE and of.boundary_verdict != "safe":
            reason = clip(f": {of.reason}", width // 3)
        if width >= WIDE and of.dirty:
            files = f" {counted(len(of.dirty), 'file')}"
        return [
            (f"{of.phase} · ", "muted"),
            (of.boundary_verdict + reason, VERDICT_ROLES[of.boundary_verdict]),
            (" · ", "muted"),
            (of.dirty_status + files, "warning" if of.dirty_status == "unowned" else "muted"),
        ]
