"""The packet's items as a tree of files and their units: what is in, what is out, and why."""

from collections.abc import Sequence

from textual.app import ComposeResult

from satchel.actions.edit import Move
from satchel.records.packet import Item, Out, Packet, Tier
from satchel.tui.panes.item_tree import Entry, File, Fold, ItemTree
from satchel.tui.panes.pane import ListPane
from satchel.tui.widgets.pager import DetailBox, Indent
from satchel.tui.widgets.paint import (
    Line,
    StyledText,
    fit_ref,
    fit_text,
    justify,
    width_of,
    wrapped_rows,
)
from satchel.tui.widgets.rows import Rows
from satchel.tui.words import detail_name, ref_name

BADGES = {"failed": "error", "conflict": "warning", "stale": "warning", "redacted": "warning"}
MARKS = {
    "■": "required",
    "●": "in",
    "○": "out",
    "+": "pinned",
    "-": "dropped by hand",
    "*": "marked, for K to keep",
    "▸ ▾": "a file, closed or open",
    "┄": "a guess: nobody linked it",
    "↓ ↑": "lost or gained room just now",
}
ORIGINS = {
    "required": "required",
    "declared": "linked",
    "scouted": "scouted",
    "inferred": "a guess",
    "manual": "pinned",
}
WHOLE_FILE = "the file"
NAMED_KINDS = ("outcome", "plan", "parent", "related")  # Their refs are only a task's id.
ROOM_FOR_REASONS = 64  # Columns. In fewer, only the current row's reason shows, below the list.


def mark_of(item: Item) -> StyledText:
    if item.choice:
        return ("-" if item.choice.detail == "omitted" else "+"), "accent bold"
    return ("■" if item.required else "●" if item.text else "○"), item.section


def why_lines(item: Item) -> list[Line]:
    """Say why an item is a candidate and what became of it, and then how it was found."""
    candidate = item.candidate
    origin = ORIGINS[item.origin]
    # "Linked: linked" would say it twice.
    reason = "" if candidate.reason == origin else f": {candidate.reason}"
    lines: list[Line] = [[(origin.capitalize(), item.section), (reason, "")]]
    if item.why_out:
        lines.append([(f"Out: {item.why_out}", "warning" if candidate.left_out else "muted")])
    joint = "┄ " if candidate.origin == "inferred" else "─ "
    steps = (step for step in candidate.chain if step != f"{candidate.ref} was {candidate.reason}")
    return lines + [[(Indent(joint), "muted"), (step, "muted")] for step in steps]


def key_of(entry: Entry) -> object:
    return (entry.path,) if isinstance(entry, File) else entry.ref


