"""An item's whole text with line numbers, in which the lines that a packet quotes are marked."""

from collections.abc import Collection, Sequence
from functools import partial

from satchel.records.packet import Item
from satchel.tui.widgets.pager import TAB, Pager, hanging_indent
from satchel.tui.widgets.paint import Line
from satchel.tui.widgets.syntax import coloured, suffix_of
from satchel.tui.workers import Worker

BLOCK = 200  # Lines that are coloured at a time.
DEFINITION_STARTS = (
    "def ",
    "func ",
    "function ",
    "fn ",
    "pub fn ",
    "export ",
    "public ",
    "private ",
)


def first_line(item: Item) -> int:
    """Return the first line of an item that the packet quotes, or else the item's own first."""
    start, _ = item.runs[0] if item.runs else item.candidate.span
    return start


class Code(Pager):
    """Numbered lines of code, which are coloured on another thread as they come into view.

    A `line` is a line of the file, counted from 1. A `number`, as in Pager, counts the lines that
    are shown from 0.
    """

    def __init__(self, *, can_focus: bool = True) -> None:
        super().__init__(can_focus=can_focus)
        self.first = 1  # The line of the file that is shown first.
        self.quoted: Collection[int] = ()  # The lines that get a bar in the gutter.
        self.lit: Collection[int] = ()  # The lines that are drawn on the cursor's colour.
        self.worker = Worker(self)
        self._suffix = self._section = ""
        self._blocks: dict[int, Sequence[Line]] = {}

    def show_item(self, item: Item | None, first: int = 1, last: int | None = None) -> None:
        """Show some of the lines of an item's file or text, by default all."""
        self.first = first
        self._blocks = {}
        self._suffix = suffix_of(item) if item else ""
        self._section = item.section if item else ""
        lines = item.candidate.lines[first - 1 : last] if item else ()
        self.gutter_width = len(str(first + len(lines))) + 2
        text = "".join(lines).expandtabs(TAB).removesuffix("\n")
        self.show_texts(text.split("\n") if lines else [])

    def scroll_to_line(self, line: int, above: int) -> None:
        """Bring a line into view, with some rows above it."""
        self.on_resize()
        top = self.row_of(line - self.first) - above
        self.scroll_to(y=max(top, 0), animate=False, force=True, immediate=True)

    def styled(self, number: int) -> Line:
        start, offset = number - number % BLOCK, number % BLOCK
        if start not in self._blocks:
            self._colour(start)
        block = self._blocks[start]
        return block[offset] if block else [(self.texts[number], "")]

    def margin(self, number: int, *, wrapped: bool) -> Line:
        line = number + self.first
        is_quoted = line in self.quoted
        label = f"{'↪' if wrapped else line:>{self.gutter_width - 2}} "
        hang = " " * self.indent(number) if wrapped else ""
        return [
            ("▌" if is_quoted else " ", self._section),
            (label + hang, self._section if is_quoted else "muted"),
        ]

    def indent(self, number: int) -> int:
        return hanging_indent(self.texts[number])

    def background(self, number: int) -> str:
        return "on-cursor" if number + self.first in self.lit else ""

    def _colour(self, start: int) -> None:
        """Have the worker colour the block that begins at `start`."""
        blocks = self._blocks  # `show_item` replaces it, so a late result lands in the old one.
        begin = self._lexer_start(start)

        def keep(lines: list[Line]) -> None:
            blocks[start] = lines[start - begin :]
            self.refresh()

        blocks[start] = ()
        work = partial(coloured, self.texts[begin : start + BLOCK], self._suffix)
        self.worker.run(str(start), work, keep, self.log.error)

    def _lexer_start(self, start: int) -> int:
        """Find a definition at or above a block, so that the lexer does not start in a string."""
        earliest = max(start - BLOCK, 0)
        for number in range(start, earliest, -1):
            if self.texts[number].lstrip().startswith(DEFINITION_STARTS):
                return number
        return earliest
