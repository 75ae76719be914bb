"""Lines of text in named roles, and their way onto the screen.

Nothing here reads markup, and every control character is shown as a sign. Widgets draw only
through this module, so users' text stays text.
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

# Text and its roles: "bold", "reverse" and a theme's colours, as in "task on-pale-task".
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
        if roles not in self._styles:
            words = f"text on-background {roles}".replace("on-", "on ").split()
            self._styles[roles] = Style.parse(" ".join(map(self._spelled, words)))
        return self._styles[roles]

    def _spelled(self, word: str) -> str:
        if word.startswith("pale-"):
            hue, paper = (Color.parse(self.roles[role]) for role in (word[5:], "background"))
            return paper.blend(hue, 0.28 if self.dark else 0.16).hex
        return self.roles.get(word, word)


def paint(widget: Widget, line: Line, width: int, under: str = "") -> Strip:
    """Draw a line at exactly `width` cells. The roles of `under` lie beneath each span's own."""
    style = cast(Palette, widget.app.current_theme).style
    segments = [Segment(_shown(text), style(f"{under} {roles}")) for text, roles in line]
    return Strip(segments).adjust_cell_length(max(width, 0), style(under))


def border_label(line: Line) -> Content:
    """Turn a line into a border's title."""
    return Content.assemble(
        *((one_line(text), " ".join(map(_css, roles.split()))) for text, roles in line)
    )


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


def fit_ref(path: str, width: int) -> str:
    """Like `fit_text`, but a long ref loses its start, and keeps its file's name or its symbol."""
    if cell_len(path) <= width:
        return fit_text(path, width)
    file, joint, symbol = path.partition("::")
    *folders, name = file.split("/")
    if not (joint or (folders and name)):
        return fit_text(path, width)
    tails = ["/".join(["…", *folders[at:], name]) for at in range(1, len(folders) + 1)]
    forms = [f"{each}{joint}{symbol}" for each in (*tails, name)]
    if joint:
        own = symbol.rpartition(".")[2]
        forms += [f"{name}::{own}", own]
    elif cell_len(name) > width > 2 * ENDING:
        forms.append(clip(name[:-ENDING], width - cell_len(name[-ENDING:])) + name[-ENDING:])
    return fit_text(next((each for each in forms if cell_len(each) <= width), forms[-1]), width)


def justify(left: Line, right: Line, width: int) -> Line:
    """Put `right` at the right edge, and clip `left` to the room that remains."""
    room = width - width_of(right)
    kept = []
    for text, roles in left:
        kept.append((clip(text, room), roles))
        room -= cell_len(kept[-1][0])
    return [*kept, (" " * room, ""), *right]


def slice_line(line: Line, start: int, end: int) -> Line:
    """Slice a line by character."""
    spans, at = [], 0
    for text, roles in line:
        if at < end and at + len(text) > start:
            spans.append((text[max(start - at, 0) : end - at], roles))
        at += len(text)
    return spans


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
        earliest = start + width // 4
        in_word = max(text.rfind(sign, earliest, end) for sign in "/:.(") + 1
        end = text.rfind(" ", earliest, end + 1) + 1 or in_word or end
        rows.append((start, end))
        start, width, indent = end, max(width - indent, 1), 0


def _shown(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\t", " ").replace("\n", " ")


def _css(role: str) -> str:
    return role if role in ("bold", "reverse") else f"$c-{role}"
