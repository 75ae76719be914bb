"""The workbench's screen. It wires the panes to the session, and the keys to the commands."""

from __future__ import annotations

from inspect import isawaitable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Input

from satchel.actions.overview import around
from satchel.actions.project import Project
from satchel.records.errors import SatchelError
from satchel.records.tasks import Problem, Task
from satchel.tui import edits, moving, surveys, tasks
from satchel.tui.arrange import arrange
from satchel.tui.bars import KeyLine, Status
from satchel.tui.commands import COMMANDS, KEPT, WHILE_TYPING, hints
from satchel.tui.header import Header
from satchel.tui.meter import Meter
from satchel.tui.panes.graph import GraphPane
from satchel.tui.panes.impact import ImpactPane
from satchel.tui.panes.items import ItemsPane
from satchel.tui.panes.pane import Pane
from satchel.tui.panes.preview import PreviewPane
from satchel.tui.panes.tasks import TasksPane
from satchel.tui.rows import Rows
from satchel.tui.session import Session
from satchel.tui.words import over_budget

CRAMPED = 8  # With fewer rows, the header, the keys and all borders go.


class Bench(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar = [
        Binding(command.keys, f"run({number})", priority=True)
        for number, command in enumerate(COMMANDS)
    ]

    def __init__(
        self, project: Project, task: Task | None, theme_problems: list[Problem], greeting: str
    ) -> None:
        super().__init__()
        self.theme_problems, self._greeting = theme_problems, greeting
        self.session: Session = Session(self, self.app, project, task)
        self.header, self.meter, self.status = Header(), Meter(), Status()
        self.keys = KeyLine()
        self.tasks, self.graph, self.items = TasksPane(), GraphPane(), ItemsPane()
        self.preview, self.impact = PreviewPane(), ImpactPane()
        self.panes = (self.tasks, self.graph, self.items, self.preview, self.impact)
        self.lead: Pane = self.items if task else self.tasks  # The pane that gets the most room.
        self.zoomed = False
        self.problems = self.session.overview.problems

    @property
    def pane(self) -> Pane:
        """The pane that has the keys."""
        above = self.focused.ancestors if self.focused else ()
        return next((pane for pane in self.panes if pane in above), self.lead)

    def compose(self) -> ComposeResult:
        yield from (self.header, self.meter)
        yield Container(*self.panes, id="panes")
        yield from (self.status, self.keys)

    def on_mount(self) -> None:
        task = self.session.task
        self.tasks.show(self.session.overview, task.id if task else None)
        self.go(self.lead)
        self.call_after_refresh(self._begin)

    def _begin(self) -> None:
        """Start all that can wait until the tasks are on screen."""
        if task := self.session.task or self.session.task_named(self.tasks.ref):
            self.session.open(task)
        else:
            tasks.invite(self)
        surveys.survey_project(self)

    def on_unmount(self) -> None:
        self.session.close()

    def go(self, pane: Pane) -> None:
        self.lead = pane
        self.place_panes()
        pane.take_keys()

    def place_panes(self) -> None:
        width, height = self.app.size
        cramped = height < CRAMPED
        self.header.display = self.keys.display = not cramped
        said = 1 if cramped else len(self.status.rows(width))
        if said != self.status.size.height:
            self.status.styles.height = said
        room = self.app.size.with_height(max(height - said - (1 if cramped else 3), 1))
        wants = {pane.TITLE.lower(): pane.rows_wanted() for pane in self.panes}
        places = arrange(room, self.lead.TITLE.lower(), wants, zoom=self.zoomed)
        for pane in self.panes:
            pane.put(places.get(pane.TITLE.lower()), bare=cramped or width < 24)

    def show_project(self) -> None:
        task = self.session.task
        self.tasks.show(self.session.overview, task.id if task else None)
        self.place_panes()
        surveys.survey_project(self)
        if not task:
            self.follow_cursor()

    def show_packet(self, at: str | None = None) -> None:
        session, before = self.session, self.meter.packet
        draft = session.current
        packet = draft.packet if draft else None
        self.meter.measure(packet)
        self.items.show(packet, session.moves, at=at)
        self.preview.show(packet, draft.request if draft else None, session.trouble)
        self.preview.text.point_at(self.items.rows.current, jump=self.pane is not self.preview)
        row = session.overview.rows.get(session.task.id) if session.task else None
        self.header.show_task(row, over=bool(packet and packet.needs))
        if not packet or not before or packet.task.id != before.task.id:
            self.graph.show(around(draft.project, draft.packet) if draft else [], session.overview)
            self.say("" if before else self._greeting)
            surveys.survey_task(self)
        elif packet.needs or before.needs:
            self.say("")

    def show_finished(self) -> None:
        surveys.survey_graph(self)

    def show_activity(self, words: str) -> None:
        self.items.activity = words
        self.items.describe()

    def say(self, text: str, role: str = "") -> None:
        """Use the line above the keys. While the packet is over budget, it says so first."""
        packet = self.meter.packet
        if packet and packet.needs and not role:
            text, role = over_budget(packet), "error"
        self.status.show(text, role)
        self.place_panes()

    def fail(self, error: SatchelError) -> None:
        self.say(f"{error.problem} {error.remedy}", "error")

    def follow_cursor(self) -> None:
        """Turn to the task under the cursor, if that is another one."""
        task, chosen = self.session.task_named(self.tasks.ref), self.session.task
        if task and (not chosen or task.id != chosen.id):
            self.session.open(task, passing=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "run" or not isinstance(number := parameters[0], int):
            return True
        if isinstance(self.focused, Input):  # Textual would still take `/` or `-` from it.
            return COMMANDS[number].keys in WHILE_TYPING
        return COMMANDS[number].works_in(self.pane.TITLE)

    async def action_run(self, number: int) -> None:
        if self.pane is self.tasks:  # A key can overtake the message that the cursor moved.
            self.follow_cursor()
        try:
            if isawaitable(result := COMMANDS[number].run(self)):
                await result
        except SatchelError as error:
            self.fail(error)

    def on_resize(self) -> None:
        self.place_panes()

    def on_descendant_focus(self) -> None:
        typing = isinstance(self.focused, Input)
        self.keys.offer(hints(self.pane.TITLE, typing=typing), () if typing else KEPT)

    def on_click(self, event: events.Click) -> None:
        # Only a folded pane takes the lead from a click: others would move under the pointer.
        if self.pane.folded:
            self.go(self.pane)

    def on_rows_moved(self, event: Rows.Moved) -> None:
        if event.rows is self.tasks.rows:
            self.follow_cursor()
        elif event.rows is self.items.rows:
            self.preview.text.point_at(self.items.rows.current)

    async def on_rows_opened(self) -> None:
        await moving.open_row(self)

    async def on_rows_marked(self, event: Rows.Marked) -> None:
        if event.rows is self.items.rows:
            await edits.toggle(self)

    def on_meter_picked(self, event: Meter.Picked) -> None:
        moving.to_section(self, event.section)

    def on_impact_pane_asked(self) -> None:
        surveys.survey_impact(self)
