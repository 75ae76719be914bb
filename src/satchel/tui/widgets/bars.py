"""The rows above and below the panes."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.strip import Strip
from textual.widget import Widget

from satchel.records.text import one_line
from satchel.tui.widgets.paint import Line, clip, paint, width_of, wrapped_rows


class Bar(Widget):
    """Draws one line, a cell in from each edge."""

    ALLOW_SELECT = False

    def draw(self, width: int) -> Line:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        line = self.draw(self.size.width - 2) if y == self.size.height - 1 else ()
        return paint(self, [(" ", ""), *line], self.size.width)


class TopBar(Bar):
    """One of the two rows that stay in view above a dialog that fills the screen."""

    def __init__(self) -> None:
        super().__init__()
        self.copies: list[BarCopy] = []

    def redraw(self) -> None:
        for bar in (self, *self.copies):
            bar.refresh()


class BarCopy(Bar):
    """Draws a top bar in a dialog.

    To let the real one show through would have Textual draw the whole screen below on every key.
    """

    def __init__(self, original: TopBar) -> None:
        super().__init__()
        self.original = original

    def on_mount(self) -> None:
        self.original.copies.append(self)

    def on_unmount(self) -> None:
        self.original.copies.remove(self)

    def draw(self, width: int) -> Line:
        return self.original.draw(width)


class StatusLine(Widget):
    """What just happened. News with a role, such as an error, takes more rows to be read whole."""

    MOST_ROWS = 3
    text = role = ""

    def show(self, text: str, role: str) -> None:
        self.text, self.role = one_line(text), role
        self.refresh()

    def rows(self, width: int) -> list[str]:
        starts = [start for start, _ in wrapped_rows(self.text, width - 2)]
        starts = starts[: self.MOST_ROWS if self.role else 1]
        ends = [*starts[1:], None]
        return [self.text[start:end].rstrip() for start, end in zip(starts, ends, strict=True)]

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        text = "".join(self.rows(width)[y : y + 1])
        return paint(self, [(f" {clip(text, width - 2)}", self.role)], width)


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

    def offer(self, hints: Sequence[Hint], kept: Sequence[Hint]) -> None:
        if (hints, kept) != (self.hints, self.kept):
            self.hints, self.kept = hints, kept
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
        places, x, gap = [], 0, 2 if self.kept else 0
        for hint in self.hints:
            if x + width_of(hint.line) + gap <= edge:
                places.append((x, hint))
                x += width_of(hint.line) + 2
        for hint in self.kept:
            places.append((edge, hint))
            edge += width_of(hint.line) + 2
        return places
