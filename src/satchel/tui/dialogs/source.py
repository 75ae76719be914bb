"""All of one item's text, with the lines that the packet quotes marked."""

from typing import ClassVar

from textual.binding import Binding

from satchel.records.packet import Item
from satchel.tui.dialogs.base import Read
from satchel.tui.panes.items import why_lines
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Indent
from satchel.tui.widgets.paint import label
from satchel.tui.widgets.syntax import coloured, suffix_of


class SourceDialog(Read):
    BINDINGS: ClassVar = [Binding("tab", "next_part", priority=True)]

    def __init__(self, item: Item) -> None:
        first, last = item.candidate.span
        texts = [line.rstrip("\n").expandtabs(4) for line in item.candidate.lines[first - 1 : last]]
        quoted = {number for start, end in item.runs for number in range(start, end + 1)}
        lines = [*why_lines(item), []]
        offset = len(lines) - first
        for number, line in enumerate(coloured(texts, suffix_of(item)), first):
            bar = "▌" if number in quoted else " "
            role = item.section if number in quoted else "frame"
            lines.append([(Indent(f"{bar}{number:>{len(str(last))}} "), role), *line])
        super().__init__(item.ref, lines, classes="large")
        self._starts = [start + offset for start, _ in item.runs]
        if quoted:
            self.keys.hints = [*self.keys.hints, Hint("tab", "next packed part")]
            packed = f" {len(quoted):,} of {len(texts):,} lines are in the packet"
            self.box.border_subtitle = label([("▌", item.section), (packed, "muted")])

    def action_next_part(self) -> None:
        if self._starts:
            self.pager.scroll_to(y=self.pager.row_of(self._starts[0]) - 1, animate=False)
            self._starts.append(self._starts.pop(0))
