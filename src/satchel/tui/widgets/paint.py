"""Lines of styled text, and how they are fitted and drawn.

A `Line` is a sequence of pieces of text, each with its roles. A role is a colour of the theme, such
as "error", or else "bold" or "reverse". `on-ROLE` sets the background, and `pale-ROLE` is a colour
blended with the theme's background.

Nothing here reads markup, and every control character is shown as a sign. Widgets draw only through
this module, so users' text stays text.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.content import Content
from textual.strip import Strip
from textual.theme import Theme
from textual.widget import Widget

from satchel.actions.preferences import Colors
from satchel.records.text import one_line, printable

# Text and its roles, as in ("ENG-2", "task bold on-cursor").
StyledText = tuple[str, str]
Line = Sequence[StyledText]

TINY = 30  # Cells. A row with fewer shows only the name of its thing.
ENDING = 10  # Characters that even a clipped file name keeps: its suffix or line.


class Palette(Theme):
    """A theme as Textual knows it. In CSS a role is `$c-ROLE`."""

    def __init__(self, colors: Colors) -> None:
        roles = self.roles = colors.roles
        super().__init__(
            colors.name,
            dark=colors.dark,
            primary=roles["accent"],
            accent=roles["accent"],
            success=roles["good"],
            warning=roles["warning"],
            error=roles["error"],
            foreground=roles["text"],
            background=roles["background"],
            surface=roles["background"],
            variables={f"c-{role}": color for role, color in roles.items()},
        )
        self._styles: dict[str, Style] = {}

    def style(self, roles: str) -> Style:
        """Return the Rich style for some roles, on top of the theme's text and background."""
        if roles not in self._styles:
            words = f"text on-background {roles}".replace("on-", "on ").split()
            self._styles[roles] = Style.parse(" ".join(map(self._to_rich, words)))
        return self._styles[roles]

    def _to_rich(self, word: str) -> str:
        """Turn a role into its colour. Any other word, such as "bold", is Rich's own already."""
        if word.startswith("pale-"):
            hue = Color.parse(self.roles[word.removeprefix("pale-")])
            background = Color.parse(self.roles["background"])
            return background.blend(hue, 0.28 if self.dark else 0.16).hex
        return self.roles.get(word, word)


def paint(widget: Widget, line: Line, width: int, under: str = "") -> Strip:
    """Draw a line at exactly `width` cells. The roles of `under` lie beneath each piece's own."""
    style = cast(Palette, widget.app.current_theme).style
    segments = [Segment(_without_controls(text), style(f"{under} {roles}")) for text, roles in line]
    return Strip(segments).adjust_cell_length(max(width, 0), style(under))


def border_label(line: Line) -> Content:
    """Turn a line into a border's title."""
    parts = []
    for text, roles in line:
        style = " ".join(map(_to_css, roles.split()))
        parts.append((one_line(text), style))
    return Content.assemble(*parts)


def plain(line: Line) -> str:
    return "".join(text for text, _ in line)


def width_of(line: Line) -> int:
    return cell_len(plain(line))


def clip(text: str, width: int) -> str:
    """Fold text into one line of at most `width` cells."""
    text = one_line(text)
    if cell_len(text) <= width:
        return text
    return f"{set_cell_size(text, width - 1)}…" if width > 0 else ""


def fit_text(text: str, width: int) -> str:
    """Clip or pad text to exactly `width` cells."""
    return set_cell_size(clip(text, width), max(width, 0))


def fit_ref(ref: str, width: int) -> str:
    """Like `fit_text`, but a long ref loses its start, and keeps its file's name or its symbol."""
    if cell_len(ref) > width:
        for form in _shorter_forms(ref, width):
            ref = form
            if cell_len(form) <= width:
                break
    return fit_text(ref, width)


def _shorter_forms(ref: str, width: int) -> list[str]:
    """List the ways to shorten a ref, from the one that keeps most to the one that keeps least.

    For `src/money.py::Cart.total` they are `…/money.py::Cart.total`, `money.py::Cart.total`,
    `money.py::total` and `total`. A ref with no folder or symbol has none.
    """
    file, separator, symbol = ref.partition("::")
    *folders, name = file.split("/")
    if not (separator or (folders and name)):
        return []
    paths = ["/".join(["…", *folders[cut:], name]) for cut in range(1, len(folders) + 1)]
    forms = [f"{path}{separator}{symbol}" for path in (*paths, name)]
    if separator:
        member = symbol.rpartition(".")[2]
        forms += [f"{name}::{member}", member]
    elif cell_len(name) > width > 2 * ENDING:
        ending = name[-ENDING:]
        forms.append(clip(name[:-ENDING], width - cell_len(ending)) + ending)
    return forms


def justify(left: Line, right: Line, width: int) -> Line:
    """Put `right` at the right edge, and clip `left` to the room that remains."""
    room = width - width_of(right)
    kept = []
    for text, roles in left:
        clipped = clip(text, room)
        kept.append((clipped, roles))
        room -= cell_len(clipped)
    return [*kept, (" " * room, ""), *right]


def slice_line(line: Line, start: int, end: int) -> Line:
    """Slice a line by character."""
    pieces, offset = [], 0
    for text, roles in line:
        if offset < end and offset + len(text) > start:
            pieces.append((text[max(start - offset, 0) : end - offset], roles))
        offset += len(text)
    return pieces


@lru_cache(maxsize=8192)
def wrapped_rows(text: str, width: int, indent: int = 0) -> tuple[tuple[int, int], ...]:
    """Return where each row of a wrapped line starts and ends. Rows end at spaces if they can.

    A longer word is cut between its parts. Rows after the first are narrower by `indent`.
    """
    rows: list[tuple[int, int]] = []
    start, width = 0, max(width, 1)
    while True:
        end = min(start + width, len(text))
        while end > start + 1 and cell_len(text[start:end]) > width:
            end -= 1
        if end == len(text):
            return (*rows, (start, end))
        earliest = start + width // 4  # A break before this would leave the row nearly empty.
        in_word = max(text.rfind(sign, earliest, end) for sign in "/:.(") + 1
        after_space = text.rfind(" ", earliest, end + 1) + 1
        end = after_space or in_word or end
        rows.append((start, end))
        start, width, indent = end, max(width - indent, 1), 0


def _without_controls(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\t", " ").replace("\n", " ")


def _to_css(role: str) -> str:
    return role if role in ("bold", "reverse") else f"$c-{role}"
