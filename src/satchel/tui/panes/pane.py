"""What every pane has: a numbered border, a note on it, and one line to show when folded."""

from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Input

from satchel.actions.overview import TaskRow
from satchel.records.fuzzy import best_matches
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.paint import Line, border_label
from satchel.tui.widgets.rows import Rows

T = TypeVar("T")
ROOM_FOR_DETAIL = 8  # Rows.


def filter_names(query: str, names: Sequence[str]) -> list[int]:
    """Return the positions of the names that hold every word of the query, in any case.

    They keep their order, except that names which start with the whole query as a word, such as
    an id, come first. If no name holds every word, the fuzzy matches are returned instead.
    """
    words = query.casefold().split()
    # One pass over the shrinking list for each word is quick enough for thousands of names.
    matches = list(enumerate(map(str.casefold, names)))
    for word in words:
        matches = [(index, name) for index, name in matches if word in name]
    prefix = f"{' '.join(words)} "
    leading = [index for index, name in matches if name.startswith(prefix)]
    others = [index for index, name in matches if not name.startswith(prefix)]
    return leading + others or best_matches(query, names)


def card_of(row: TaskRow | None) -> str:
    """Return the `path:line` of a task's card; empty for a task that is in no file."""
    return row.where if row and row.where != row.id else ""


class Pane(Vertical, inherit_bindings=False):
    """A bordered part of the main screen. `arrange` says where it goes."""

    NUMBER: ClassVar[int]  # The key that goes to it; 0 for none.
    TITLE: ClassVar[str]
    main: Widget  # What takes the focus.
    detail: Widget | None = None  # A box that says more about the current row.

    def __init__(self) -> None:
        super().__init__(id=self.TITLE.lower())
        self.place: Region | None = Region()
        self._suffix = ""
        self._note: Line = ()
        self._summary: Line = ()

    @property
    def folded(self) -> bool:
        """Whether the pane has shrunk to one row."""
        return self.has_class("folded")

    @property
    def where(self) -> str:
        """The `path:line` of what the cursor is on; empty if that is in no file."""
        return ""

    @property
    def ref(self) -> str:
        """The ref of what the cursor is on."""
        return ""

    def rows_wanted(self) -> int:
        """Count the rows that would show all of it, the border aside."""
        return self.main.virtual_size.height

    def move_to(self, place: Region | None, *, bare: bool) -> None:
        """Move to a place on the screen, or hide if there is none.

        In a single row the pane is folded, and shows only its title and summary. A `bare` pane has
        no border.
        """
        if place != self.place:
            self.place, self.display = place, place is not None
            if place is not None:
                self.styles.offset = place.offset
                self.styles.width, self.styles.height = place.size
                classes = {"folded": place.height == 1 and not bare, "bare": bare}
                self.update_classes(classes, update=self.is_attached)  # Mounting styles it anyway.
                self._write_border()

    def set_note(self, note: Line, summary: Line = ()) -> None:
        """Set the note on the bottom border, and the summary that a folded pane shows."""
        if (note, summary) != (self._note, self._summary):
            self._note, self._summary = note, summary
            self._write_border()

    def set_title_suffix(self, suffix: str) -> None:
        """Set the words that follow the title."""
        if suffix != self._suffix:
            self._suffix = suffix
            self._write_border()

    @on(events.Resize)
    @on(events.DescendantFocus)
    def _hide_detail_if_short(self) -> None:
        """Hide the detail where the pane is short and not in use, to show more of the list."""
        if self.detail is not None:
            self.detail.set_class(
                self.size.height < ROOM_FOR_DETAIL and not self.has_focus_within, "hidden"
            )

    def take_focus(self) -> None:
        self.screen.set_focus(self.main, scroll_visible=False)

    def on_click(self) -> None:
        if not self.has_focus_within:
            self.take_focus()

    def _write_border(self) -> None:
        number = f"{self.NUMBER} " if self.NUMBER else ""
        title = [(number, "accent"), (self.TITLE, "bold")]
        if self.folded:
            summary = self._summary or self._note
            label = [("─ ", "border"), *title, ("  ", ""), *summary, (" ", "")]
        else:
            label = [*title, (self._suffix, "")]
        self.border_title = border_label(label)
        self.border_subtitle = border_label(self._note)


class ListPane(Pane, Generic[T]):
    """A pane around a list that typing can narrow."""

    def __init__(self, rows: Rows[T]) -> None:
        super().__init__()
        self.main = self.rows = rows
        self.field = LineInput(placeholder="Type to filter")
        self.field.display = False
        self.all: Sequence[T] = ()  # Every value, before the filter.
        self._names: list[str] = []  # The words of each, once the filter has needed them.

    def compose(self) -> ComposeResult:
        yield self.field
        yield self.rows

    def words(self, value: T) -> str:
        """Return the text that the filter looks in."""
        raise NotImplementedError

    def unfiltered(self) -> Sequence[T]:
        """Return the rows to show while nothing is typed. The filter looks in `all`."""
        return self.all

    def update_details(self) -> None:
        """Bring all that depends on the cursor up to date."""

    def show_rows(self, values: Sequence[T], *, select: object = None) -> None:
        """Show those of the values that pass the filter, with the cursor on the key `select`."""
        if values is not self.all:
            self.all, self._names = values, []
        if self.field.value:
            self._names = self._names or [self.words(value) for value in values]
            values = [values[number] for number in filter_names(self.field.value, self._names)]
        else:
            values = self.unfiltered()
        self.rows.show(values, select=select)
        self.update_details()

    def position(self) -> Line:
        count = len(self.rows.values)
        return [(f"{self.rows.cursor + 1:,} of {count:,}", "muted")] if count else []

    def start_filter(self) -> None:
        self.field.display = True
        self.screen.set_focus(self.field, scroll_visible=False)

    def clear_filter(self) -> None:
        if self.field.has_focus:
            self.take_focus()
        with self.field.prevent(Input.Changed):
            self.field.value, self.field.display = "", False
        self.show_rows(self.all)

    def on_input_changed(self) -> None:
        self.show_rows(self.all)
        self.rows.go(0)
        self.rows.report_move()

    def on_input_submitted(self) -> None:
        self.take_focus()
        self.field.display = bool(self.field.value)

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):  # The list takes its own, so these come from the filter.
            self.rows.action_move(1 if event.key == "down" else -1)

    def on_rows_moved(self) -> None:
        self.update_details()
