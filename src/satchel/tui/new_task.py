"""The box in which a task is typed or pasted."""

from typing import ClassVar, Literal

from msgspec import Struct
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from satchel.records.text import printable
from satchel.tui.bars import Hint
from satchel.tui.dialogs import Dialog
from satchel.tui.pager import Pager, lines_of

Use = Literal["pack", "save", "sample"]
WELCOME = "No tracker was found here, and satchel needs none.\n"
ADVICE = "Name the files, functions or errors that it is about. The first line is its title.\n\n"


class Typed(Struct, frozen=True):
    text: str
    use: Use


class TaskText(TextArea):
    def on_text_area_changed(self) -> None:
        # A pasted log may hold escape codes, which TextArea would send to the terminal.
        if (shown := printable(text := self.text.replace("\r\n", "\n"))) != text:
            self.load_text(shown)
            self.move_cursor(self.document.end)


class NewTaskDialog(Dialog[Typed]):
    BINDINGS: ClassVar = [
        Binding("enter", "use('pack')", priority=True),
        Binding("ctrl+n", "use('save')", priority=True),
        Binding("ctrl+t", "use('sample')", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
    ]

    def __init__(self, *, first: bool) -> None:
        hints = [Hint("enter", "pack"), Hint("ctrl+j", "new line", "^j")]
        hints += [Hint("ctrl+n", "save as card", "^n")]
        hints += [Hint("ctrl+t", "see a sample", "^t")] * first
        super().__init__("Type or paste a task", *hints)
        self.first = first
        self.text = TaskText(compact=True, highlight_cursor_line=False)
        self.text.cursor_blink = False

    def body(self) -> ComposeResult:
        yield Pager(lines_of(WELCOME * self.first + ADVICE, "muted"), can_focus=False)
        yield self.text

    def action_new_line(self) -> None:
        self.text.call_later(self.text.insert, "\n")

    def action_use(self, use: Use) -> None:
        # Through the text's own queue, where a paste or the last letters may still be waiting.
        self.text.call_later(self._use, use)

    def _use(self, use: Use) -> None:
        if self.first if use == "sample" else self.text.text.strip():
            self.action_answer(Typed(self.text.text, use))
