"""The dialog that shows the whole project's tasks as a graph.

It chooses which tasks are shown, searches them, and describes the one under the cursor.
`graph_view` draws them.
"""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.overview import TaskRow, project_graph
from satchel.records.errors import SatchelError
from satchel.records.tasks import FINISHED
from satchel.tui.dialogs.base import Dialog
from satchel.tui.dialogs.graph_view import GLYPHS, ProjectGraph
from satchel.tui.panes.pane import filter_names
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import (
    StyledText,
    border_label,
    justify,
)
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.words import task_name
from satchel.tui.workers import AFTER_FIRST_FRAME

HINTS = (
    Hint("enter", "open"),
    Hint("right", "walk", "←↑↓→"),
    Hint("slash", "search", "/"),
    Hint("n", "next hit"),
    Hint("full_stop", "finished tasks", "."),
)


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
