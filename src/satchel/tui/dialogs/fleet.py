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
from satchel.records.govern import FleetRow, Refusal, Right
from satchel.tui.dialogs.base import Dialog, ReadDialog
from satchel.tui.dialogs.review import ReviewDialog
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint, StatusLine
from satchel.tui.widgets.pager import DetailBox, Indent, error_lines, fact_lines, lines_of
from satchel.tui.widgets.paint import Line, StyledText, fit_text
from satchel.tui.widgets.roles import VERDICT_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import task_name

REFRESH_INTERVAL = 3.0  # Seconds.
NARROW = 100  # Below this width, phase and context show only in the details.
GAP = 2  # Cells between columns.
STATES = {"safe": "clear", "unsafe": "held up", "unknown": "unknown"}  # By boundary verdict.
HINTS = (
    Hint("enter", "open"),
    Hint("v", "review"),
    Hint("a", "authorize"),
    Hint("d", "dismiss refusals"),
    Hint("s", "stop"),
)


def _cells(flight: FleetRow) -> dict[str, StyledText]:
    """Return a task's cells in the table, by the titles of their columns."""
    bearing = flight.bearing
    evidence_role = ""
    if bearing.failing:
        evidence_role = "error"
    elif bearing.stale:
        evidence_role = "warning"
    return {
        "task": (task_name(flight.task), "task"),
        "owner": (bearing.owner, ""),
        "phase": (bearing.phase, ""),
        "state": (STATES[bearing.boundary_verdict], VERDICT_ROLES[bearing.boundary_verdict]),
        "evidence": (flight.evidence, evidence_role),
        "context": (bearing.pressure, "muted"),
    }


def _column_widths(flights: Sequence[FleetRow], screen_width: int) -> dict[str, int]:
    """Return the width of each column that is shown, including the gap after it."""
    longest: dict[str, int] = {}
    for flight in flights:
        for title, (text, _) in _cells(flight).items():
            if screen_width >= NARROW or title not in ("phase", "context"):
                longest[title] = max(longest.get(title, len(title)), len(text))
    return {title: min(length, screen_width // 4) + GAP for title, length in longest.items()}


class FleetDialog(Dialog[FleetRow]):
    """A table of the started tasks, which refreshes itself. It answers with the one to open."""

    BINDINGS: ClassVar = [
        Binding("v", "review", priority=True),
        Binding("a", "authorize", priority=True),
        Binding("d", "dismiss_refusals", priority=True),
        Binding("s", "stop", priority=True),
        Binding("f,q", "back"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__("Fleet", *HINTS, classes="large")
        self.session = session
        self.heading = StatusLine()
        self.rows: Rows[FleetRow] = Rows(self._draw, lambda flight: flight.task, empty="Reading…")
        self.detail = DetailBox()
        self._widths: dict[str, int] = {}
        self._error_lines: list[Line] = []

    def body(self) -> ComposeResult:
        yield from (self.heading, self.rows, self.detail)

    def on_mount(self) -> None:
        self._load()
        self.set_interval(REFRESH_INTERVAL, self._load_if_idle)

    def on_resize(self) -> None:
        if self.rows.values:
            self._show(self.rows.values)

    def on_rows_moved(self) -> None:
        self._error_lines = []
        self._show_detail()

    def on_rows_opened(self) -> None:
        self.action_answer(self.rows.current)

    def action_review(self) -> None:
        if flight := self.rows.current:
            task = task_in_flight(self.session.project, flight.task)
            self.app.push_screen(ReviewDialog(self.session, task))

    def action_authorize(self) -> None:
        """Offer the grant that would lift the first of the task's refusals that has one."""
        if flight := self.rows.current:
            for refusal in flight.refusals:
                if refusal.right:
                    self._offer_grant(flight.task, refusal.right, refusal)
                    return
        self._error_lines = lines_of("There is no refusal here that a grant would lift.", "warning")
        self._show_detail()

    def _offer_grant(self, task: str, right: Right, refusal: Refusal) -> None:
        text = f"{refusal.why}\n\nGrant {task} {right} on {refusal.target}, for an hour?"
        question = ReadDialog("Authorize", lines_of(text), yes="grant")
        self._confirm(
            question, lambda project: authorize(project, right, refusal.target, task=task)
        )

    def action_dismiss_refusals(self) -> None:
        if flight := self.rows.current:
            self._change(lambda project: dismiss_refusals(project, flight.task))

    def action_stop(self) -> None:
        if flight := self.rows.current:
            text = "An agent that is still running keeps running, with no write scope to hold it."
            question = ReadDialog(f"Stop {flight.task}", lines_of(text), yes="stop")
            self._confirm(question, lambda project: stop(project, flight.task))

    def _confirm(self, question: ReadDialog, change: Callable[[Project], object]) -> None:
        def answered(agreed: bool | None) -> None:
            if agreed:
                self._change(change)
            else:
                self._load()

        self.app.push_screen(question, answered)

    def _change(self, change: Callable[[Project], object]) -> None:
        """Make a change in a worker, and then read the fleet again."""
        self._error_lines = []
        project = self.session.project
        job_name = str(change)  # Each change has its own, so that none replaces another.
        self.session.quick.run(
            job_name, lambda: change(project.again()), lambda _: self._load(), self._failed
        )

    def _load(self) -> None:
        def work() -> Sequence[FleetRow]:
            return fleet(self.session.project.again())

        self.session.background.run("fleet", work, self._show, self._failed)

    def _load_if_idle(self) -> None:
        if self.session.background.idle:
            self._load()

    def _failed(self, error: SatchelError) -> None:
        self.rows.empty, self._error_lines = "", error_lines(error)
        self._show_detail()

    def _show(self, flights: Sequence[FleetRow]) -> None:
        self._widths = _column_widths(flights, self.app.size.width)
        titles = "".join(fit_text(name, room) for name, room in self._widths.items())
        self.heading.show(f"{titles}needs a person" if flights else "", "muted")
        self.rows.empty = "No task is in flight. Press esc, then L to launch one."
        self.rows.show(flights)
        self._show_detail()

    def _draw(self, flight: FleetRow, width: int) -> Line:
        cells = _cells(flight)
        line = []
        for title, column_width in self._widths.items():
            text, role = cells[title]
            line.append((fit_text(text, column_width - GAP) + " " * GAP, role))
        if not flight.attention:
            return [*line, ("-", "muted")]
        first, *others = flight.attention
        more = f" +{len(others)}" if others else ""
        room = width - sum(self._widths.values()) - len(more)
        return [*line, (fit_text(first, room), "warning"), (more, "warning")]

    def _show_detail(self) -> None:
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
