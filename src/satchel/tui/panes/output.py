"""What a check prints while it runs, and how it ended."""

from textual.app import ComposeResult

from satchel.tui.panes.pane import Pane
from satchel.tui.widgets.pager import Pager, lines_of
from satchel.tui.words import task_name


class OutputPane(Pane):
    NUMBER, TITLE = 6, "Output"

    def __init__(self) -> None:
        super().__init__()
        self.main = self.text = Pager()
        self.command = ""  # Until something has run, the pane has no place on the screen.
        self._task_name = ""

    def compose(self) -> ComposeResult:
        yield self.text

    def begin(self, task_id: str, command: str) -> None:
        """Start on a new run. The title names its task, since it stays when another is opened."""
        self.command, self._task_name = command, task_name(task_id)
        self.set_title_suffix(f" · {self._task_name}")
        self.show("")

    def show(self, output: str) -> None:
        """Show the output so far. The view follows its end, unless the person has scrolled up."""
        is_at_end = self.text.scroll_y >= self.text.max_scroll_y
        self.text.show([[(f"$ {self.command}", "bold")], *lines_of(output)])
        if is_at_end:
            self.text.scroll_end(animate=False, immediate=True, force=True)

    def show_state(self, state: str, role: str) -> None:
        summary = [(f"{self._task_name} ", "task"), (state, role), (f" · {self.command}", "muted")]
        self.set_note([(state, role)], summary)
