"""What a change to a path, a symbol or a task may affect."""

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
from satchel.tui.widgets.paint import TINY, Line, clip, path_cell, spread
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import short, short_list

PROMPT = "A path, symbol or task; empty for your changes"
NOTHING_ASKED = "Type a name and press enter, to see what a change to it may affect."


class Reached(NamedTuple):
    kind: str  # run, test, task or file.
    affected: Affected


class ImpactPane(Pane):
    NUMBER, TITLE = 5, "Impact"

    @dataclass
    class Asked(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self._draw, lambda hit: (hit.kind, hit.affected.ref))
        # The query always takes the keys, so a path typed after `5` is never taken for commands.
        self.main = self.field = LineInput(placeholder=PROMPT)
        self.detail: DetailBox = DetailBox()
        self.asked = ""
        self._coverage: list[Line] = []
        self._tasks: dict[str, TaskRow] = {}
        self._ref_widths: dict[str, int] = {}
        self.annotate([("working…", "muted")])

    def compose(self) -> ComposeResult:
        yield self.field
        yield self.rows
        yield self.detail

    def ask(self, query: str) -> None:
        self.field.value = self.asked = query.strip()
        self.annotate([("working…", "accent")])
        self.post_message(self.Asked())

    def show(self, impact: Impact, overview: Overview) -> None:
        self._tasks = overview.rows
        tasks = tuple(each for each in impact.tasks if not each.is_only_counted)
        groups = (
            ("test", impact.tests, impact.further_tests),
            ("task", tasks, impact.further_tasks + len(impact.tasks) - len(tasks)),
            ("file", impact.files, impact.further_files),
        )
        hits = [Reached(kind, each) for kind, listed, _ in groups for each in listed]
        hits.sort(key=self._is_finished)  # On an old tracker these would hide the tests.
        hits[:0] = [Reached("run", Affected(each.line, "inferred", ())) for each in impact.commands]
        far = ", ".join(counted(more, kind) for kind, _, more in groups if more)
        coverage = f"Further away: {far}. {impact.coverage}" if far else impact.coverage
        note: Line = [("none changed here" if impact.gaps else "no uncommitted changes", "muted")]
        if impact.changed:
            counts = ", ".join(counted(len(listed) + more, kind) for kind, listed, more in groups)
            note = [(f"{counts}{', maybe more' if impact.gaps else ''}", "muted")]
        own = impact.changed and not self.asked
        self.field.placeholder = f"Your changes: {short_list(impact.changed)}" if own else PROMPT
        self.rows.empty = "Nothing is known to depend on it." if impact.changed else NOTHING_ASKED
        self._fill(hits, lines_of(coverage, "muted") if impact.changed or impact.gaps else [], note)

    def fail(self, error: SatchelError) -> None:
        self.rows.empty = ""
        if self.asked:
            self._fill([], error_lines(error), [("no answer", "error")])
        else:  # Outside git there are no uncommitted changes to speak of, and that is no fault.
            self.rows.empty = NOTHING_ASKED
            self._fill([], [], [("asks what a change may affect", "muted")])

    @property
    def where(self) -> str:
        hit = self.rows.current
        return card_of(self._tasks.get(self.ref)) if hit and hit.kind == "task" else self.ref

    @property
    def ref(self) -> str:
        hit = self.rows.current
        return hit.affected.ref if hit and hit.kind != "run" else ""

    @property
    def command(self) -> str:
        """The command that the cursor is on, if it is on one."""
        hit = self.rows.current
        return hit.affected.ref if hit and hit.kind == "run" else ""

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
        if hit := self.rows.current:
            if task := self._task_of(hit):
                lines.append([(f"{task.id} ", "task"), (task.title, "")])
            if hit.affected.chain:
                lines += lines_of("; ".join(hit.affected.chain))
        self.detail.show([*lines, *self._coverage])

    def _task_of(self, hit: Reached) -> TaskRow | None:
        return self._tasks.get(hit.affected.ref) if hit.kind == "task" else None

    def _is_finished(self, hit: Reached) -> bool:
        task = self._task_of(hit)
        return task is not None and task.status in FINISHED

    def _fill(self, hits: list[Reached], coverage: list[Line], note: Line) -> None:
        self._coverage = coverage
        by_length = sorted(hits, key=lambda hit: len(hit.affected.ref))
        self._ref_widths = {hit.kind: len(hit.affected.ref) for hit in by_length}
        self.rows.show(hits)
        self.on_rows_moved()
        subject = short(self.asked) or "your changes"
        # Only the folded pane names the key: in the open one, the query would take it.
        can_run = any(hit.kind == "run" for hit in hits)
        key = [(" · ", "muted"), *Hint("r", "runs the tests").line] if can_run else []
        self.annotate(note, [(f"{subject}: ", ""), *note, *key] if coverage else note)

    def _draw(self, hit: Reached, width: int) -> Line:
        if hit.kind == "run":
            return [("run  ", "accent"), (clip(hit.affected.ref, width - 5), "bold")]
        of, ref_width = hit.affected, min(self._ref_widths[hit.kind], width // 2)
        step = of.chain[-1].removeprefix(of.ref).lstrip(":0123456789") if of.chain else ""
        how = f"{'┄' if of.origin == 'inferred' else '─'} {' '.join(map(short, step.split()))}"
        if width < TINY:
            return [(path_cell(of.ref, width), "")]
        role, state = "source", []
        if task := self._task_of(hit):
            role = "muted" if self._is_finished(hit) else "task"
            state = [(f" {task.state}", STATE_ROLES[task.state])]
        line = [(f"{hit.kind} ", "muted"), (f"{path_cell(of.ref, ref_width)} ", role)]
        return spread([*line, (how, "muted")], state, width)
