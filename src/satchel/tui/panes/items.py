"""Every candidate for the packet, in or out, and why."""

from collections.abc import Sequence

from textual.app import ComposeResult

from satchel.actions.edit import Move
from satchel.records.packet import Item, Packet
from satchel.tui.panes.pane import ListPane
from satchel.tui.widgets.pager import Detail, Indent
from satchel.tui.widgets.paint import Line, path_cell, spread
from satchel.tui.widgets.rows import Rows

BADGES = {"failed": "error", "conflict": "warning", "stale": "warning", "redacted": "warning"}
MARKS = {
    "■": "required",
    "●": "in",
    "○": "out",
    "+": "pinned",
    "-": "removed by hand",
    "┄": "inferred",
    "↓": "lost room in the last edit",
    "↑": "gained room in the last edit",
}


def mark_of(item: Item) -> tuple[str, str]:
    if item.choice:
        return ("-" if item.choice.detail == "omitted" else "+"), "accent bold"
    return ("■" if item.required else "●" if item.text else "○"), item.section


def why_lines(item: Item) -> list[Line]:
    """Say how an item came to be a candidate, and what became of it."""
    of = item.candidate
    told = any(of.reason in step for step in of.chain)
    about = item.origin if told else f"{item.origin} · {of.reason}"
    lines: list[Line] = [[(of.ref, item.section), (f" · {about}", "muted")]]
    joint = "┄ " if of.origin == "inferred" else "─ "
    lines += [[(Indent(joint), "muted"), (step, "")] for step in of.chain]
    if item.why_out:
        lines.append(
            [(Indent("○ "), "muted"), (item.why_out, "warning" if of.left_out else "muted")]
        )
    return lines


class ItemsPane(ListPane[Item]):
    NUMBER, TITLE = 3, "Items"

    def __init__(self) -> None:
        super().__init__(Rows(self._draw, lambda item: item.candidate.ref))
        self.detail: Detail = Detail()
        self.activity = ""  # What is still being done to the list: "indexing 412/1,900".
        self._task_id = ""
        self._moved: dict[str, int] = {}
        self._ref_width = self._cost_width = self._in = 0

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self.detail

    def show(self, packet: Packet | None, moves: Sequence[Move], *, at: str | None = None) -> None:
        items = packet.items if packet else ()
        self._moved = {move.ref: move.cost for move in moves}
        self._ref_width = max((len(item.candidate.ref) for item in items), default=0)
        self._cost_width = len(f"{max((item.cost for item in items), default=0):,}".rjust(5))
        self._in = sum(bool(item.text) for item in items)
        self.rows.empty = "No item matches." if items else ""
        if packet and packet.task.id != self._task_id:
            self._task_id = packet.task.id
            self.all = ()
            self.clear_filter()
        self.fill(items, at=at)

    @property
    def where(self) -> str:
        item = self.rows.current
        if not item or not item.candidate.path:
            return ""
        return f"{item.candidate.path}:{(item.runs[0] if item.runs else item.candidate.span)[0]}"

    @property
    def ref(self) -> str:
        return item.ref if (item := self.rows.current) else ""

    def words(self, value: Item) -> str:
        return " ".join((value.ref, *value.flags))

    def describe(self) -> None:
        item = self.rows.current
        self.detail.show(why_lines(item) if item else [])
        note = [(self.activity, "accent")]
        if self.all:
            joint = " · " if self.activity else ""
            note.append((f"{joint}{self._in:,} in · {len(self.all) - self._in:,} out", "muted"))
        self.annotate(note)

    def _draw(self, item: Item, width: int) -> Line:
        of, dim = item.candidate, "" if item.text else "muted"
        mark, role = mark_of(item)
        change = self._moved.get(of.ref, 0)
        reason = of.left_out or of.reason.removeprefix(f"{self._task_id} ")
        line = [
            (f"{mark} ", role),
            (path_cell(of.ref, min(self._ref_width, max(width * 2 // 5, 12))), dim),
            (f" {'↑' if change > 0 else '↓' if change else ' '}", "accent bold"),
            (f"{item.detail:<7}", "accent" if change else "muted"),
            (f"{item.cost:>{self._cost_width + 1},} ", dim),
            (f"┄ {reason}" if of.origin == "inferred" else reason, "muted"),
        ]
        badges = [
            (f" {flag.upper()}", f"{BADGES[flag]} bold") for flag in BADGES if flag in item.flags
        ]
        return spread(line, badges, width)
