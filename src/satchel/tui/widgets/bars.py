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
    """Says what just happened. Text with a role, such as an error, may take several rows."""

    MOST_ROWS = 3
    text = role = ""

    def show(self, text: str, role: str) -> None:
        self.text, self.role = one_line(text), role
        self.refresh()

    def rows(self, width: int) -> list[str]:
        """Wrap the text. The last row holds all that is left, and is clipped when drawn."""
        starts = [start for start, _ in wrapped_rows(self.text, width - 2)]
        starts = starts[: self.MOST_ROWS if self.role else 1]
        ends = [*starts[1:], None]
        return [self.text[start:end].rstrip() for start, end in zip(starts, ends, strict=True)]

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        text = "".join(self.rows(width)[y : y + 1])
        return paint(self, [(f" {clip(text, width - 2)}", self.role)], width)


class Hint(NamedTuple):
    """A key and what it does, as the key line shows it."""

    key: str  # As Textual names it.
    label: str
    shown: str = ""  # How to spell the key on screen, if not as Textual names it.

    @property
    def line(self) -> Line:
        return [(self.shown or self.key, "accent bold"), (f" {self.label}", "muted")]


class KeyLine(Bar):
    """A row of hints. A click on one presses its key.

    The `kept` hints always show, at the right edge. Of the others, as many show as fit.
    """

    GAP = 2  # Cells between two hints.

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
        """Return the hints that are shown, each with the column at which it starts."""
        kept_width = sum(width_of(hint.line) + self.GAP for hint in self.kept)
        kept_start = max(width + self.GAP - kept_width, 0)
        limit = kept_start - self.GAP if self.kept else kept_start
        places = []
        x = 0
        for hint in self.hints:
            if x + width_of(hint.line) <= limit:
                places.append((x, hint))
                x += width_of(hint.line) + self.GAP
        x = kept_start
        for hint in self.kept:
            places.append((x, hint))
            x += width_of(hint.line) + self.GAP
        return places
