"""The Impact pane: what a change to a path, a symbol or a task may affect.

It has a field for the query, a list of test commands, tests, tasks and files, and a box that
explains the current row. An empty query stands for the uncommitted changes.
"""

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
from satchel.tui.words import short_list, short_ref

PROMPT = "A path, symbol or task; empty for your changes"
OTHER_PROMPT = "Type a path, symbol or task. Below: your changes to"
NOTHING_ASKED = "Type a name and press enter, to see what a change to it may affect."


class ImpactRow(NamedTuple):
    kind: str  # run, test, task or file.
    affected: Affected  # For "run", its ref is the command.


class AffectedGroup(NamedTuple):
    kind: str
    listed: Sequence[Affected]
    further: int  # How many more are only counted.


def _groups(impact: Impact) -> list[AffectedGroup]:
    tasks = [task for task in impact.tasks if not task.is_only_counted]
    return [
        AffectedGroup("test", impact.tests, impact.further_tests),
        AffectedGroup("task", tasks, impact.further_tasks + len(impact.tasks) - len(tasks)),
        AffectedGroup("file", impact.files, impact.further_files),
    ]


def _counts(impact: Impact, groups: list[AffectedGroup]) -> Line:
    """Count what is affected, for the pane's border: "2 tests, 1 task, 3 files"."""
    if not impact.changed:
        return [("none changed here" if impact.gaps else "no uncommitted changes", "muted")]
    counts = [counted(len(group.listed) + group.further, group.kind) for group in groups]
    if impact.gaps:
        counts.append("maybe more")
    return [(", ".join(counts), "muted")]


def _coverage_lines(impact: Impact, groups: list[AffectedGroup]) -> list[Line]:
    """Say what the list leaves out: things further away, and what could not be followed."""
    if not impact.changed and not impact.gaps:
        return []
    far = ", ".join(counted(group.further, group.kind) for group in groups if group.further)
    return lines_of(f"Further away: {far}. {impact.coverage}" if far else impact.coverage, "muted")


def _last_step(affected: Affected) -> str:
    """Give the last step of a chain in brief, without the ref that its row already shows."""
    step = affected.chain[-1] if affected.chain else ""
    words = step.removeprefix(affected.ref).lstrip(":0123456789").split()
    joint = "┄" if affected.origin == "inferred" else "─"
    return " ".join([joint, *map(short_ref, words)])


class ImpactPane(Pane):
    NUMBER, TITLE = 5, "Impact"

    @dataclass
    class Asked(Message):
        """The query has changed."""

    @dataclass
    class Answered(Message):
        """The rows have changed."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self._draw, lambda row: (row.kind, row.affected.ref))
        # The query always takes the keys, so a path typed after `5` is never taken for commands.
        self.main = self.field = LineInput(placeholder=PROMPT)
        self.detail: DetailBox = DetailBox()
        self.asked = ""  # The last query that was submitted.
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
        rows = [ImpactRow("run", Affected(run.line, "inferred", ())) for run in impact.commands]
        for group in groups:
            rows += [ImpactRow(group.kind, affected) for affected in group.listed]
        rows.sort(key=self._is_finished)  # An old project has many finished tasks; they go last.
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
        """Show the rows, with `coverage` in the box below them and `note` on the border."""
        self._coverage = coverage
        self._ref_widths = {}
        for kind, affected in rows:
            self._ref_widths[kind] = max(self._ref_widths.get(kind, 0), len(affected.ref))
        self.rows.show(rows)
        self.on_rows_moved()
        summary = note
        if coverage:
            subject = short_ref(self.asked) or "your changes"
            summary = [(f"{subject}: ", ""), *note]
            # Only the folded pane names the key: in the open one, the query would take it.
            if any(row.kind == "run" for row in rows):
                summary += [(" · ", "muted"), *Hint("r", "runs the tests").line]
        self.set_note(note, summary)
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
