"""The budget, as one stacked bar with a segment for each section of the packet."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from textual import events
from textual.message import Message

from satchel.actions.overview import tokens_in
from satchel.records.packet import Packet
from satchel.tui.widgets.bars import TopBar
from satchel.tui.widgets.paint import Line, StyledText, width_of

FREE, CAP, OVER = "free", "cap", "over"


def divide_cells(costs: dict[str, int], cells: int) -> list[str]:
    """Name the owner of each cell. Whatever costs anything has one, if there are enough."""
    costs = {name: cost for name, cost in costs.items() if cost > 0}
    total = sum(costs.values())
    widths = {name: max(1, round(cost * cells / total)) for name, cost in costs.items()}
    if widths:
        widths[max(widths, key=widths.__getitem__)] += cells - sum(widths.values())
    return [name for name, width in widths.items() for _ in range(width)][: max(cells, 0)]


class BudgetBar(TopBar):
    @dataclass
    class Picked(Message):
        section: str

    packet: Packet | None = None
    _cells: tuple[str, ...] = ()
    _other_unit = ""  # The size in the unit that the budget is not in.

    def measure(self, packet: Packet | None) -> None:
        self.packet = packet
        if packet and packet.budget.unit == "chars":
            self._other_unit = f"about {round(tokens_in(packet), -1):,} tokens"
        elif packet:
            self._other_unit = f"{len(packet.text):,} chars"
        self.redraw()

    def draw(self, width: int) -> Line:
        if not (packet := self.packet):
            return [("·" * width, "frame")]
        figures = self._figures(packet, width)
        self._cells = _cells_of(packet, width - width_of(figures))
        line: list[StyledText] = []
        for name, run in groupby(self._cells):
            line += _segment(name, len(list(run)))
        return [*line, *figures]

    def _figures(self, packet: Packet, width: int) -> Line:
        used, limit = packet.used, packet.budget.limit
        if packet.needs:
            return [(f"  {used:,} / {limit:,} OVER {used - limit:,}", "error bold")]
        unit = packet.unit.replace("estimated", "est.") if width > 50 else ""
        return [
            (f"  {self._other_unit} · " if width > 70 else "  ", "muted"),
            (f"{used:,}".rjust(len(f"{limit:,}")), "bold"),
            (f" / {limit:,} {unit}", "muted"),
        ]

    def on_click(self, event: events.Click) -> None:
        if 0 < event.x <= len(self._cells):
            self.post_message(self.Picked(self._cells[event.x - 1]))


def _cells_of(packet: Packet, count: int) -> tuple[str, ...]:
    """Name what each cell of the bar stands for: a section, or room that is free or lacking."""
    used, limit = packet.used, packet.budget.limit
    costs: Counter[str] = Counter()
    for item in packet.items:
        if item.text:
            costs[item.section] += item.cost
    cells = divide_cells({**costs, "frame": used - costs.total(), FREE: limit - used}, count)
    if packet.needs and cells:
        cap = count * limit // used
        cells[cap:] = [CAP] + [OVER] * (count - cap - 1)
    return tuple(cells)


def _segment(name: str, width: int) -> list[StyledText]:
    if name in (FREE, CAP, OVER):
        glyph, role = {FREE: ("·", "frame"), CAP: ("┃", "bold"), OVER: ("!", "error bold")}[name]
        return [(glyph * width, role)]
    title = "other" if name == "frame" else name  # Headings, Nearby and Gaps.
    word = f"▏{title}" if width > len(title) else "▏"
    ink = "muted" if name == "frame" else name
    return [
        (word, f"{ink} on-pale-{name}"),
        ("█" * (width - len(word)), f"pale-{name} on-pale-{name}"),
    ]
