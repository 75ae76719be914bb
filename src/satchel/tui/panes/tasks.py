"""The list of tasks."""

from collections import Counter

from satchel.actions.overview import STATES, Overview, TaskRow
from satchel.records.tasks import FINISHED
from satchel.records.text import counted
from satchel.tui.panes.pane import ListPane, card_of
from satchel.tui.widgets.paint import Line, clip, path_cell
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.widgets.rows import Rows


class TasksPane(ListPane[TaskRow]):
    NUMBER, TITLE = 1, "Tasks"

    def __init__(self) -> None:
        super().__init__(Rows(self._draw, lambda row: (row.id, row.tracker, row.title)))
        self._trouble: Line = ()
        self._counts = ""
        self._id_width = self._state_width = 0

    def show(self, overview: Overview, current: str | None) -> None:
        rows = overview.listed
        counts = Counter(row.state for row in rows)
        self._counts = ", ".join(f"{counts[each]:,} {each}" for each in STATES if counts[each])
        self._id_width = max(map(len, overview.rows), default=0)
        self._state_width = max(map(len, counts), default=0)
        none = overview.elsewhere or "No tasks. Press n to type or paste one."
        self.rows.empty = "No task matches." if rows else none
        # Of two records with one id, the cursor stays on the one that it is on.
        twins = [self.rows.key(row) for row in rows if row.id == current]
        here = self.rows.current and self.rows.key(self.rows.current)
        self.fill(rows, at=here if here in twins else next(iter(twins), None))

    def count_problems(self, count: int) -> None:
        note = [(f"! {counted(count, 'problem')}", "warning"), (" · ", "muted")]
        self._trouble = note if count else ()
        self.describe()

    def rows_wanted(self) -> int:
        return len(self.all) + 1  # One more for the filter.

    @property
    def where(self) -> str:
        return card_of(self.rows.current)

    @property
    def ref(self) -> str:
        return row.id if (row := self.rows.current) else ""

    def words(self, value: TaskRow) -> str:
        return f"{value.id} {value.title} {value.state}"

    def describe(self) -> None:
        trouble = self._trouble
        self.annotate([*trouble, *self.position()], [*trouble, (self._counts, "muted")])

    def _draw(self, row: TaskRow, width: int) -> Line:
        id_width = min(self._id_width, max(width * 2 // 5, 12))
        dim = "muted" if row.status in FINISHED else ""
        return [
            (f"{row.state:<{self._state_width}} ", STATE_ROLES[row.state]),
            (f"{path_cell(row.id, id_width)} ", dim or "task"),
            (clip(row.title, width - self._state_width - id_width - 2), dim),
        ]
