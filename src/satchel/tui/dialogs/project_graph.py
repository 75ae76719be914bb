"""Every task in layers, left to right: a task stands to the right of all that it waits for."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from satchel.actions.overview import Layers, TaskRow, project_graph
from satchel.records.errors import SatchelError
from satchel.records.tasks import FINISHED
from satchel.tui.dialogs.base import Dialog
from satchel.tui.dialogs.graph_grid import JOINT, WIDEST, GraphGrid, TaskBox
from satchel.tui.panes.pane import filter_names
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import (
    Line,
    StyledText,
    border_label,
    clip,
    fit_text,
    justify,
    paint,
    width_of,
)
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.words import short_ref, task_name
from satchel.tui.workers import AFTER_FIRST_FRAME

GLYPHS = {"doing": "◐", "ready": "◇", "blocked": "⊘", "done": "✓", "cancelled": "×"}
HINTS = (
    Hint("enter", "open"),
    Hint("right", "walk", "←↑↓→"),
    Hint("slash", "search", "/"),
    Hint("n", "next hit"),
    Hint("full_stop", "finished tasks", "."),
)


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
        """Go to the next task in this row, or else along a link. `side` is 1 or -1, for left."""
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


class GraphDialog(Dialog[str]):
    """Shows open work and the current task. Finished tasks join them on request."""

    BINDINGS: ClassVar = [
        Binding("enter", "open", priority=True),
        Binding("z,q", "leave", priority=True),
        Binding("slash", "search", priority=True),
        Binding("n", "find(1)", priority=True),
        Binding("N", "find(-1)", priority=True),
        Binding("full_stop", "switch_finished", priority=True),
    ]

    def __init__(self, session: Session, current: str) -> None:
        super().__init__("Project graph", *HINTS, classes="large")
        self.session, self.shows_finished = session, False
        self.field = LineInput(placeholder="An id, or words of a title")
        self.field.display = False
        self.graph = ProjectGraph(session.overview.rows, current)
        self.detail = DetailBox().add_class("steady")
        legend = [(f" {GLYPHS[state]} {state} ", STATE_ROLES[state]) for state in GLYPHS]
        self.box.border_subtitle = border_label([*legend, (" (N) links not drawn ", "muted")])

    def body(self) -> ComposeResult:
        yield from (self.graph, self.field, self.detail)

    def on_mount(self) -> None:
        self._lay_out()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the search field has the focus, leave it every key but esc."""
        return action == "back" or not self.field.has_focus

    def action_back(self) -> None:
        if self.field.has_focus:
            self.on_input_submitted()
        else:
            super().action_back()

    def action_leave(self) -> None:
        self.action_back()

    def action_switch_finished(self) -> None:
        self.shows_finished = not self.shows_finished
        self._lay_out()

    def action_search(self) -> None:
        self.field.display, self.field.value = True, ""
        self.set_focus(self.field)

    def action_find(self, step: int) -> None:
        """Go to the first task that the search finds, or so many steps on from the current one."""
        if not self.field.value.strip():
            return
        names = list(self.graph.grid.boxes)
        words = [f"{name} {self.graph.tasks[name].title}" for name in names]
        hits = [names[index] for index in filter_names(self.field.value, words)]
        if not hits:
            advice = "" if self.shows_finished else " Press esc and . to show finished ones too."
            self.detail.show(lines_of(f"No task here matches.{advice}", "muted"))
        elif step and self.graph.current in hits:
            self.graph.go(hits[(hits.index(self.graph.current) + step) % len(hits)])
        else:
            self.graph.go(hits[0])

    def on_input_changed(self) -> None:
        self.action_find(0)

    def on_input_submitted(self) -> None:
        self.set_focus(self.graph)
        self.field.display = False

    def _lay_out(self) -> None:
        def failed(error: SatchelError) -> None:
            self.detail.show(error_lines(error))

        names = [
            name
            for name, row in self.graph.tasks.items()
            if self.session.project.board.get(name)
            if self.shows_finished or row.status not in FINISHED or name == self.graph.current
        ]
        words = "Laying out…" if names else "No tracker has an open task."
        self.detail.show(lines_of(words, "muted"))
        work = partial(project_graph, self.session.project, names)
        self.session.quick.run("layers", work, self.graph.show, failed, delay=AFTER_FIRST_FRAME)

    def on_unmount(self) -> None:
        self.session.quick.cancel("layers")

    def action_open(self) -> None:
        self.action_answer(self.graph.current)

    def on_project_graph_moved(self, event: ProjectGraph.Moved) -> None:
        task = self.graph.tasks[self.graph.current]
        links: list[StyledText] = []
        for relation, names in self._relations(task).items():
            if names:
                links += [(f"{relation} ", "muted"), (f"{', '.join(names)}   ", "")]
        title = [(f"{task_name(task.id)} ", "task bold"), (task.title, "bold")]
        state = [(f" {task.state}", STATE_ROLES[task.state])]
        self.detail.show([justify(title, state, self.graph.size.width - 3), links])
        if event.opened:
            self.action_open()

    def _relations(self, task: TaskRow) -> dict[str, list[str]]:
        """Name a task's direct neighbours, by how they are related to it."""
        node = self.graph.layering.nodes.get(task.id)
        after = node.after if node else ()
        children = [name for name in after if self.graph.tasks[name].parent == task.id]
        return {
            "parent": [task.parent] if task.parent else [],
            "needs": [name for name in (*task.depends_on, *task.follows) if name != task.parent],
            "needed by": [name for name in after if name not in children],
            "children": children,
        }
