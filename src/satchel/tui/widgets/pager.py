"""Wrapped text that scrolls, and that can be selected with the mouse."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar

from textual.geometry import Offset, Size
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from satchel.records.errors import SatchelError
from satchel.tui.widgets.paint import Line, fit_text, paint, plain, slice_line, wrapped_rows
from satchel.tui.widgets.rows import FAR, MOVES

TAB = 2  # Columns.
DEEPEST_HANG = 24  # Columns by which the later rows of a wrapped line may be indented.


class Indent(str):
    """Text that starts a line, such as a bullet. The line's other rows start to the right of it."""


def lines_of(text: str, roles: str = "") -> list[Line]:
    """Split text into lines that all have the same roles."""
    return [[(line.expandtabs(TAB), roles)] for line in text.removesuffix("\n").split("\n")]


def hanging_indent(text: str) -> int:
    """Return the indent for the later rows of a line of code: a little more than its own."""
    depth = len(text) - len(text.lstrip(" "))
    return min(depth + TAB, DEEPEST_HANG) if depth else 0


def error_lines(error: SatchelError) -> list[Line]:
    return [*lines_of(error.problem, "error"), *lines_of(error.remedy, "muted")]


def fact_lines(facts: dict[str, str]) -> list[Line]:
    """Lay facts out as a table of names and values."""
    return [[(Indent(fit_text(name, 9)), "muted"), (value, "")] for name, value in facts.items()]


class Pager(ScrollView, can_focus=True, inherit_bindings=False):
    """Shows lines, wrapped to its width.

    A line of text takes one or more rows of the screen. A `number` is a line's index, from 0. A
    subclass may override `styled` to colour lines as they come into view, and `margin`, `indent`
    and `background` to draw around them.
    """

    gutter_width = 1
    BINDINGS: ClassVar = [*MOVES]

    def __init__(self, lines: Sequence[Line] = (), *, can_focus: bool = True) -> None:
        super().__init__()
        self.can_focus = can_focus
        self.lines = lines
        self.texts = [plain(line) for line in lines]
        # Each row is a line's number, and the start and end of its slice. They are plain tuples
        # because every line of a long file is wrapped again on each resize.
        self._rows: list[tuple[int, int, int]] = []
        self._width = 0

    def show(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self.show_texts([plain(line) for line in lines])

    def show_texts(self, texts: list[str]) -> None:
        """Show lines without roles, for a subclass that supplies those in `styled`."""
        self.texts = texts
        self.set_class(not texts, "empty")
        self._wrap(self._width)

    def styled(self, number: int) -> Line:
        """Return a line with its roles."""
        return self.lines[number]

    def margin(self, number: int, *, wrapped: bool) -> Line:
        """Return what is drawn left of a row. `wrapped` is true for all but a line's first row."""
        return [(" " * (self.gutter_width + (self.indent(number) if wrapped else 0)), "")]

    def indent(self, number: int) -> int:
        """Count the cells by which a wrapped line's later rows hang."""
        if not self.lines or not self.lines[number]:
            return 0
        text, _ = self.lines[number][0]
        return len(text) if isinstance(text, Indent) else 0

    def background(self, number: int) -> str:
        """Return the roles that lie beneath a line."""
        return ""

    def line_at(self, y: int) -> int:
        """Return the number of the line that a row of the widget shows."""
        if not self._rows:
            return 0
        row = min(self.scroll_offset.y + y, len(self._rows) - 1)
        number, _, _ = self._rows[row]
        return number

    @property
    def top_line(self) -> int:
        return self.line_at(0)

    def row_of(self, number: int) -> int:
        """Return the first row of a line, counted from the top of the whole text."""
        return bisect_left(self._rows, (number, 0, 0))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows if width == self._width else self._rows_at(width))

    def on_resize(self) -> None:
        if self.size.width != self._width:
            top = self.top_line
            self._wrap(self.size.width)
            self.scroll_to(y=self.row_of(top), animate=False, force=True)

    def render_line(self, y: int) -> Strip:
        self.on_resize()  # A frame can be drawn before the event arrives, and would be blank.
        width, row = self.scrollable_content_region.width, self.scroll_offset.y + y
        if row >= len(self._rows):
            return paint(self, [], width)
        number, start, end = self._rows[row]
        line = slice_line(self._selected(number), start, end)
        margin = self.margin(number, wrapped=start > 0)
        strip = paint(self, [*margin, *line], width, self.background(number))
        return strip.apply_offsets(start - len(plain(margin)), number)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        # A selection that reaches into the gutter has a negative column.
        start, end = (point and Offset(max(point.x, 0), point.y) for point in selection)
        return Selection(start, end).extract("\n".join(self.texts)), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

    def action_move(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_y + rows, animate=False)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def _selected(self, number: int) -> Line:
        """Return a styled line, with the part that the mouse has selected in reverse video."""
        line = self.styled(number)
        selection = self.text_selection
        span = selection.get_span(number) if selection else None
        if not span:
            return line
        start, end = span
        start = max(start, 0)
        end = FAR if end == -1 else max(end, 0)  # To Textual, -1 is the end of the line.
        selected = [(text, f"{roles} reverse") for text, roles in slice_line(line, start, end)]
        return [*slice_line(line, 0, start), *selected, *slice_line(line, end, FAR)]

    def _wrap(self, width: int) -> None:
        self._width = width
        self._rows = self._rows_at(width) if width else []
        self.virtual_size = Size(0, len(self._rows))
        self.refresh()

    def _rows_at(self, width: int) -> list[tuple[int, int, int]]:
        room = width - self.gutter_width - 1  # The last column is the scrollbar's.
        rows = []
        for number, text in enumerate(self.texts):
            if len(text) <= room and text.isascii():  # Most lines, and far quicker to tell.
                rows.append((number, 0, len(text)))
            else:
                rows += [(number, *row) for row in wrapped_rows(text, room, self.indent(number))]
        return rows


class DetailBox(Pager):
    """Sits below a list, and says more about the row that the cursor is on."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        super().__init__(lines, can_focus=False)
        self.set_class(not lines, "empty", update=False)
