"""A list with a cursor that draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from satchel.tui.widgets.paint import Line, paint

T = TypeVar("T")
FAR = 1_000_000_000  # More rows or characters than anything has.
# With priority, keys take effect in the order typed, however quickly they come.
MOVES = (
    Binding("up,k", "move(-1)", priority=True),
    Binding("down,j", "move(1)", priority=True),
    Binding("pageup", "page(-1)", priority=True),
    Binding("pagedown", "page(1)", priority=True),
    Binding("home,g", f"move(-{FAR})", priority=True),
    Binding("end,G", f"move({FAR})", priority=True),
)


def rows_in_view(widget: Widget) -> int:
    """Return a widget's height; 0 in a folded pane, where Textual still gives it one row."""
    is_folded = isinstance(widget.parent, Widget) and not widget.parent.content_size.height
    return 0 if is_folded else widget.size.height


class Rows(ScrollView, Generic[T], can_focus=True, inherit_bindings=False):
    """Shows values through `draw(value, width)`, and reports what the user did with them.

    Textual's OptionList measures every option whenever the list changes, which is too slow for a
    filter over thousands of tasks.
    """

    ALLOW_SELECT = False
    BINDINGS: ClassVar = [*MOVES, Binding("enter", "open", priority=True)]

    @dataclass
    class Moved(Message):
        """The user put the cursor on another row."""

        rows: "Rows[Any]"

    @dataclass
    class Opened(Message):
        """Enter or a double click."""

        rows: "Rows[Any]"

    @dataclass
    class Marked(Message):
        """A click on the mark that starts a row."""

        rows: "Rows[Any]"

    def __init__(
        self,
        draw: Callable[[T, int], Line],
        key: Callable[[T], object] = lambda value: value,
        *,
        empty: str = "",
    ) -> None:
        super().__init__()
        self.draw, self.key, self.empty = draw, key, empty
        self.inset: Callable[[T], int] = lambda value: 0  # Cells before a row's mark.
        self.values: Sequence[T] = ()
        self.cursor = 0

    @property
    def current(self) -> T | None:
        return self.values[self.cursor] if self.values else None

    def show(self, values: Sequence[T], *, select: object = None) -> None:
        """Replace the rows. The cursor goes to the key `select`, or else stays with its value.

        If no row has that key, it goes to the first.
        """
        if select is None and self.values:
            select = self.key(self.values[self.cursor])
        self.values = values
        self.virtual_size = Size(0, len(values))
        if self.cursor >= len(values) or self.key(values[self.cursor]) != select:
            matches = (index for index, value in enumerate(values) if self.key(value) == select)
            self.go(next(matches, 0))
        self.refresh()

    def go(self, index: int) -> None:
        """Move the cursor without reporting it."""
        self.cursor = max(0, min(index, len(self.values) - 1))
        self._reveal()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, index = self.scrollable_content_region.width, self.scroll_offset.y + y
        if index >= len(self.values):
            return paint(self, [(f" {self.empty}", "muted")] if index == 0 else [], width)
        is_current = index == self.cursor
        is_lit = is_current and (self.has_focus or not self.can_focus)
        pointer = ("▶" if is_current else " ", "accent" if is_lit else "muted")
        line = [pointer, *self.draw(self.values[index], width - 2)]
        return paint(self, line, width, "on-cursor" if is_lit else "")

    def action_move(self, rows: int) -> None:
        before = self.cursor
        self.go(before + rows)
        if self.cursor != before:
            self.report_move()

    def report_move(self) -> None:
        """Post a Moved message for the current row."""
        # A message stops bubbling at its sender, which by default is whoever made the call.
        self.post_message(self.Moved(self).set_sender(self))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def action_open(self) -> None:
        if self.values:
            self.post_message(self.Opened(self))

    def on_click(self, event: events.Click) -> None:
        index = self.scroll_offset.y + event.y
        if event.x >= self.scrollable_content_region.width or index >= len(self.values):
            return
        self.action_move(index - self.cursor)
        if event.x <= 2 + self.inset(self.values[index]):
            self.post_message(self.Marked(self))
        elif event.chain == 2:
            self.action_open()

    def on_resize(self) -> None:
        self._reveal()
        if self.show_vertical_scrollbar:  # It has missed whatever scrolled while it was hidden.
            self.vertical_scrollbar.position = self.scroll_y

    def _reveal(self) -> None:
        """Scroll as little as possible to show the cursor, and a row on either side of it."""
        if height := rows_in_view(self):
            margin = min(1, (height - 1) // 2)
            top = max(self.scroll_offset.y, self.cursor + margin + 1 - height)
            self.scroll_to(y=min(top, self.cursor - margin), animate=False, force=True)
