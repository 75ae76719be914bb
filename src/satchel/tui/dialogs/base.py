"""The box that every dialog is, and the three plain kinds: read, ask and pick."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen

from satchel.records.errors import SatchelError
from satchel.records.fuzzy import best_matches
from satchel.tui.widgets.bars import BarCopy, Hint, KeyLine, TopBar
from satchel.tui.widgets.field import LineInput
from satchel.tui.widgets.pager import Pager, error_lines, lines_of
from satchel.tui.widgets.paint import Line, border_label
from satchel.tui.widgets.rows import Rows

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    """A titled box around `body()`, with a line of keys below it.

    It is dismissed with its answer, or with None on esc or a click outside. With the CSS class
    `large` it fills the screen, below copies of the header and the budget bar.
    """

    BINDINGS: ClassVar = [Binding("escape", "back", priority=True)]
    VERTICAL_BREAKPOINTS: ClassVar = [(0, "cramped"), (14, "short"), (30, "roomy")]  # type: ignore[misc]
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "narrow"), (110, "broad")]  # type: ignore[misc]

    def __init__(self, title: str, *hints: Hint, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.box = Vertical(classes="box")
        self.box.border_title = border_label([(title, "accent bold")])
        self.keys = KeyLine(hints, [Hint("escape", "back", "esc")])

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        if self.has_class("large"):
            yield from map(BarCopy, self.app.screen_stack[0].query(TopBar))
        with self.box:
            yield from self.body()
            yield self.keys

    def on_mount(self) -> None:
        self.focus_next()  # At once, so that keys typed ahead land in the box.

    def action_answer(self, answer: T | None) -> None:
        if self.is_active:  # A key that repeats must not close the screen below too.
            self.dismiss(answer)

    def action_back(self) -> None:
        self.action_answer(None)

    def on_click(self, event: events.Click) -> None:
        if not self.box.region.contains_point(event.screen_offset):
            self.action_back()


class ReadDialog(Dialog[bool]):
    """Shows text, and may ask for agreement.

    `yes` says what agreeing does, such as "drop it". Then `y` or `key` answers True. Without `yes`,
    those keys only close the dialog.
    """

    BINDINGS: ClassVar = [
        Binding("enter", "agree('enter')", priority=True),
        Binding("y", "agree('y')", priority=True),
        Binding("n,q,question_mark", "back", priority=True),
    ]

    def __init__(
        self,
        title: str,
        lines: Sequence[Line],
        *,
        yes: str = "",
        key: str = "enter",
        classes: str = "",
    ) -> None:
        hint = Hint(key, yes) if yes else Hint("down", "scroll", "↑↓")
        super().__init__(title, hint, classes=classes)
        self.pager, self.yes, self.key = Pager(lines), yes, key

    def body(self) -> ComposeResult:
        yield self.pager

    def action_agree(self, key: str) -> None:
        if key in ("y", self.key):
            self.action_answer(True if self.yes else None)


class AskDialog(Dialog[T]):
    """Asks for one line, and stays open for as long as `parse` raises a SatchelError."""

    def __init__(
        self, title: str, advice: str, parse: Callable[[str], T], *, value: str = "", yes: str
    ) -> None:
        super().__init__(title, Hint("enter", yes))
        self.parse = parse
        self.field = LineInput(value)
        self.advice = Pager(lines_of(advice, "muted"), can_focus=False)

    def body(self) -> ComposeResult:
        yield self.field
        yield self.advice

    def on_input_submitted(self) -> None:
        try:
            self.action_answer(self.parse(self.field.value))
        except SatchelError as error:
            self.advice.show(error_lines(error))
            self.advice.refresh(layout=True)


class PickDialog(Dialog[T], Generic[T]):
    """Asks for one of some values, in a list that typing narrows.

    `draw` turns a value into its row, and `words` into the text that is searched. `yes` labels the
    enter key. The cursor starts on `select`, and `moved` is called with each value that it reaches
    afterwards.
    """

    BINDINGS: ClassVar = [
        Binding("up,ctrl+p", "move(-1)", priority=True),
        Binding("down,ctrl+n", "move(1)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
        Binding("pagedown", "move(10)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        values: Sequence[T],
        draw: Callable[[T, int], Line],
        *,
        words: Callable[[T], str] = str,
        yes: str = "choose",
        select: T | None = None,
        moved: Callable[[T], Any] = lambda value: None,
        classes: str = "",
    ) -> None:
        super().__init__(title, Hint("enter", yes), Hint("down", "move", "↑↓"), classes=classes)
        self.values = values
        self.words = words
        self.moved = moved
        self._first_selected = select
        self.field = LineInput(placeholder="Type to search")
        self.rows: Rows[T] = Rows(draw, empty="Nothing matches.")
        self.rows.can_focus = False

    def body(self) -> ComposeResult:
        yield self.field
        yield self.rows

    def on_mount(self) -> None:
        self.rows.show(self.values, select=self._first_selected)
        if not self.has_class("large"):  # The box keeps its size while the list narrows.
            self.rows.styles.height = min(max(len(self.values), 1), max(self.size.height - 10, 3))

    def search(self, query: str) -> None:
        """Show the values that match what has been typed, best first."""
        names = [self.words(value) for value in self.values]
        self.rows.show([self.values[index] for index in best_matches(query, names)])
        self.rows.go(0)
        self.on_rows_moved()

    def submit(self) -> None:
        self.rows.action_open()

    def action_move(self, rows: int) -> None:
        self.rows.action_move(rows)

    def on_input_changed(self) -> None:
        self.search(self.field.value)

    def on_input_submitted(self) -> None:
        self.submit()

    def on_rows_moved(self) -> None:
        if (value := self.rows.current) is not None:
            self.moved(value)

    def on_rows_opened(self) -> None:
        self.action_answer(self.rows.current)
