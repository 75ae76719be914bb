"""The exact text of the packet. Colour and the gutter are drawn over it, and never copied."""

from bisect import bisect_right

from textual.app import ComposeResult

from satchel.records.errors import SatchelError
from satchel.records.packet import Item, Packet, Request
from satchel.tui.panes.pane import Pane
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Pager, error_lines
from satchel.tui.widgets.paint import Line, Span, clip
from satchel.tui.widgets.syntax import block_lines
from satchel.tui.words import short
from satchel.tui.workers import Worker

REMEMBERED = 300  # Coloured blocks.


class PacketText(Pager):
    """Blocks are coloured on another thread, as they come into view."""

    GUTTER = 2

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.current: Item | None = None
        self._marked = range(0)
        self._blocks: dict[str, list[Line] | None] = {}
        self.worker = Worker(self)

    def show_packet(self, packet: Packet | None) -> None:
        self.items = [item for item in packet.items if item.text] if packet else []
        self.show_texts(packet.text.expandtabs(4).split("\n")[:-1] if packet else [])

    def point_at(self, item: Item | None, *, jump: bool = True) -> None:
        """Mark an item's block in the gutter, and with `jump` bring it into view."""
        self.current = item
        count = item.text.rstrip("\n").count("\n") + 1 if item and item.text else 0
        self._marked = range(item.line, item.line + count) if item else range(0)
        if item and count and jump:
            first, end = self.row_of(item.line), self.row_of(self._marked.stop)
            top, height = self.scroll_offset.y, self.size.height
            if first < top or end > top + height:
                lead = first if first < height // 2 else min(height // 8, 1)
                self.scroll_to(y=first - lead, animate=False, force=True)
        self.refresh()

    def item_at(self, number: int) -> Item | None:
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
        marked = self.current is not None and number in self._marked
        bar = ("▌", self.current.section) if self.current and marked else (" ", "")
        return [bar, ("↪" if wrapped else " ", "frame")]

    def _coloured(self, item: Item) -> list[Line] | None:
        def keep(lines: list[Line]) -> None:
            self._blocks[item.text] = lines
            self.refresh()

        if item.text not in self._blocks:
            if len(self._blocks) > REMEMBERED:
                self._blocks.clear()
            self._blocks[item.text] = None
            self.worker.run(item.text, lambda: block_lines(item), keep, self.log.error)
        return self._blocks[item.text]


class PreviewPane(Pane):
    NUMBER, TITLE = 4, "Preview"

    def __init__(self) -> None:
        super().__init__()
        self.main = self.text = PacketText()
        self.trouble = Pager(can_focus=False)
        self.trouble.add_class("trouble", "empty")
        self._packet: Packet | None = None
        self._about: list[Span] = []

    def compose(self) -> ComposeResult:
        yield self.trouble
        yield self.text

    def on_mount(self) -> None:
        self.watch(self.text, "scroll_y", self._describe, init=False)

    def show(
        self, packet: Packet | None, request: Request | None, trouble: SatchelError | None
    ) -> None:
        """Show a packet. With `trouble`, it is the last good one."""
        if packet is not self._packet:
            self._packet = packet
            self.text.show_packet(packet)
        self.trouble.show(error_lines(trouble) if trouble else [])
        self._about = [*Hint("e", "edit").line, (" · ", "muted")] if trouble else []
        if trouble and packet:
            self._about.insert(0, ("OLD · ", "warning bold"))
        if request:
            only = "declared only" if request.declared_only else ""
            words = [request.agent, only, request.format]
            self._about += [(f"{word} · ", "muted") for word in words if word]
        self._describe()

    def point_at(self, item: Item | None, *, jump: bool = True) -> None:
        self.text.point_at(item, jump=jump)
        self._describe()

    def _describe(self) -> None:
        place = f"line {self.text.top_line + 1:,} of {len(self.text.texts):,}"
        if (item := self.text.current) and not item.text and not self.has_focus_within:
            place = f"{clip(short(item.ref), 24)} is not in it"
        self.annotate([*self._about, (place, "muted")] if self._packet else self._about[:-1])
