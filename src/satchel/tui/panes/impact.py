"""What a change to a path, a symbol or a task may affect."""

from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.message import Message

from satchel.actions.overview import Overview, Row
from satchel.records.errors import SatchelError
from satchel.records.impact import Affected, Impact
from satchel.records.text import counted
from satchel.tui.dialogs import Field, error_lines
from satchel.tui.pager import Pager, lines_of
from satchel.tui.paint import Line, clip, path_cell
from satchel.tui.panes.pane import FINISHED, Pane
from satchel.tui.rows import Rows
from satchel.tui.words import short


class Hit(NamedTuple):
    kind: str  # task, test or file.
    affected: Affected


class ImpactPane(Pane):
    NUMBER, TITLE = 5, "Impact"

    @dataclass
    class Asked(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.main = self.rows = Rows(self._draw, lambda hit: (hit.kind, hit.affected.ref))
        self.field = Field(placeholder="A path, symbol or task; empty for your changes")
        self.detail = Pager(can_focus=False)
        self.detail.add_class("detail", "empty")
        self.asked = ""
        self._coverage: list[Line] = []
        self._tasks: dict[str, Row] = {}
        self._ref_widths: dict[str, int] = {}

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
        groups = (
            ("task", impact.tasks, impact.further_tasks),
            ("test", impact.tests, impact.further_tests),
            ("file", impact.files, impact.further_files),
        )
        hits = [Hit(kind, each) for kind, listed, _ in groups for each in listed]
        far = ", ".join(counted(more, kind) for kind, _, more in groups if more)
        coverage = f"Further away: {far}. " * bool(far) + impact.coverage
        note: Line = [("no uncommitted changes", "muted")]
        if impact.changed:
            counts = ", ".join(counted(len(listed) + more, kind) for kind, listed, more in groups)
            partial = ("coverage partial", "warning") if impact.gaps else ("complete", "good")
            note = [(f"{counts} · ", "muted"), partial]
        self.rows.empty = "Nothing is known to depend on it." if impact.changed else ""
        self._fill(hits, lines_of(coverage, "muted") if impact.changed else [], note)

    def fail(self, error: SatchelError) -> None:
        self.rows.empty = ""
        # Outside git there are no uncommitted changes to speak of, and that is no fault.
        self._fill([], error_lines(error) if self.asked else [], [])

    @property
    def where(self) -> str:
        return hit.affected.ref if (hit := self.rows.current) and hit.kind != "task" else ""

    @property
    def ref(self) -> str:
        return hit.affected.ref if (hit := self.rows.current) else ""

    def rows_wanted(self) -> int:
        # The query; then the rows, and a detail that may take 45% of the whole.
        return 1 + bool(self._coverage) * max(len(self.rows.values) + 7, 9)

    def take_keys(self) -> None:
        self.screen.set_focus(self.rows if self.rows.values else self.field, scroll_visible=False)

    def start_filter(self) -> None:
        self.screen.set_focus(self.field, scroll_visible=False)

    def on_input_submitted(self) -> None:
        self.ask(self.field.value)
        self.screen.set_focus(self.rows, scroll_visible=False)

    def on_key(self, event: events.Key) -> None:
        if event.key == "down":
            self.take_keys()

    def on_rows_moved(self) -> None:
        chain = hit.affected.chain if (hit := self.rows.current) else ()
        self.detail.show([*lines_of("; ".join(chain)) * bool(chain), *self._coverage])

    def _fill(self, hits: list[Hit], coverage: list[Line], note: Line) -> None:
        self._coverage = coverage
        by_length = sorted(hits, key=lambda hit: len(hit.affected.ref))
        self._ref_widths = {hit.kind: len(hit.affected.ref) for hit in by_length}
        self.rows.show(hits)
        self.on_rows_moved()
        self.annotate(note, [(f"{self.asked}: " * bool(self.asked), ""), *note])

    def _draw(self, hit: Hit, width: int) -> Line:
        of, ref_width = hit.affected, min(self._ref_widths[hit.kind], width // 2)
        step = of.chain[-1].removeprefix(of.ref).lstrip(":0123456789") if of.chain else ""
        how = f"{'┄' if of.origin == 'inferred' else '─'} {' '.join(map(short, step.split()))}"
        row = self._tasks.get(of.ref) if hit.kind == "task" else None
        role = "source" if not row else "muted" if row.status in FINISHED else "task"
        return [
            (f"{hit.kind} ", "muted"),
            (f"{path_cell(of.ref, ref_width)} ", role),
            (clip(how, width - ref_width - 6), "muted"),
        ]
