"""The packet's items as a tree of files and their units: what is in, what is out, and why."""

from collections.abc import Sequence

from textual.app import ComposeResult

from satchel.actions.edit import Move
from satchel.records.packet import Item, Out, Packet, Tier
from satchel.tui.panes.item_labels import (
    cost_cells,
    mark_of,
    title_of,
    unit_cell,
    unit_name,
    why_lines,
)
from satchel.tui.panes.item_tree import Entry, FileRow, Fold, ItemTree
from satchel.tui.panes.pane import ListPane
from satchel.tui.widgets.code import first_line
from satchel.tui.widgets.pager import DetailBox
from satchel.tui.widgets.paint import (
    Line,
    StyledText,
    fit_ref,
    justify,
    width_of,
    wrapped_rows,
)
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import detail_name, ref_name

BADGES = {"failed": "error", "conflict": "warning", "stale": "warning", "redacted": "warning"}
ROOM_FOR_REASONS = 64  # Columns. In fewer, only the current row's reason shows, below the list.


def key_of(entry: Entry) -> object:
    """Identify a row. A file's key is a tuple, because an item's ref may be the same path."""
    return (entry.path,) if isinstance(entry, FileRow) else entry.ref


class ItemsPane(ListPane[Entry]):
    """Lists a packet's items by file, with the reason for the current one below the list.

    The filter looks in every candidate, including the weak guesses that the tree leaves out, and
    lists its hits without nesting.
    """

    NUMBER, TITLE = 3, "Items"

    def __init__(self) -> None:
        super().__init__(Rows(self._draw, key_of))
        self.rows.inset = lambda entry: 2 if self._is_nested(entry) else 0
        self.detail: DetailBox = DetailBox()
        self.activities: dict[str, str] = {}  # What each job is doing: "indexing 412/1,900".
        self.marked: set[str] = set()  # Refs and paths.
        self._tree = ItemTree()
        self._packet: Packet | None = None
        self._task_id = ""
        self._moved: dict[str, int] = {}  # The room that each ref gained in the last edit.
        self._counts = ""
        self._room = 0  # What is left of the budget.
        self._nearby: set[str] = set()  # The refs that the packet names without quoting them.
        self.set_note([("no packet", "muted")])

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.detail

    def show(
        self, packet: Packet | None, moves: Sequence[Move], *, select: str | None = None
    ) -> None:
        """Show a packet, with the `moves` of the last edit marked.

        The cursor goes to the ref `select`. Without one it stays on its item or, if that is gone,
        goes to the nearest part of the same file.
        """
        before, self._packet = self.rows.current, packet
        self._moved = {move.ref: move.cost for move in moves}
        items = packet.items if packet else ()
        self.rows.empty = "No item matches." if items else ""
        self._measure(packet)
        if packet and packet.task.id != self._task_id:
            self._start_task(packet)
            before = None
        self.show_rows(items)
        if not select and isinstance(before, Item) and self.ref != before.ref:
            select = _successor(before, items)
        if select and self.ref != select:
            self.reveal(select)

    def _measure(self, packet: Packet | None) -> None:
        """Work out what the border and the rows' tags say about a packet."""
        if not packet:
            self._counts = "no packet"
            return
        self._room = packet.budget.limit - packet.used
        self._nearby = {item.ref for item in packet.nearby}
        quoted = sum(bool(item.text) for item in packet.items)
        self._counts = f"{quoted:,} in · {len(packet.nearby):,} nearby"

    def _start_task(self, packet: Packet) -> None:
        """Forget the last task's folds, marks, cursor and filter."""
        self._task_id = packet.task.id
        self._tree = ItemTree()
        self.marked = set()
        self.rows.show(())
        self.all = packet.items
        self.clear_filter()

    def reveal(self, ref: str) -> None:
        """Put the cursor on an item or a file. An item's file is opened if it is closed."""
        for entry in self.rows.values:
            if isinstance(entry, FileRow) and any(item.ref == ref for item in entry.items):
                self._tree.give_row(entry, ref)
        self.show_rows(self.all)
        keys = {key_of(entry) for entry in self.rows.values}
        if ref in keys:
            self.show_rows(self.all, select=ref)
        elif (ref,) in keys:
            self.show_rows(self.all, select=(ref,))

    def fold(self, *, more: bool) -> None:
        """Open or close the file that the cursor is on, or in."""
        above = reversed(self.rows.values[: self.rows.cursor + 1])
        file = next((entry for entry in above if not self._is_nested(entry)), None)
        if isinstance(file, FileRow):
            self._tree.fold(file, more=more)
            self.show_rows(self.all, select=None if more else key_of(file))

    @property
    def file(self) -> FileRow | None:
        entry = self.rows.current
        return entry if isinstance(entry, FileRow) else None

    @property
    def item(self) -> Item | None:
        """The item under the cursor. For a file, its first quoted one, or else its likeliest."""
        entry = self.rows.current
        if not isinstance(entry, FileRow):
            return entry
        return next(iter(entry.quoted), None) or max(entry.items, key=_likelihood)

    @property
    def where(self) -> str:
        item = self.item
        if not item or not item.candidate.path:
            return ""
        return f"{item.candidate.path}:{first_line(item)}"

    @property
    def ref(self) -> str:
        entry = self.rows.current
        if entry is None:
            return ""
        return entry.path if isinstance(entry, FileRow) else entry.ref

    def words(self, value: Entry) -> str:
        if isinstance(value, FileRow):
            return value.path
        words = (value.ref, ref_name(value.ref), unit_name(value), *value.flags)
        return " ".join(dict.fromkeys(words))

    def unfiltered(self) -> Sequence[Entry]:
        return self._tree.entries(self._packet) if self._packet else ()

    def update_details(self) -> None:
        lines = why_lines(self.item) if self.item else []
        if file := self.file:
            more = " → shows more." if file.hidden else ""
            counts = f"{len(file.quoted):,} of its {len(file.items):,} listed parts are in.{more}"
            lines = [[(file.path, "source")], [(counts, "muted")], *lines[:1]]
        self.detail.show(lines)
        self._size_detail()
        busy = [(f"{words} · ", "accent") for words in self.activities.values() if words]
        self.set_note([*busy, (self._counts, "muted")] if self._counts else busy)

    def on_resize(self) -> None:
        self._size_detail()

    def _size_detail(self) -> None:
        """Keep one height, so that the list holds still, but never cut the reason short."""
        if self.file:
            reason_lines = 3  # Its path, its counts and its reason.
        elif self.item and self.item.why_out:
            reason_lines = 2
        else:
            reason_lines = 1
        reason = self.detail.texts[:reason_lines]
        needed = sum(len(wrapped_rows(text, self.size.width - 2)) for text in reason)
        self.detail.styles.height = max(needed, self.size.height // 5) + 1  # And its border.

    def _is_nested(self, entry: Entry) -> bool:
        return isinstance(entry, Item) and not self.field.value and entry.ref in self._tree.nested

    def _draw(self, entry: Entry, width: int) -> Line:
        if isinstance(entry, FileRow):
            return self._draw_file(entry, width)
        return self._draw_item(entry, width)

    def _draw_item(self, item: Item, width: int) -> Line:
        """Draw an item's mark, its name, its reason if there is room, its tag and its cost."""
        role = "" if item.text else "muted"
        is_nested = self._is_nested(item)
        indent = "  " if is_nested else ""
        start = [(indent, ""), mark_of(item), self._star(item.ref)]
        end = [self._tag(item), *cost_cells(item.cost, self._moved.get(item.ref, 0), role)]
        room = width - width_of(start) - width_of(end)
        reason = ""
        if width >= ROOM_FOR_REASONS:
            room = min(room, width // 2 - width_of(start))
            reason = self._short_reason(item)
        name = unit_cell(item, room) if is_nested else fit_ref(title_of(item), room)
        return justify([*start, (name, role), (reason, "muted")], end, width)

    def _short_reason(self, item: Item) -> str:
        """Give an item's reason for its row, without repeating the task's id or its name."""
        candidate = item.candidate
        reason = candidate.left_out or candidate.reason.removeprefix(f"{self._task_id} ")
        if reason == ref_name(candidate.ref):
            reason = ""
        return f" ┄ {reason}" if candidate.origin == "inferred" else f" {reason}"

    def _draw_file(self, file: FileRow, width: int) -> Line:
        quoted = file.quoted
        role = "" if quoted else "muted"
        start = [
            ("▸" if file.fold == Fold.CLOSED else "▾", file.items[0].section),
            self._star(file.path),
        ]
        change = sum(self._moved.get(item.ref, 0) for item in file.items)
        share = f" {len(quoted)} of {len(file.items)}" if file.hidden else ""
        cost = cost_cells(sum(item.cost for item in quoted), change, role) if quoted else []
        end = [(share, "muted"), *cost]
        name = fit_ref(file.path, width - width_of(start) - width_of(end))
        return [*start, (name, role), *end]

    def _tag(self, item: Item) -> StyledText:
        """Say in a word what is most worth knowing about an item."""
        for flag, role in BADGES.items():
            if flag in item.flags:
                return f" {flag.upper()}", f"{role} bold"
        if item.candidate.left_out:
            return " unread", "warning"
        if item.text and item.detail != "whole":
            return f" {detail_name(item.detail)}", "muted"
        if item.why_out == Out.FOR_SIZE and item.cost > self._room:
            return " no room", "muted"
        if item.candidate.tier == Tier.SCOUTED and not item.choice:
            return " scouted", "muted"
        return (" nearby" if item.ref in self._nearby else ""), "muted"

    def _star(self, ref: str) -> StyledText:
        return "*" if ref in self.marked else " ", "accent bold"


def _successor(gone: Item, items: Sequence[Item]) -> str | None:
    """Find the nearest part of the same file, as when an edit has renumbered a part's lines."""
    path = gone.candidate.path
    old_start, old_end = gone.candidate.span

    def distance(item: Item) -> int:
        start, end = item.candidate.span
        return abs(start - old_start) + abs(end - old_end)

    parts = [item for item in items if path and item.candidate.path == path]
    return min(parts, key=distance).ref if parts else None


def _likelihood(item: Item) -> float:
    return item.candidate.likelihood
