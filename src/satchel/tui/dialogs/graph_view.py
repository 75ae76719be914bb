"""The widget that draws the project graph and moves a cursor over it.

Tasks stand in layers, each to the right of all that it waits for. `graph_grid` says where each
one goes, and `project_graph` is the dialog around this widget.
"""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from satchel.actions.overview import Layers, TaskRow
from satchel.records.tasks import FINISHED
from satchel.tui.dialogs.graph_grid import JOINT, WIDEST, GraphGrid, TaskBox
from satchel.tui.widgets.paint import (
    Line,
    StyledText,
    clip,
    fit_text,
    paint,
    width_of,
)
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.words import short_ref, task_name

GLYPHS = {"doing": "◐", "ready": "◇", "blocked": "⊘", "done": "✓", "cancelled": "×"}


class ProjectGraph(ScrollView, can_focus=True, inherit_bindings=False):
    """A scrolling view of the graph, with a cursor on one task.

    Only one edge into each task is drawn, which keeps any project readable. `(2)` after a task
    counts its other edges, and `•` marks every task that is linked to the one under the cursor.
    """

    ALLOW_SELECT = False
    BINDINGS: ClassVar = [
        Binding("up,k", "move_vertically(-1)", priority=True),
        Binding("down,j", "move_vertically(1)", priority=True),
        Binding("pageup", "move_vertically(-20)", priority=True),
        Binding("pagedown", "move_vertically(20)", priority=True),
        Binding("left,h", "move_sideways(-1)", priority=True),
        Binding("right,l", "move_sideways(1)", priority=True),
    ]

    @dataclass
    class Moved(Message):
        opened: bool = False  # By a double click.

    def __init__(self, tasks: dict[str, TaskRow], current: str) -> None:
        super().__init__()
        self.tasks, self.current = tasks, current
        self.layering = Layers({}, (), ())
        self.grid = GraphGrid(self.layering, 0)
        self._laid_out_for = 0  # A width.

    def show(self, layers: Layers) -> None:
        self.layering, self.grid = layers, GraphGrid(layers, max(self.size.width - 2, 1))
        self._laid_out_for = self.size.width
        self.virtual_size = Size(self.grid.width, self.grid.height)
        boxes = self.grid.boxes
        name = self.current if self.current in boxes else next(iter(boxes), "")
        if name:  # Start with as much in view below the cursor as above it.
            middle = boxes[name].y - self.size.height // 2
            self.scroll_to(y=middle, animate=False, force=True, immediate=True)
        self.go(name)

    def go(self, name: str) -> None:
        """Put the cursor on a task and scroll to it. A task that is not shown is ignored."""
        if box := self.grid.boxes.get(name):
            self.current = name
            around = Region(box.x - JOINT, box.y - 2, box.width + 2 * JOINT, 6)
            if box.x + box.width < self.size.width:
                self.scroll_to(x=0, animate=False, force=True)
            self.scroll_to_region(around, animate=False, force=True, immediate=True)
            self.post_message(self.Moved().set_sender(self))
            self.refresh()

    def action_move_vertically(self, rows: int) -> None:
        """Go to the task that is nearest to so many rows down, or up if `rows` is negative."""
        here = self.grid.boxes.get(self.current)
        if not here:
            return

        def distance(box: TaskBox) -> tuple[int, int]:
            return abs(box.y - here.y - rows), abs(box.x - here.x)

        ahead = [box for box in self.grid.boxes.values() if (box.y - here.y) * rows > 0]
        self.go(min(ahead, key=distance, default=here).id)

    def action_move_sideways(self, side: int) -> None:
        """Go to the next task in this row, or along a link. `side` is -1 for left, 1 for right."""
        here = self.grid.boxes.get(self.current)
        if not here:
            return
        for box in self.grid.rows[here.y][::side]:
            if (box.x - here.x) * side > 0:
                self.go(box.id)
                return
        node = self.layering.nodes.get(here.id)
        if node and side > 0 and node.after:
            self.go(node.after[0])
        elif node and side < 0 and node.hangs_from:
            self.go(node.hangs_from)

    def on_resize(self) -> None:
        if self.size.width == self._laid_out_for:  # As when the search box takes a row.
            self.go(self.current)
        else:
            self.show(self.layering)

    def on_click(self, event: events.Click) -> None:
        x, y = event.offset + self.scroll_offset
        for box in self.grid.rows.get(y, ()):
            if box.x <= x < box.x + box.width:
                self.go(box.id)
                self.post_message(self.Moved(opened=event.chain == 2))

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        width = self.scrollable_content_region.width
        y += top
        if y == self.grid.heading:
            heading = f" Linked to none of these: {len(self.layering.unlinked):,}"
            return paint(self, [(heading, "bold")], width)
        start = left - WIDEST  # Early enough for a task that the left edge cuts.
        pieces = self._pieces(y, range(start, left + width))
        line: list[StyledText] = []
        for x in sorted(pieces):
            line += [(" " * (x - start - width_of(line)), ""), *pieces[x]]
        return paint(self, line, WIDEST + width).crop(WIDEST)

    def _pieces(self, y: int, columns: range) -> dict[int, Line]:
        """Return the lines and the tasks that start in some columns of a row, by their column."""
        pieces: dict[int, Line] = {}
        for x, glyphs in self.grid.joints.get(y, {}).items():
            if x in columns:
                pieces[x] = [(glyphs, "frame")]
        for box in self.grid.rows.get(y, ()):
            if box.x in columns:
                pieces[box.x] = self._label(box, y)
        return pieces

    def _label(self, box: TaskBox, y: int) -> Line:
        """Draw the row `y` of a task's box. In a box of two rows, the second holds the title."""
        task, node = self.tasks[box.id], self.layering.nodes.get(box.id)
        linked = node and self.current in (*node.before, *node.after)
        if box.id == self.current:
            mark, roles = "▶", "on-cursor bold"
        elif linked:
            mark, roles = "•", "accent"
        else:
            mark, roles = " ", "muted" if task.status in FINISHED else ""
        if y > box.y:
            return [(" ", ""), (fit_text(task.title, box.width - 1), roles)]
        undrawn = f" ({node.undrawn})" if node and node.undrawn else ""
        room = box.width - len(undrawn) - 2
        name = clip(f"{GLYPHS[task.state]} {short_ref(task_name(box.id))}", room)
        title = clip(f" {task.title}", room - len(name)) if box.height == 1 else ""
        line = [
            (mark, f"{roles} accent"),
            (name, f"{roles} {STATE_ROLES[task.state]}"),
            (title, roles),
            (f"{undrawn} ", f"{roles} muted"),
        ]
        if box.leads_on:
            line.append(("─" * (box.width - width_of(line)), "frame"))
        return line
