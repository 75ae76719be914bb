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

# What a cell stands for, if not a section: unused budget, the limit, or what lies past the limit.
FREE, CAP, OVER = "free", "cap", "over"
FILLERS = {FREE: ("·", "frame"), CAP: ("┃", "bold"), OVER: ("!", "error bold")}


def divide_cells(costs: dict[str, int], cells: int) -> list[str]:
    """Share cells in proportion to costs, and return the name that each cell belongs to.

    Anything with a cost gets at least one cell, if there are enough. The widest share absorbs the
    rounding error.
    """
    costs = {name: cost for name, cost in costs.items() if cost > 0}
    total = sum(costs.values())
    widths = {name: max(1, round(cost * cells / total)) for name, cost in costs.items()}
    if widths:
        widest = max(widths, key=lambda name: widths[name])
        widths[widest] += cells - sum(widths.values())
    owners = []
    for name, width in widths.items():
        owners += [name] * width
    return owners[: max(cells, 0)]


class BudgetBar(TopBar):
    @dataclass
    class Picked(Message):
        """A click on the bar."""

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
        """Return the numbers at the right of the bar. A narrow screen gets fewer."""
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
    """Draw a run of cells that stand for one thing. A section is named if there is room."""
    if name in FILLERS:
        glyph, role = FILLERS[name]
        return [(glyph * width, role)]
    title, role = name, name
    if name == "frame":  # The packet's headings, Nearby and Gaps.
        title, role = "other", "muted"
    label = f"▏{title}" if width > len(title) else "▏"
    return [
        (label, f"{role} on-pale-{name}"),
        ("█" * (width - len(label)), f"pale-{name} on-pale-{name}"),
    ]
