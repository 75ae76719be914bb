"""Widgets that are one row high."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.strip import Strip
from textual.widget import Widget

from satchel.tui.paint import Line, paint, spread, width_of


class Bar(Widget):
    """A line at the left edge, and one at the right edge that is never clipped for it."""

    ALLOW_SELECT = False
    left: Line = ()
    right: Line = ()

    def show(self, left: Line, right: Line = ()) -> None:
        if (left, right) != (self.left, self.right):
            self.left, self.right = left, right
            self.refresh()

    def draw(self, width: int) -> Line:
        return spread(self.left, self.right, width)

    def render_line(self, y: int) -> Strip:
        return paint(self, [(" ", ""), *self.draw(self.size.width - 2)], self.size.width)


class Hint(NamedTuple):
    key: str  # As Textual names it.
    label: str
    shown: str = ""  # Where the key's name will not do.

    @property
    def line(self) -> Line:
        return [(self.shown or self.key, "accent bold"), (f" {self.label}", "muted")]


class KeyLine(Bar):
    """Names keys, as many as fit and always the `kept` ones. A click presses the key."""

    def __init__(self, hints: Sequence[Hint] = (), kept: Sequence[Hint] = ()) -> None:
        super().__init__()
        self.hints, self.kept = hints, kept

    def offer(self, hints: Sequence[Hint]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.refresh()

    def draw(self, width: int) -> Line:
        line: list[tuple[str, str]] = []
        for x, hint in self._places(width):
            line += [(" " * (x - width_of(line)), ""), *hint.line]
        return line

    def on_click(self, event: events.Click) -> None:
        for x, hint in self._places(self.size.width - 2):
            if x < event.x <= x + width_of(hint.line):
                self.app.simulate_key(hint.key)

    def _places(self, width: int) -> list[tuple[int, Hint]]:
        edge = max(width + 2 - sum(width_of(hint.line) + 2 for hint in self.kept), 0)
        places, x = [], 0
        for hint in self.hints:
            if x + width_of(hint.line) + 2 * bool(self.kept) <= edge:
                places.append((x, hint))
                x += width_of(hint.line) + 2
        for hint in self.kept:
            places.append((edge, hint))
            edge += width_of(hint.line) + 2
        return places
