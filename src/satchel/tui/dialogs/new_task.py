"""The box in which a task is typed or pasted."""

from typing import ClassVar, Literal

from msgspec import Struct
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from satchel.records.text import printable
from satchel.tui.dialogs.base import Dialog
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Pager, lines_of

Use = Literal["pack", "save", "sample", "later"]
WELCOME = "No tracker was found here, and satchel needs none.\n"
ADVICE = "Name the files, functions or errors that it is about. The first line is its title.\n\n"
HINTS = [
    Hint("enter", "pack"),
    Hint("ctrl+j", "new line", "^j"),
    Hint("ctrl+n", "save as card", "^n"),
]


class Typed(Struct, frozen=True):
    text: str
    use: Use


def _shown(text: str) -> str:
    """Terminals paste a line end as a return. Other controls would be sent on by TextArea."""
    return printable(text.replace("\r\n", "\n").replace("\r", "\n"))


class TaskText(TextArea):
    def on_text_area_changed(self) -> None:
        if (shown := _shown(self.text)) != self.text:
            self.load_text(shown)
            self.move_cursor(self.document.end)


class NewTaskDialog(Dialog[Typed]):
    BINDINGS: ClassVar = [
        Binding("enter", "use('pack')", priority=True),
        Binding("ctrl+n", "use('save')", priority=True),
        Binding("ctrl+t", "use('sample')", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
    ]

    def __init__(self, text: str, *, first: bool, offer: str = "") -> None:
        hints = [*HINTS, Hint("ctrl+t", "see a sample", "^t")] if first else HINTS
        super().__init__("Type or paste a task", *hints)
        self.first = first
        self.welcome = WELCOME + (f"{offer}\n" if offer else "")
        self.text = TaskText(_shown(text), compact=True, highlight_cursor_line=False)
        self.text.cursor_blink = False

    def body(self) -> ComposeResult:
        advice = lines_of(self.welcome + ADVICE if self.first else ADVICE, "muted")
        yield Pager(advice, can_focus=False).add_class("advice")
        yield self.text

    def on_mount(self) -> None:
        self.text.move_cursor(self.text.document.end)

    def action_back(self) -> None:
        self.action_use("later")

    def action_new_line(self) -> None:
        self.text.call_later(self.text.insert, "\n")

    def action_use(self, use: Use) -> None:
        # Through the text's own queue, where a paste or the last letters may still be waiting.
        self.text.call_later(self._use, use)

    def _use(self, use: Use) -> None:
        has_text = bool(self.text.text.strip())
        if {"pack": has_text, "save": has_text, "sample": self.first, "later": True}[use]:
            self.action_answer(Typed(self.text.text, use))