class ItemsPane(ListPane[Entry]):
    """The filter looks in every candidate, weak guesses too, and lists its hits flat."""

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
        self._moved: dict[str, int] = {}
        self._counts = ""
        self._room = 0  # What is left of the budget.
        self._nearby: set[str] = set()  # The refs that the packet names without quoting them.
        self.set_note([("no packet", "muted")])

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.detail

    def show(self, packet: Packet | None, moves: Sequence[Move], *, at: str | None = None) -> None:
        before, self._packet = self.rows.current, packet
        self._moved = {move.ref: move.cost for move in moves}
        items = packet.items if packet else ()
        self.rows.empty = "No item matches." if items else ""
        self._counts = "no packet"
        if packet:
            self._room = packet.budget.limit - packet.used
            self._nearby = {item.ref for item in packet.nearby}
            quoted = sum(bool(item.text) for item in items)
            self._counts = f"{quoted:,} in · {len(packet.nearby):,} nearby"
        if packet and packet.task.id != self._task_id:
            self._task_id, self._tree, self.marked = packet.task.id, ItemTree(), set()
            self.rows.show(())
            self.all = items
            self.clear_filter()
            before = None
        self.show_rows(items)
        if not at and isinstance(before, Item) and self.ref != before.ref:
            at = _successor(before, items)
        if at and self.ref != at:
            self.reveal(at)

    def reveal(self, ref: str) -> None:
        """Put the cursor on an item, and open its file if that is closed."""
        files = (entry for entry in self.rows.values if isinstance(entry, File))
        for file in files:
            if any(item.ref == ref for item in file.items):
                self._tree.give_row(file, ref)
        self.show_rows(self.all)
        keys = [key_of(entry) for entry in self.rows.values]
        if at := next((key for key in (ref, (ref,)) if key in keys), None):
            self.show_rows(self.all, at=at)

    def fold(self, *, more: bool) -> None:
        """Open or close the file that the cursor is on, or in."""
        above = reversed(self.rows.values[: self.rows.cursor + 1])
        file = next((entry for entry in above if not self._is_nested(entry)), None)
        if isinstance(file, File):
            self._tree.fold(file, more=more)
            self.show_rows(self.all, at=None if more else key_of(file))

    @property
    def file(self) -> File | None:
        entry = self.rows.current
        return entry if isinstance(entry, File) else None

    @property
    def item(self) -> Item | None:
        """The item under the cursor. For a file, its first quoted one, or else its likeliest."""
        entry = self.rows.current
        if not isinstance(entry, File):
            return entry
        return next(iter(entry.quoted), None) or max(entry.items, key=_likelihood)

    @property
    def where(self) -> str:
        item = self.item
        if not item or not item.candidate.path:
            return ""
        return f"{item.candidate.path}:{(item.runs[0] if item.runs else item.candidate.span)[0]}"

    @property
    def ref(self) -> str:
        entry = self.rows.current
        return "" if entry is None else entry.path if isinstance(entry, File) else entry.ref

    def words(self, value: Entry) -> str:
        if isinstance(value, File):
            return value.path
        words = (value.ref, ref_name(value.ref), _unit_name(value), *value.flags)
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
        is_out = self.item is not None and bool(self.item.why_out)
        reason = self.detail.texts[: 3 if self.file else 1 + is_out]
        needed = sum(len(wrapped_rows(text, self.size.width - 2)) for text in reason)
        self.detail.styles.height = max(needed, self.size.height // 5) + 1  # And its border.

    def _is_nested(self, entry: Entry) -> bool:
        return isinstance(entry, Item) and not self.field.value and entry.ref in self._tree.nested

    def _draw(self, entry: Entry, width: int) -> Line:
        if isinstance(entry, File):
            return self._draw_file(entry, width)
        candidate, dim = entry.candidate, "" if entry.text else "muted"
        mark, role = mark_of(entry)
        is_nested = self._is_nested(entry)
        start = [("  " if is_nested else "", ""), (mark, role), self._star(entry.ref)]
        end = [self._tag(entry), *self._cost(entry.cost, self._moved.get(entry.ref, 0), dim)]
        room = width - width_of(start) - width_of(end)
        reason = ""
        if width >= ROOM_FOR_REASONS:
            room = min(room, width // 2 - width_of(start))
            reason = candidate.left_out or candidate.reason.removeprefix(f"{self._task_id} ")
            reason = "" if reason == ref_name(candidate.ref) else reason
            reason = f" ┄ {reason}" if candidate.origin == "inferred" else f" {reason}"
        title = ref_name(candidate.ref) + (
            f" {candidate.kind}" if candidate.kind in NAMED_KINDS else ""
        )
        name = _unit_cell(entry, room) if is_nested else fit_ref(title, room)
        return justify([*start, (name, dim), (reason, "muted")], end, width)

    def _draw_file(self, file: File, width: int) -> Line:
        quoted = file.quoted
        dim = "" if quoted else "muted"
        start = [
            ("▸" if file.fold == Fold.CLOSED else "▾", file.items[0].section),
            self._star(file.path),
        ]
        change = sum(self._moved.get(item.ref, 0) for item in file.items)
        share = f" {len(quoted)} of {len(file.items)}" if file.hidden else ""
        cost = self._cost(sum(item.cost for item in quoted), change, dim) if quoted else []
        end = [(share, "muted"), *cost]
        name = fit_ref(file.path, width - width_of(start) - width_of(end))
        return [*start, (name, dim), *end]

    def _tag(self, item: Item) -> StyledText:
        """Say in a word what is most worth knowing about an item."""
        if flag := next((flag for flag in BADGES if flag in item.flags), None):
            return f" {flag.upper()}", f"{BADGES[flag]} bold"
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

    def _cost(self, cost: int, change: int, role: str) -> list[StyledText]:
        arrow = "↑" if change > 0 else "↓" if change else " "
        return [(arrow, "accent bold"), (f"{cost:>5,}", role)]


def _successor(gone: Item, items: Sequence[Item]) -> str | None:
    """Find the nearest part of the same file, as when an edit has renumbered a part's lines."""
    path, (start, end) = gone.candidate.path, gone.candidate.span

    def distance(item: Item) -> int:
        return abs(item.candidate.span[0] - start) + abs(item.candidate.span[1] - end)

    parts = [item for item in items if path and item.candidate.path == path]
    return min(parts, key=distance).ref if parts else None


def _likelihood(item: Item) -> float:
    return item.candidate.likelihood


def _unit_name(item: Item) -> str:
    """Name a part of a file: by its ref, or else by the first unit in its lines."""
    candidate = item.candidate
    if candidate.ref.removeprefix("./") == candidate.path:
        return WHOLE_FILE
    named = candidate.ref.removeprefix(candidate.path)
    if named.startswith(("::", "#")):
        return named.lstrip(":#").rpartition(".")[2] or named
    first, last = candidate.span
    units = sorted((x for x in candidate.units if first <= x.start <= last), key=lambda x: x.start)
    if names := list(dict.fromkeys(unit.name for unit in units if unit.name)):
        return names[0] + (f" +{len(names) - 1}" if names[1:] else "")
    return "imports" if any(unit.kind == "imports" for unit in units) else "lines"


def _unit_cell(item: Item, width: int) -> str:
    """Name a unit and its lines. Where both do not fit, a symbol's name is enough."""
    name, (start, end) = _unit_name(item), item.candidate.span
    if name == WHOLE_FILE:
        return fit_text(name, width)
    lines = f" {start}-{end}" if end > start else f" {start}"
    if "::" in item.ref and len(name + lines) > width:
        return fit_text(name, width)
    return fit_text(fit_text(name, width - len(lines)).rstrip() + lines, width)
