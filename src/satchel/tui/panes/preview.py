"""The exact text of the packet. Colour and the gutter are drawn over it, and never copied."""

from bisect import bisect_right

from textual.app import ComposeResult

from satchel.records.errors import SatchelError
from satchel.records.packet import Item, Packet, Request
from satchel.records.text import counted
from satchel.tui.panes.pane import Pane
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.code import Code
from satchel.tui.widgets.pager import TAB, Pager, error_lines, hanging_indent
from satchel.tui.widgets.paint import Line, StyledText, fit_ref
from satchel.tui.widgets.rows import rows_in_view
from satchel.tui.widgets.syntax import block_lines
from satchel.tui.words import short_ref
from satchel.tui.workers import Worker

MOST_CACHED_BLOCKS = 300
LONGEST_OUT = 400  # Lines that are shown of an item that is not in the packet.


def _best_line(item: Item) -> int:
    """Return the line of an item's block at which its best unit starts, counted from 0.

    The best unit is the one that best matches the task. If there is none in the block, this is 0.
    """
    candidate = item.candidate
    if item.section != "source" or not candidate.units or not candidate.units[0].score:
        return 0
    start = candidate.units[0].start
    offset = item.text.find("".join(candidate.lines[start - 1 : start + 1]))
    return item.text.count("\n", 0, max(offset, 0))


def _request_words(request: Request) -> list[str]:
    """Name a request's settings for the pane's border, ending with its format."""
    words = []
    if request.agent:
        words.append(request.agent)
    if request.declared_only:
        words.append("linked only")
    if request.note:
        words.append("instructed")
    return [*words, request.format]


class PacketText(Pager):
    """The packet's text, with a bar in the gutter beside the current item's block.

    Blocks are coloured on another thread as they come into view, and are plain until then.
    """

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.current: Item | None = None
        self._marked = range(0)
        # The coloured lines of each block, by its text. None while the worker is at it.
        self._blocks: dict[str, list[Line] | None] = {}
        self.worker = Worker(self)

    def show_packet(self, packet: Packet | None) -> None:
        self.items = [item for item in packet.items if item.text] if packet else []
        self.show_texts(packet.text.expandtabs(TAB).split("\n")[:-1] if packet else [])

    def point_at(self, item: Item | None, *, jump: bool = True) -> None:
        """Mark an item's block in the gutter, and with `jump` bring it into view."""
        self.current = item
        self._marked = range(0)
        if item and item.text:
            line_count = item.text.rstrip("\n").count("\n") + 1
            self._marked = range(item.line, item.line + line_count)
            if jump and rows_in_view(self):
                self._reveal(item)
        self.refresh()

    def _reveal(self, item: Item) -> None:
        """Show a block from its top. One whose best lines would be out of view starts at those."""
        first, end = self.row_of(item.line), self.row_of(self._marked.stop)
        top, height = self.scroll_offset.y, self.size.height
        best = self.row_of(item.line + _best_line(item))
        if best - first > height * 2 // 3:
            self.scroll_to(y=best - 2, animate=False, force=True)
        elif first < top or end > top + height:
            # A block near the start is shown with all that comes before it.
            lead = first if first < height // 2 else min(height // 8, 1)
            self.scroll_to(y=first - lead, animate=False, force=True)

    def item_at(self, number: int) -> Item | None:
        """Return the item whose block holds a line, or None for the packet's own text."""
        before = bisect_right(self.items, number, key=lambda item: item.line)
        item = self.items[before - 1] if before else None
        return item if item and number < item.line + item.text.count("\n") else None

    def styled(self, number: int) -> Line:
        text = self.texts[number]
        if not (item := self.item_at(number)):
            return [(text, "bold" if text.startswith(("#", "<")) else "muted")]
        if number == item.line:
            end = text.find(item.ref) + len(item.ref) if item.ref in text else len(text)
            return [(text[:end], f"{item.section} bold"), (text[end:], "muted")]
        block = self._coloured(item)
        return block[number - item.line] if block else [(text, "")]

    def margin(self, number: int, *, wrapped: bool) -> Line:
        bar = (" ", "")
        if self.current and number in self._marked:
            bar = ("▌", self.current.section)
        hang = self.indent(number) if wrapped else 0
        return [bar, ("↪ ".rjust(hang) if hang else "", "frame")]

    def indent(self, number: int) -> int:
        item = self.item_at(number)
        is_code = item is not None and item.section == "source" and number > item.line
        return hanging_indent(self.texts[number]) or (TAB if is_code else 0)

    def _coloured(self, item: Item) -> list[Line] | None:
        """Return an item's coloured lines. If they are not ready, ask for them and return None."""

        def keep(lines: list[Line]) -> None:
            self._blocks[item.text] = lines
            self.refresh()

        if item.text not in self._blocks:
            if len(self._blocks) > MOST_CACHED_BLOCKS:
                self._blocks.clear()
            self._blocks[item.text] = None
            self.worker.run(item.text, lambda: block_lines(item), keep, self.log.error)
        return self._blocks[item.text]


class PreviewPane(Pane):
    """Shows the packet. While Items is on an item that is out, it shows that text instead."""

    NUMBER, TITLE = 4, "Preview"

    def __init__(self) -> None:
        super().__init__()
        self.main = self.text = PacketText()
        self.left_out = Code(can_focus=False)
        self.left_out.display = False
        self.error_box = Pager(can_focus=False)
        self.error_box.add_class("error-box", "empty", update=False)
        self._packet: Packet | None = None
        self._about: list[StyledText] = []  # How the note on the border starts.
        self._update_note()

    def compose(self) -> ComposeResult:
        yield self.error_box
        yield self.text
        yield self.left_out

    def on_mount(self) -> None:
        self.watch(self.text, "scroll_y", self._update_note, init=False)

    def show(
        self, packet: Packet | None, request: Request | None, error: SatchelError | None
    ) -> None:
        """Show a packet. With an `error`, it is the last good one."""
        if packet is not self._packet:
            self._packet = packet
            self.text.show_packet(packet)
        self.error_box.show(error_lines(error) if error else [])
        self._about = []
        if error and packet:
            self._about.append(("OLD · ", "warning bold"))
        if error:
            self._about += [*Hint("e", "edit").line, (" · ", "muted")]
        if request:
            self._about += [(f"{word} · ", "muted") for word in _request_words(request)]
        self._update_note()

    def point_at(self, item: Item | None, *, jump: bool = True) -> None:
        self.text.point_at(item, jump=jump)
        is_left_out = item and not item.text and item.candidate.lines
        self._show_left_out(item if jump and is_left_out else None)

    def take_focus(self) -> None:
        self._show_left_out(None)
        super().take_focus()

    def _show_left_out(self, item: Item | None) -> None:
        if item:
            first, last = item.candidate.span
            self.left_out.show_item(item, first, min(last, first + LONGEST_OUT))
            self.left_out.scroll_home(animate=False)
        self.left_out.display = item is not None
        self.set_title_suffix(" · not in the packet; space puts it in" if item else "")
        self._update_note()

    def _update_note(self) -> None:
        place = f"line {self.text.top_line + 1:,} of {len(self.text.texts):,}"
        if self.left_out.display and (item := self.text.current):
            place = f"{fit_ref(short_ref(item.ref), 40).rstrip()} is not in it"
        if self._packet:
            lines = counted(len(self.text.texts), "line")
            self.set_note([*self._about, (place, "muted")], [*self._about, (lines, "muted")])
        else:
            self.set_note(self._about[:-1], [("no packet", "muted")])
