"""Every task in layers, left to right: a task stands to the right of all that it waits for."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from satchel.actions.overview import Layers, Row, project_graph
from satchel.records.errors import SatchelError
from satchel.tui.bars import Hint
from satchel.tui.dialogs import Dialog, error_lines
from satchel.tui.pager import Pager
from satchel.tui.paint import Line, Span, clip, label, paint, width_of
from satchel.tui.panes.pane import STATE_ROLES

if TYPE_CHECKING:
    from satchel.tui.bench import Bench

GLYPHS = {"doing": "◐", "ready": "○", "blocked": "■", "done": "✓", "cancelled": "×"}
JOINT = 3  # Cells of line before each task.
NARROWEST, ROOMY = 25, 38  # Widths of a layer.


class ProjectGraph(ScrollView, can_focus=True, inherit_bindings=False):
    """Draws one edge into each task, which keeps any project readable.

    `+2` counts the edges that are not drawn, and the cursor marks both ends of all of its own.
    """

    ALLOW_SELECT = False
    BINDINGS: ClassVar = [
        Binding("up,k", "climb(-1)", priority=True),
        Binding("down,j", "climb(1)", priority=True),
        Binding("pageup", "climb(-20)", priority=True),
        Binding("pagedown", "climb(20)", priority=True),
        Binding("left,h", "cross(-1)", priority=True),
        Binding("right,l", "cross(1)", priority=True),
    ]

    @dataclass
    class Moved(Message):
        opened: bool = False

    def __init__(self, tasks: dict[str, Row], current: str) -> None:
        super().__init__()
        self.tasks, self.current = tasks, current
        self.plan = Layers({}, ())
        self._grid: dict[int, dict[int, str]] = {}  # Row, then layer, to a task's id.
        self._places: dict[str, tuple[int, int]] = {}
        self._joints: dict[int, dict[int, str]] = {}
        self._column = NARROWEST
        self._heading = -1

    def show(self, layers: Layers) -> None:
        self.plan, width = layers, max(self.size.width - 1, 1)
        nodes = layers.nodes.values()
        depth = max((node.layer + 1 for node in nodes), default=0)
        across = max(width // ROOMY, min(width // NARROWEST, 3), 1)
        self._column = width // across
        self._places = {node.id: (node.row, node.layer) for node in nodes}
        top = max((node.row + 2 for node in nodes), default=0)
        self._heading = top if layers.unlinked else -1
        for number, name in enumerate(layers.unlinked):
            self._places[name] = (top + 1 + number // across, number % across)
        self._grid = defaultdict(dict)
        for name, (row, layer) in self._places.items():
            self._grid[row][layer] = name
        self._joints = _joints(layers)
        self.virtual_size = Size(max(depth, across) * self._column, max(self._grid, default=0) + 1)
        self.go(self.current if self.current in self._places else next(iter(self._places), ""))

    def go(self, name: str) -> None:
        if name in self._places:
            self.current, (row, layer) = name, self._places[name]
            around = Region(layer * self._column, row - 2, self._column, 5)
            self.scroll_to_region(around, animate=False, force=True, immediate=True)
            self.post_message(self.Moved())
            self.refresh()

    def action_climb(self, rows: int) -> None:
        if self.current not in self._places:
            return
        row, layer = self._places[self.current]
        onward = [each for each in self._grid if (each - row) * rows > 0]
        if onward:
            cells = self._grid[min(onward, key=lambda each: abs(each - row - rows))]
            self.go(cells[min(cells, key=lambda each: abs(each - layer))])

    def action_cross(self, layers: int) -> None:
        if self.current not in self._places:
            return
        (row, layer), node = self._places[self.current], self.plan.nodes.get(self.current)
        linked = (node.after if layers > 0 else (node.hangs_from,)) if node else ()
        self.go(self._grid[row].get(layer + layers) or next(filter(None, linked), ""))

    def on_resize(self) -> None:
        self.show(self.plan)

    def on_click(self, event: events.Click) -> None:
        x, y = event.offset + self.scroll_offset
        if name := self._grid.get(y, {}).get(x // self._column):
            self.go(name)
            self.post_message(self.Moved(opened=event.chain == 2))

    def render_line(self, y: int) -> Strip:
        (left, top), width = self.scroll_offset, self.scrollable_content_region.width
        if top + y == self._heading:
            return paint(self, [(f" No links ({len(self.plan.unlinked):,})", "bold")], width)
        first, skip = divmod(left, self._column)
        shown = range(first, first + width // self._column + 2)
        line = [span for layer in shown for span in self._cell(top + y, layer)]
        return paint(self, line, skip + width).crop(skip)

    def _cell(self, y: int, layer: int) -> list[Span]:
        joint = (self._joints.get(y, {}).get(layer, "").ljust(JOINT), "frame")
        if not (name := self._grid.get(y, {}).get(layer)):
            return [joint, (" " * (self._column - JOINT), "")]
        task, node = self.tasks[name], self.plan.nodes.get(name)
        linked = node and self.current in (*node.before, *node.after)
        under = "on-cursor bold" if name == self.current else "accent bold" if linked else ""
        mark = "▶" if name == self.current else "•" if linked else " "
        hidden = node.undrawn if node else 0
        more = f" +{hidden}" * bool(hidden)
        room = self._column - JOINT - len(more) - 4
        short_id = clip(name.rpartition("/")[2] or name, room)
        line = [
            (mark, f"accent {under}"),
            (f"{GLYPHS[task.state]} {short_id}", f"{under} {STATE_ROLES[task.state]}"),
            (
                clip(f" {task.title}", room - len(short_id)),
                f"{'muted' * (task.state == 'done')} {under}",
            ),
            (more, f"muted {under}"),
            (" ", under),
        ]
        onward = self._joints.get(y, {}).get(layer + 1, " ")[0] == "─"
        return [
            joint,
            *line,
            (("─" if onward else " ") * (self._column - JOINT - width_of(line)), "frame"),
        ]


def _joints(layers: Layers) -> dict[int, dict[int, str]]:
    """Work out the lines that stand before each layer, row by row."""
    hanging = defaultdict(list)
    for node in layers.nodes.values():
        if node.hangs_from:
            hanging[node.hangs_from].append(node.row)
    joints: dict[int, dict[int, str]] = defaultdict(dict)
    for name, rows in hanging.items():
        layer = layers.nodes[name].layer + 1
        glyphs = dict.fromkeys(range(rows[0], rows[-1]), " │ ") | dict.fromkeys(rows, " ├─")
        glyphs |= {rows[0]: "─┬─", rows[-1]: " ╰─"} if len(rows) > 1 else {rows[0]: "───"}
        for row, glyph in glyphs.items():
            joints[row][layer] = glyph
    return joints


class GraphDialog(Dialog[str]):
    BINDINGS: ClassVar = [
        Binding("enter", "open", priority=True),
        Binding("z,q", "answer(None)", priority=True),
    ]

    def __init__(self, bench: Bench) -> None:
        hints = Hint("enter", "open"), Hint("right", "walk", "←↑↓→")
        super().__init__("Project graph", *hints, classes="large")
        self.session = bench.session
        self.graph = ProjectGraph(bench.session.overview.rows, bench.graph.ref)
        self.detail = Pager([[("Laying out…", "muted")]], can_focus=False)
        self.detail.add_class("detail")
        legend = [(f" {GLYPHS[state]} {state} ", STATE_ROLES[state]) for state in GLYPHS]
        self.box.border_subtitle = label([*legend, (" +N edges not drawn ", "muted")])

    def body(self) -> ComposeResult:
        yield self.graph
        yield self.detail

    def on_mount(self) -> None:
        def failed(error: SatchelError) -> None:
            self.detail.show(error_lines(error))

        work = partial(project_graph, self.session.project, self.session.overview)
        self.session.quick.run("layers", work, self.graph.show, failed)

    def on_unmount(self) -> None:
        self.session.quick.cancel("layers")

    def action_open(self) -> None:
        self.action_answer(self.graph.current)

    def on_project_graph_moved(self, event: ProjectGraph.Moved) -> None:
        task = self.graph.tasks[self.graph.current]
        node = self.graph.plan.nodes.get(task.id)
        before = [name for name in node.before if name != task.parent] if node else []
        after = node.after if node else ()
        children = [name for name in after if self.graph.tasks[name].parent == task.id]
        groups = {
            "parent": [task.parent] if task.parent else [],
            "needs": before,
            "needed by": [name for name in after if name not in children],
            "children": children,
        }
        links: Line = [
            span
            for relation, names in groups.items()
            if names
            for span in ((f"{relation} ", "muted"), (f"{', '.join(names)}   ", ""))
        ]
        title = [(f"{task.id} ", "task bold"), (f"{task.title} ", "bold")]
        depth = 1 + max((each.layer for each in self.graph.plan.nodes.values()), default=0)
        layer = f" · layer {node.layer + 1} of {depth}" if node else ""
        self.detail.show([[*title, (task.state, STATE_ROLES[task.state]), (layer, "muted")], links])
        if event.opened:
            self.action_open()
