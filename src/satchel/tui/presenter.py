"""The panes, and how they show the session.

The session calls the `show_...` methods when its state changes. Commands get the presenter as their
argument, and use it to reach the session, open dialogs and write on the status line.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from textual.app import ComposeResult, SuspendNotSupported
from textual.containers import Container
from textual.screen import Screen
from textual.widget import AwaitMount

from satchel.actions.editor import edit_file
from satchel.actions.overview import Branch, neighbours
from satchel.actions.project import Project
from satchel.records.errors import SatchelError
from satchel.records.impact import Impact
from satchel.records.tasks import Problem, Task
from satchel.tui import background_queries
from satchel.tui.arrange import arrange
from satchel.tui.dialogs.base import Dialog
from satchel.tui.panes.budget_bar import BudgetBar
from satchel.tui.panes.card import CardPane
from satchel.tui.panes.graph import GraphPane
from satchel.tui.panes.header import Header
from satchel.tui.panes.impact import ImpactPane
from satchel.tui.panes.items import ItemsPane
from satchel.tui.panes.output import OutputPane
from satchel.tui.panes.pane import Pane
from satchel.tui.panes.preview import PreviewPane
from satchel.tui.panes.tasks import TasksPane
from satchel.tui.session import Session
from satchel.tui.widgets.bars import KeyLine, StatusLine
from satchel.tui.words import over_budget_advice

if TYPE_CHECKING:
    from satchel.actions.pack import Draft

T = TypeVar("T")
CRAMPED = 8  # With fewer rows, the header, the keys and all borders go.
NARROWEST_WITH_BORDERS = 24  # Columns.


class Presenter(Screen[None]):
    """Owns the session and the panes, and keeps the panes in step with the session."""

    def __init__(
        self, project: Project, task: Task | None, theme_problems: list[Problem], greeting: str
    ) -> None:
        super().__init__()
        self.theme_problems = theme_problems
        self.greeting = (greeting, "")  # What to say with the next task's packet, and its role.
        self.session: Session = Session(self, self.app, project, task)

        self.header = Header()
        self.meter = BudgetBar()
        self.status = StatusLine()
        self.keys = KeyLine()

        self.tasks = TasksPane()
        self.graph = GraphPane()
        self.items = ItemsPane()
        self.preview = PreviewPane()
        self.impact = ImpactPane()
        self.card = CardPane()
        self.output = OutputPane()

        self.main_pane: Pane = self.items if task else self.tasks  # It gets the most room.
        self.zoomed = False
        self.is_drawn = False  # The first frame has only the list of tasks, to come sooner.
        self.problems = self.session.overview.problems
        # Text that was typed in a dialog and not used, by purpose, to be offered again.
        self.unused_text: dict[str, str] = {}

    @property
    def panes(self) -> tuple[Pane, ...]:
        """The panes that can take the focus, in the order of their numbers."""
        always = (self.tasks, self.graph, self.items, self.preview, self.impact)
        return (*always, self.output) if self.output.command else always

    @property
    def _all_panes(self) -> tuple[Pane, ...]:
        return self.tasks, self.graph, self.items, self.preview, self.impact, self.output, self.card

    @property
    def pane(self) -> Pane:
        """The pane that has the focus, or the main pane if none has."""
        ancestors = self.focused.ancestors if self.focused else ()
        return next((pane for pane in self.panes if pane in ancestors), self.main_pane)

    def compose(self) -> ComposeResult:
        self.place_panes()  # Before they are mounted, when it costs no restyling.
        yield from (self.header, self.meter)
        yield Container(*self._all_panes, id="panes")
        yield from (self.status, self.keys)

    def focus_pane(self, pane: Pane) -> None:
        """Make a pane the main one, and give it the focus."""
        self.main_pane = pane
        self.place_panes()
        pane.take_focus()
        self.show_card()
        if pane is self.items:
            self.call_after_refresh(self.sync_preview)  # It has no size until then.

    def place_panes(self) -> None:
        """Share the screen's rows between the bars and the panes, and move each pane there."""
        width, height = self.app.size
        cramped = height < CRAMPED
        self.header.display = self.keys.display = not cramped
        status_rows = 1 if cramped else len(self.status.rows(width))
        if status_rows != self.status.size.height:
            self.status.styles.height = status_rows
        bar_rows = 1 if cramped else 3  # The meter; and the header and the keys.
        room = self.app.size.with_height(max(height - status_rows - bar_rows, 1))
        rows_wanted = {pane.TITLE.lower(): pane.rows_wanted() for pane in self.panes}
        places = arrange(room, self.main_pane.TITLE.lower(), rows_wanted, zoom=self.zoomed)
        for pane in self._all_panes:
            pane.move_to(
                places.get(pane.TITLE.lower()), bare=cramped or width < NARROWEST_WITH_BORDERS
            )

    def follow_cursor(self) -> None:
        """Open the task under the cursor in Tasks, unless it is open already."""
        task = self.session.task_named(self.tasks.ref)
        if task and not self.session.is_chosen(task):
            self.session.open(task, browsing=True)
        self.show_card()

    def show_card(self) -> None:
        """Show the card of the task under the cursor, in Graph or else in Tasks."""
        if not self.is_drawn:
            return
        name = self.graph.ref if self.pane is self.graph else self.tasks.ref
        self.card.show(self.session.overview.rows.get(name), self.session.task_named(name))

    def sync_preview(self) -> None:
        """Have Preview show the item under the cursor, unless the user is scrolling it."""
        self.preview.point_at(self.items.item, jump=self.pane is not self.preview)

    def ask(self, dialog: Dialog[T], then: Callable[[T], object]) -> AwaitMount:
        """Open a dialog, and call `then` with its answer unless the user backs out."""

        def answered(answer: T | None) -> None:
            if answer is not None:
                with self.showing_errors():
                    then(answer)

        return self.app.push_screen(dialog, answered)

    def say(self, text: str, role: str = "") -> None:
        """Write on the status line, in the colour of `role`.

        While the packet is over budget, advice about that replaces any text that has no role.
        """
        packet = self.meter.packet
        if packet and packet.needs and not role:
            text, role = over_budget_advice(packet), "error"
        self.status.show(text, role)
        self.place_panes()

    def show_error(self, error: SatchelError) -> None:
        self.say(f"{error.problem} {error.remedy}", "error")

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Catch a SatchelError, and show it on the status line."""
        try:
            yield
        except SatchelError as error:
            self.show_error(error)

    def run_outside(self, work: Callable[[], object]) -> None:
        """Give the terminal to another program, and afterwards read the project again."""
        try:
            # In this order: an error that left `suspend` would leave the screen suspended.
            with self.app.suspend(), self.showing_errors():
                work()
        except SuspendNotSupported:
            self.say("This terminal cannot be handed to another program.", "error")
        self.session.reload()

    def open_editor(self, where: str) -> None:
        """Edit a `path` or a `path:line`."""
        self.run_outside(lambda: edit_file(self.session.project, where))

    def show_tasks(self) -> None:
        task = self.session.task
        self.tasks.show(self.session.overview, task.id if task else None)
        self.show_card()

    def show_project(self) -> None:
        """Redraw all that depends on the project, after it has been read again."""
        self.show_tasks()
        self._show_header()
        self.graph.show_states(self.session.overview)
        self.place_panes()
        self.query_project()
        if not self.session.task:
            self.follow_cursor()

    def show_packet(self, subject: str | None = None) -> None:
        """Redraw all that depends on the packet. The cursor in Items goes to the ref `subject`."""
        session = self.session
        before = self.meter.packet
        draft = session.current
        packet = draft.packet if draft else None
        request = draft.request if draft else None
        self.meter.measure(packet)
        self.items.show(packet, session.moves, select=subject)
        self.preview.show(packet, request, session.error)
        self.sync_preview()
        self._show_header()
        if not packet or not before or packet.task.id != before.task.id:
            self._show_new_task(draft)
        elif packet.needs or before.needs:
            self.say("")  # This puts up the advice about the budget, or takes it down.

    def _show_new_task(self, draft: Draft | None) -> None:
        branches = neighbours(draft.project, draft.packet) if draft else []
        self.graph.show(branches, self.session.overview)
        self.say(*self.greeting)
        if draft:
            self.greeting = ("", "")
        background_queries.find_bearing(self.session, self.header.show_bearing)

    def _show_header(self) -> None:
        task, packet = self.session.task, self.meter.packet
        row = self.session.overview.rows.get(task.id) if task else None
        self.header.show_task(row, over=bool(packet and packet.needs))

    def show_neighbours(self, draft: Draft) -> None:
        def show(branches: list[Branch]) -> None:
            self.graph.show(branches, self.session.overview)
            self.place_panes()

        background_queries.find_neighbours(self.session, draft, show)

    def show_activity(self, words: str, job: str = "draft") -> None:
        """Say on the border of Items what a job is doing; no words when it has ended."""
        self.items.activities[job] = words
        self.items.update_details()

    def query_project(self) -> None:
        """Start the background jobs that depend on the project: bearing, problems and impact."""

        def show(problems: tuple[Problem, ...]) -> None:
            self.problems = problems
            self.tasks.count_problems(len(problems))

        self.session.watch()
        background_queries.find_bearing(self.session, self.header.show_bearing)
        background_queries.find_problems(self.session, show)
        self.query_impact()

    def query_impact(self) -> None:
        def show(impact: Impact) -> None:
            self.impact.show(impact, self.session.overview)
            self.place_panes()

        def failed(error: SatchelError) -> None:
            self.impact.show_error(error)
            self.place_panes()

        background_queries.find_impact(self.session, self.impact.asked, show, failed)
