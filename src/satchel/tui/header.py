"""The top row: the task, and where its agent stands once it has been started."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.overview import Row
from satchel.records.text import counted
from satchel.tui.bars import Bar
from satchel.tui.paint import Line, clip, path_cell, spread
from satchel.tui.panes.pane import STATE_ROLES
from satchel.tui.words import sibling

if TYPE_CHECKING:
    from satchel.records.govern import Bearing

VERDICT_ROLES = {"safe": "good", "unsafe": "error", "unknown": "warning"}


class Header(Bar):
    row: Row | None = None
    bearing: Bearing | None = None
    over = False

    def show_task(self, row: Row | None, *, over: bool) -> None:
        self.row, self.over = row, over
        self.refresh()

    def show_bearing(self, bearing: Bearing | None) -> None:
        self.bearing = bearing
        self.refresh()

    def draw(self, width: int) -> Line:
        name = [("satchel  ", "accent bold")] * (width >= 100 or not self.row)
        if not (row := self.row):
            return name
        left = [
            *name,
            (f"{path_cell(row.id, width // 3).rstrip()} ", "task bold"),
            (row.title * (row.title != row.id), "bold"),
        ]
        return spread(left, [("  ", ""), *self._standing(row, width)], width)

    def _standing(self, row: Row, width: int) -> Line:
        if self.over:
            return [("STOP: over budget", "error bold")]
        if not (of := self.bearing) or of.task != row.id:
            names = ", ".join(sibling(name, row.id) for name in row.waits_for[:9])
            waits = clip(f", waits for {names}", width // 3)
            return [(row.state, STATE_ROLES[row.state]), (waits * bool(row.waits_for), "muted")]
        wide = width >= 100
        reason = clip(f": {of.reason}", width // 3) * (wide and of.boundary_verdict != "safe")
        files = f" {counted(len(of.dirty), 'file')}" * (wide and bool(of.dirty))
        return [
            (f"{of.phase} · ", "muted"),
            (of.boundary_verdict + reason, VERDICT_ROLES[of.boundary_verdict]),
            (" · ", "muted"),
            (of.dirty_status + files, "warning" if of.dirty_status == "unowned" else "muted"),
        ]
