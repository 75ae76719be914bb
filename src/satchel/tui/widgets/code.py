"""An item's whole text with line numbers, in which the lines that a packet quotes are marked."""

from collections.abc import Collection, Sequence
from functools import partial

from satchel.records.packet import Item
from satchel.tui.widgets.pager import TAB, Pager, hanging_indent
from satchel.tui.widgets.paint import Line
from satchel.tui.widgets.syntax import coloured, suffix_of
from satchel.tui.workers import Worker

BLOCK = 200  # Lines that are coloured at a time.
DEFINES = ("def ", "func ", "function ", "fn ", "pub fn ", "export ", "public ", "private ")


class Code(Pager):
    """Lines count from 1 here, as in their file. They are coloured as they come into view."""

    def __init__(self, *, can_focus: bool = True) -> None:
        super().__init__(can_focus=can_focus)
        self.first = 1  # The number of the first line shown.
        self.quoted: Collection[int] = ()
        self.lit: Collection[int] = ()  # The lines that are drawn on the cursor's colour.
        self.worker = Worker(self)
        self._suffix = self._section = ""
        self._blocks: dict[int, Sequence[Line]] = {}

    def show_item(self, item: Item | None, first: int = 1, last: int | None = None) -> None:
        """Show some of the lines of an item's file or text, by default all."""
        lines = item.candidate.lines[first - 1 : last] if item else ()
        self.first, self._blocks = first, {}
        self._suffix, self._section = (suffix_of(item), item.section) if item else ("", "")
        self.gutter_width = len(str(first + len(lines))) + 2
        self.show_texts(
            "".join(lines).expandtabs(TAB).removesuffix("\n").split("\n") if lines else []
        )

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
        """Colour a block. The lexer starts at a definition above it, so not inside a string."""
        blocks, texts, earliest = self._blocks, self.texts, max(start - BLOCK, 0)
        above = (n for n in range(start, earliest, -1) if texts[n].lstrip().startswith(DEFINES))
        begin = next(above, earliest)

        def keep(lines: list[Line]) -> None:
            blocks[start] = lines[start - begin :]
            self.refresh()

        blocks[start] = ()
        work = partial(coloured, texts[begin : start + BLOCK], self._suffix)
        self.worker.run(str(start), work, keep, self.log.error)
