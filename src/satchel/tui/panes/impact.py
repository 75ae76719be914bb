"""What a change to a path, a symbol or a task may affect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.message import Message

from satchel.actions.overview import Overview, TaskRow
from satchel.records.errors import SatchelError
from satchel.records.impact import Affected, Impact
from satchel.records.tasks import FINISHED
from satchel.records.text import counted
from satchel.tui.panes.pane import Pane, card_of
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import TINY, Line, clip, fit_ref, justify
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import short, short_list

PROMPT = "A path, symbol or task; empty for your changes"
OTHER_PROMPT = "Type a path, symbol or task. Below: your changes to"
NOTHING_ASKED = "Type a name and press enter, to see what a change to it may affect."


class ImpactRow(NamedTuple):
    kind: str  # run, test, task or file.
    affected: Affected


class Group(NamedTuple):
    kind: str
    listed: Sequence[Affected]
    further: int  # How many more are only counted.


def _groups(impact: Impact) -> list[Group]:
    tasks = [each for each in impact.tasks if not each.is_only_counted]
    return [
        Group("test", impact.tests, impact.further_tests),
        Group("task", tasks, impact.further_tasks + len(impact.tasks) - len(tasks)),
        Group("file", impact.files, impact.further_files),
    ]


def _counts(impact: Impact, groups: list[Group]) -> Line:
    if not impact.changed:
        return [("none changed here" if impact.gaps else "no uncommitted changes", "muted")]
    counts = [counted(len(group.listed) + group.further, group.kind) for group in groups]
    return [(", ".join([*counts, "maybe more"] if impact.gaps else counts), "muted")]


def _coverage_lines(impact: Impact, groups: list[Group]) -> list[Line]:
    if not impact.changed and not impact.gaps:
        return []
    far = ", ".join(counted(group.further, group.kind) for group in groups if group.further)
    return lines_of(f"Further away: {far}. {impact.coverage}" if far else impact.coverage, "muted")


def _last_step(affected: Affected) -> str:
    """Shorten the end of a chain, which starts with the ref that its row already shows."""
    step = affected.chain[-1] if affected.chain else ""
    words = step.removeprefix(affected.ref).lstrip(":0123456789").split()
    return " ".join(["┄" if affected.origin == "inferred" else "─", *map(short, words)])


class ImpactPane(Pane):
    NUMBER, TITLE = 5, "Impact"

    @dataclass
    class Asked(Message):
        """The query has changed."""

    @dataclass
    class Answered(Message):
        """The rows have."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self._draw, lambda row: (row.kind, row.affected.ref))
        # The query always takes the keys, so a path typed after `5` is never taken for commands.
        self.main = self.field = LineInput(placeholder=PROMPT)
        self.detail: DetailBox = DetailBox()
        self.asked = ""
        self.has_changes = False  # The work tree has uncommitted ones, when last asked.
        self._coverage: list[Line] = []
        self._tasks: dict[str, TaskRow] = {}
        self._ref_widths: dict[str, int] = {}
        self.set_note([("working…", "muted")])

    def compose(self) -> ComposeResult:
        yield self.field
        yield self.rows
        yield self.detail

    def ask(self, query: str) -> None:
        self.field.value = self.asked = query.strip()
        self.set_note([("working…", "accent")])
        self.post_message(self.Asked())

    def show(self, impact: Impact, overview: Overview) -> None:
        self._tasks = overview.rows
        groups = _groups(impact)
        rows = [ImpactRow("run", Affected(each.line, "inferred", ())) for each in impact.commands]
        reached = (ImpactRow(group.kind, each) for group in groups for each in group.listed)
        rows += sorted(reached, key=self._is_finished)  # In an old project those would hide tests.
        self.field.placeholder = PROMPT
        if not self.asked:
            self.has_changes = bool(impact.changed)
            if impact.changed:
                self.field.placeholder = f"{OTHER_PROMPT} {short_list(impact.changed)}"
        self.rows.empty = "Nothing is known to depend on it." if impact.changed else NOTHING_ASKED
        self._fill(rows, _coverage_lines(impact, groups), _counts(impact, groups))

    def show_error(self, error: SatchelError) -> None:
        self.rows.empty = ""
        if self.asked:
            self._fill([], error_lines(error), [("no answer", "error")])
        else:  # Outside git there are no uncommitted changes to speak of, and that is no fault.
            self.rows.empty = NOTHING_ASKED
            self._fill([], [], [("asks what a change may affect", "muted")])

    @property
    def where(self) -> str:
        row = self.rows.current
        return card_of(self._tasks.get(self.ref)) if row and row.kind == "task" else self.ref

    @property
    def ref(self) -> str:
        row = self.rows.current
        return row.affected.ref if row and row.kind != "run" else ""

    @property
    def command(self) -> str:
        """The command that the cursor is on, if it is on one."""
        row = self.rows.current
        return row.affected.ref if row and row.kind == "run" else ""

    def to_rows(self) -> None:
        self.screen.set_focus(self.rows, scroll_visible=False)

    def on_input_submitted(self) -> None:
        self.ask(self.field.value)
        self.to_rows()

    def on_key(self, event: events.Key) -> None:
        if event.key == "down" and self.rows.values:
            self.to_rows()

    def on_rows_moved(self) -> None:
        lines = lines_of(self.command) if self.command else []
        if row := self.rows.current:
            if task := self._task_of(row):
                lines.append([(f"{task.id} ", "task"), (task.title, "")])
            if row.affected.chain:
                lines += lines_of("; ".join(row.affected.chain))
        self.detail.show([*lines, *self._coverage])

    def _task_of(self, row: ImpactRow) -> TaskRow | None:
        return self._tasks.get(row.affected.ref) if row.kind == "task" else None

    def _is_finished(self, row: ImpactRow) -> bool:
        task = self._task_of(row)
        return task is not None and task.status in FINISHED

    def _fill(self, rows: list[ImpactRow], coverage: list[Line], note: Line) -> None:
        self._coverage = coverage
        by_length = sorted(rows, key=lambda row: len(row.affected.ref))
        self._ref_widths = {row.kind: len(row.affected.ref) for row in by_length}
        self.rows.show(rows)
        self.on_rows_moved()
        subject = short(self.asked) or "your changes"
        # Only the folded pane names the key: in the open one, the query would take it.
        can_run = any(row.kind == "run" for row in rows)
        key = [(" · ", "muted"), *Hint("r", "runs the tests").line] if can_run else []
        self.set_note(note, [(f"{subject}: ", ""), *note, *key] if coverage else note)
        self.post_message(self.Answered().set_sender(self))

    def _draw(self, row: ImpactRow, width: int) -> Line:
        if row.kind == "run":
            return [("run  ", "accent"), (clip(row.affected.ref, width - 5), "bold")]
        affected = row.affected
        if width < TINY:
            return [(fit_ref(affected.ref, width), "")]
        ref_width = min(self._ref_widths[row.kind], width // 2)
        role, state = "source", []
        if task := self._task_of(row):
            role = "muted" if self._is_finished(row) else "task"
            state = [(f" {task.state}", STATE_ROLES[task.state])]
        line = [(f"{row.kind} ", "muted"), (f"{fit_ref(affected.ref, ref_width)} ", role)]
        return justify([*line, (_last_step(affected), "muted")], state, width)
