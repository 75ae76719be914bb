"""The box in which some lines are typed or pasted: a task, an instruction or an outcome."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from satchel.records.text import printable
from satchel.tui.dialogs.base import Dialog
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Pager
from satchel.tui.widgets.paint import Line

NEW_LINE = Hint("ctrl+j", "new line", "^j")
ENDING_KEYS = ("enter", "ctrl+n", "ctrl+t", "ctrl+g", "ctrl+r")


class Typed(Struct, frozen=True):
    text: str
    key: str  # The one that ended it. Even with `escape`, the text is handed back.


def _cleaned(text: str) -> str:
    """Turn pasted carriage returns into line ends, and other control characters into signs.

    TextArea would otherwise send those on to the terminal.
    """
    return printable(text.replace("\r\n", "\n").replace("\r", "\n"))


class PlainText(TextArea):
    """A text area that cleans whatever is typed or pasted into it."""

    def on_text_area_changed(self) -> None:
        if (cleaned := _cleaned(self.text)) != self.text:
            self.load_text(cleaned)
            self.move_cursor(self.document.end)


class WriteDialog(Dialog[Typed]):
    """Asks for several lines of text, and answers with them and the key that ended the dialog.

    It ends at esc, or at the key of any of its hints, which must be among ENDING_KEYS. The keys in
    `needs_text` do nothing while the box is empty.
    """

    BINDINGS: ClassVar = [
        *(Binding(key, f"end('{key}')", priority=True) for key in ENDING_KEYS),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
    ]

    def __init__(
        self,
        title: str,
        advice: Sequence[Line],
        text: str,
        *hints: Hint,
        needs_text: Sequence[str] = (),
    ) -> None:
        super().__init__(title, classes="wide")
        self.needs_text = needs_text
        self.advice = Pager(can_focus=False).add_class("advice")
        self.text = PlainText(_cleaned(text), compact=True, highlight_cursor_line=False)
        self.text.cursor_blink = False
        self.offer(advice, *hints)

    def offer(self, advice: Sequence[Line], *hints: Hint) -> None:
        """Replace the advice above the box, and the keys that end the dialog."""
        self.advice.show([*advice, []])
        self.advice.refresh(layout=True)
        self.keys.offer((*hints, NEW_LINE), self.keys.kept)

    def suggest(self, text: str) -> None:
        """Fill the box, unless the person has typed in it."""
        if not self.text.text:
            self.text.insert(_cleaned(text))

    def body(self) -> ComposeResult:
        yield self.advice
        yield self.text

    def on_mount(self) -> None:
        self.text.move_cursor(self.text.document.end)

    def action_back(self) -> None:
        self.action_end("escape")

    def action_new_line(self) -> None:
        self.text.call_later(self.text.insert, "\n")

    def action_end(self, key: str) -> None:
        if key == "escape" or any(hint.key == key for hint in self.keys.hints):
            # Through the text's own queue, where a paste or the last letters may still be waiting.
            self.text.call_later(self._end, key)

    def _end(self, key: str) -> None:
        if self.text.text.strip() or key not in self.needs_text:
            self.action_answer(Typed(self.text.text, key))
