"""The fleet: every task in flight, with those that need a person first."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.authorize import authorize
from satchel.actions.fleet import dismiss_refusals, fleet, task_in_flight
from satchel.actions.project import Project
from satchel.actions.start import stop
from satchel.records.errors import SatchelError
from satchel.records.govern import FleetRow
from satchel.tui.dialogs.base import Dialog, ReadDialog
from satchel.tui.dialogs.review import ReviewDialog
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint, StatusLine
from satchel.tui.widgets.pager import DetailBox, Indent, error_lines, fact_lines, lines_of
from satchel.tui.widgets.paint import Line, fit_text
from satchel.tui.widgets.roles import VERDICT_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import task_name

REFRESH = 3.0  # Seconds.
NARROW = 100  # Below this width, phase and context show only in the details.
STATES = {"safe": "clear", "unsafe": "held up", "unknown": "unknown"}  # By boundary verdict.
HINTS = (
    Hint("enter", "open"),
    Hint("v", "review"),
    Hint("a", "authorize"),
    Hint("d", "dismiss refusals"),
    Hint("s", "stop"),
)


def _cells(flight: FleetRow) -> dict[str, tuple[str, str]]:
    bearing = flight.bearing
    stale = "warning" if bearing.stale else ""
    return {
        "task": (task_name(flight.task), "task"),
        "owner": (bearing.owner, ""),
        "phase": (bearing.phase, ""),
        "state": (STATES[bearing.boundary_verdict], VERDICT_ROLES[bearing.boundary_verdict]),
        "evidence": (flight.evidence, "error" if bearing.failing else stale),
        "context": (bearing.pressure, "muted"),
    }


class FleetDialog(Dialog[FleetRow]):
    BINDINGS: ClassVar = [
        Binding("v", "review", priority=True),
        Binding("a", "authorize", priority=True),
        Binding("d", "dismiss_refusals", priority=True),
        Binding("s", "stop", priority=True),
        Binding("f,q", "back"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__("Fleet", *HINTS, classes="large")
        self.session, self.heading = session, StatusLine()
        self.rows: Rows[FleetRow] = Rows(self._draw, lambda flight: flight.task, empty="Reading…")
        self.detail = DetailBox()
        self._widths: dict[str, int] = {}
        self._error_lines: list[Line] = []

    def body(self) -> ComposeResult:
        yield from (self.heading, self.rows, self.detail)

    def on_mount(self) -> None:
        self._load()
        self.set_interval(REFRESH, lambda: self._load() if self.session.background.idle else None)

    def on_resize(self) -> None:
        if self.rows.values:
            self._show(self.rows.values)

    def on_rows_moved(self) -> None:
        self._error_lines = []
        self._explain()

    def on_rows_opened(self) -> None:
        self.action_answer(self.rows.current)

    def action_review(self) -> None:
        if flight := self.rows.current:
            task = task_in_flight(self.session.project, flight.task)
            self.app.push_screen(ReviewDialog(self.session, task))

    def action_authorize(self) -> None:
        flight = self.rows.current
        refusal = next((each for each in flight.refusals if each.right), None) if flight else None
        if not (flight and refusal and (right := refusal.right)):
            self._error_lines = lines_of(
                "There is no refusal here that a grant would lift.", "warning"
            )
            self._explain()
            return
        text = f"{refusal.why}\n\nGrant {flight.task} {right} on {refusal.target}, for an hour?"
        self._confirm(
            ReadDialog("Authorize", lines_of(text), yes="grant"),
            lambda project: authorize(project, right, refusal.target, task=flight.task),
        )

    def action_dismiss_refusals(self) -> None:
        if flight := self.rows.current:
            self._load(lambda project: dismiss_refusals(project, flight.task))

    def action_stop(self) -> None:
        if flight := self.rows.current:
            text = "An agent that is still running keeps running, with no write scope to hold it."
            question = ReadDialog(f"Stop {flight.task}", lines_of(text), yes="stop")
            self._confirm(question, lambda project: stop(project, flight.task))

    def _confirm(self, question: ReadDialog, change: Callable[[Project], object]) -> None:
        self.app.push_screen(question, lambda yes: self._load(change if yes else None))

    def _load(self, change: Callable[[Project], object] | None = None) -> None:
        """Read the fleet, having first made a change."""
        session = self.session
        if change:
            self._error_lines = []
            project = session.project
            session.quick.run(
                str(change), lambda: change(project.again()), lambda _: self._load(), self._failed
            )
        else:
            session.background.run(
                "fleet", lambda: fleet(session.project.again()), self._show, self._failed
            )

    def _failed(self, error: SatchelError) -> None:
        self.rows.empty, self._error_lines = "", error_lines(error)
        self._explain()

    def _show(self, flights: Sequence[FleetRow]) -> None:
        width, table = self.app.size.width, [_cells(flight) for flight in flights]
        self._widths = {
            name: min(max(len(name), *(len(row[name][0]) for row in table)), width // 4) + 2
            for name in (table[0] if table else ())
            if width >= NARROW or name not in ("phase", "context")
        }
        titles = "".join(fit_text(name, room) for name, room in self._widths.items())
        self.heading.show(f"{titles}needs a person" if table else "", "muted")
        self.rows.empty = "No task is in flight. Press esc, then L to launch one."
        self.rows.show(flights)
        self._explain()

    def _draw(self, flight: FleetRow, width: int) -> Line:
        cells = _cells(flight)
        line = [
            (fit_text(cells[name][0], room - 2) + "  ", cells[name][1])
            for name, room in self._widths.items()
        ]
        more = f" +{len(flight.attention) - 1}" if flight.attention[1:] else ""
        room = width - sum(self._widths.values()) - len(more)
        first = (
            (fit_text(flight.attention[0], room), "warning") if flight.attention else ("-", "muted")
        )
        return [*line, first, (more, "warning")]

    def _explain(self) -> None:
        lines = list(self._error_lines)
        if flight := self.rows.current:
            bearing = flight.bearing
            lines.append([(f"{flight.task} ", "task bold"), (bearing.title, "bold")])
            lines += [[(Indent("! "), "warning"), (need, "")] for need in flight.attention]
            facts = {
                "phase": f"{bearing.phase}; context used: {bearing.pressure}",
                "state": f"{STATES[bearing.boundary_verdict]}: {bearing.reason}",
                "next": bearing.next_safe_task,
                "scope": f"{bearing.scope}, in {flight.worktree}",
            }
            lines += fact_lines(facts)
        self.detail.show(lines)
