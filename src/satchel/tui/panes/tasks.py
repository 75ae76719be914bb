"""The list of tasks: open work first, by its tracker's priority."""

import time
from collections import Counter
from collections.abc import Sequence

from satchel.actions.overview import STATES, Overview, TaskRow
from satchel.records.tasks import FINISHED
from satchel.records.text import counted
from satchel.tui.panes.pane import ListPane, card_of
from satchel.tui.widgets.paint import TINY, Line, clip, fit_ref, fit_text, justify, width_of
from satchel.tui.widgets.roles import STATE_ROLES
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import task_name

WIDEST_PRIORITY, WIDEST_TYPE = 8, 11
ROOM_FOR_TAGS = 40  # Cells. A row no wider than this ends with its title.
URGENT = 1  # The rank up to which a priority is shown in bold.


def remark_on(row: TaskRow) -> str:
    """Say the one thing about a task that most bears on choosing it."""
    if row.awaits_closing:
        return "outcome recorded"
    return f"unblocks {len(row.unblocks):,}" if row.unblocks else ""


def _fetch_time(fetched: float) -> str:
    """Give the time or the day, which unlike an age stays true while the screen is idle."""
    then = time.localtime(fetched)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("fetched at %H:%M" if is_today else "fetched %Y-%m-%d", then)


def _open_counts(by_state: Counter[str]) -> str:
    """Count the open tasks, as in "1 doing, 3 ready"."""
    states = [state for state in STATES if by_state[state] and state not in FINISHED]
    return ", ".join(f"{by_state[state]:,} {state}" for state in states) or "none open"


def _tags(row: TaskRow, spare: int) -> Line:
    """Return the type, labels and remark that end a row.

    The labels get only the cells that the title leaves `spare`. With very few, only the type shows.
    """
    remark = remark_on(row)
    spare -= len(remark)
    tags = " ".join(filter(None, (row.type, *row.labels)))
    if len(tags) > spare:
        tags = clip(tags, spare) if spare > WIDEST_TYPE else clip(row.type or "", WIDEST_TYPE)
    return [(f" {tags}" if tags else "", "muted"), (f" {remark}" if remark else "", "accent")]


class TasksPane(ListPane[TaskRow]):
    """Finished tasks show only on request, or when the filter finds them."""

    NUMBER, TITLE = 1, "Tasks"

    def __init__(self) -> None:
        super().__init__(Rows(self._draw, lambda row: (row.id, row.tracker, row.title)))
        self.field.placeholder = "Filter by words, priority, type or label"
        self.shows_finished = False
        self._current: str | None = None
        self._problem_note: Line = ()
        self._counts = self._fetched = ""
        self._finished = self._id_width = self._state_width = self._priority_width = 0

    def show(self, overview: Overview, current: str | None) -> None:
        """List the tasks, with the cursor on the one whose id is `current`."""
        rows, self._current = overview.listed, current
        if rows is not self.all or not rows:
            self._summarize(overview)
            self._measure_columns(rows)
        # Two rows may have the same id. If the cursor is on either, it stays there.
        keys = [self.rows.key(row) for row in rows if row.id == current]
        select = self.rows.key(self.rows.current) if self.rows.current else None
        if select not in keys:
            select = keys[0] if keys else None
        self.show_rows(rows, select=select)

    def count_problems(self, count: int) -> None:
        note = [(f"! {counted(count, 'problem')}", "warning"), (" · ", "muted")]
        self._problem_note = note if count else ()
        self.update_details()

    def rows_wanted(self) -> int:
        return len(self.all) - (0 if self.shows_finished else self._finished) + 2

    @property
    def where(self) -> str:
        return card_of(self.rows.current)

    @property
    def ref(self) -> str:
        return row.id if (row := self.rows.current) else ""

    def words(self, value: TaskRow) -> str:
        facts = (value.state, value.priority, value.type, *value.labels, remark_on(value))
        return " ".join(filter(None, (value.id, value.title, *facts)))

    def unfiltered(self) -> Sequence[TaskRow]:
        if self.shows_finished:
            return self.all
        return [row for row in self.all if row.status not in FINISHED or row.id == self._current]

    def update_details(self) -> None:
        note = list(self._problem_note)
        if self._fetched:
            note.append((f"{self._fetched} · ", "muted"))
        if self._finished and not (self.shows_finished or self.field.value):
            note.append((f"{self._finished:,} finished · ", "muted"))
        note += self.position() or [("none shown", "muted")]
        self.set_note(note, summary=[*self._problem_note, (self._counts, "muted")])

    def _summarize(self, overview: Overview) -> None:
        """Work out the counts for the border, and the words for an empty list."""
        counts = Counter(row.state for row in overview.listed)
        self._finished = sum(counts[state] for state in FINISHED)
        self._counts = _open_counts(counts)
        self._fetched = _fetch_time(overview.copies[0].fetched) if overview.copies else ""
        if overview.listed:
            self.rows.empty = "No task to show. Press n for a new one."
        else:
            self.rows.empty = overview.elsewhere or "No tasks. Press n to type or paste one."

    def _measure_columns(self, rows: Sequence[TaskRow]) -> None:
        shown = [row for row in rows if row.status not in FINISHED] or rows
        # The column fits nine ids in ten, so a few long ones push only their own titles aside.
        lengths = sorted(len(task_name(row.id)) for row in shown)
        self._id_width = lengths[len(lengths) * 9 // 10] if lengths else 0
        self._state_width = max((len(row.state) for row in shown), default=0)
        priorities = {row.priority or "" for row in rows}
        self._priority_width = min(max(map(len, priorities), default=0), WIDEST_PRIORITY)

    def _draw(self, row: TaskRow, width: int) -> Line:
        name = task_name(row.id)
        dim = "muted" if row.status in FINISHED else ""
        if width < TINY:
            return [(fit_ref(name, width), dim or "task")]
        line = [(f"{row.state:<{self._state_width}} ", STATE_ROLES[row.state])]
        if self._priority_width:
            role = "bold" if row.priority_rank <= URGENT and not dim else "muted"
            line.append((f"{fit_text(row.priority or '', self._priority_width)} ", role))
        id_width = min(max(self._id_width, len(name)), max(width * 2 // 5, 12))
        line += [(f"{fit_ref(name, id_width)} ", dim or "task"), (row.title, dim)]
        tags = _tags(row, width - width_of(line) - 2) if width > ROOM_FOR_TAGS else ()
        return justify(line, tags, width)
