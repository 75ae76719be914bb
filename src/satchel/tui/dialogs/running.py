"""The command that is about to run: picked from the likely ones, or typed."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.widgets.input import Selection

from satchel.actions.checks import Check, checks_for, split_command
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.tui.dialogs.base import PickDialog
from satchel.tui.session import Session
from satchel.tui.widgets.pager import DetailBox, error_lines, lines_of
from satchel.tui.widgets.paint import Line, clip
from satchel.tui.words import task_phrase
from satchel.tui.workers import AFTER_FIRST_FRAME


class RunDialog(PickDialog[Check]):
    """Asks for the command of a check.

    Moving through the suggestions copies each into the text field, where it can be edited. Only
    what stands in the field is run, and the detail below spells it out in full.
    """

    def __init__(self, session: Session, task: Task, refs: Sequence[str], wanted: str) -> None:
        title = f"Run a check for {task_phrase(task.id)}"
        super().__init__(title, [], self._draw, yes="run it", moved=self._pick, classes="wide")
        self.session, self.wanted = session, wanted
        self.field.placeholder, self.field.max_length = "Type a command", None
        self.rows.empty = "Looking for tests…"
        self.detail = DetailBox()
        self._suggest = partial(checks_for, session.project, task, refs)
        self._picked = Check("")

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self.detail

    def on_mount(self) -> None:
        self.session.slow.run(
            "checks", self._suggest, self._show_checks, self._failed, delay=AFTER_FIRST_FRAME
        )

    def on_unmount(self) -> None:
        self.session.slow.cancel("checks")

    def search(self, query: str) -> None:
        """Typing edits the command, and leaves the list as it is."""
        place = f"{self._picked.folder}/" if self._picked.folder else "the project's root"
        words = f"It runs in {place}, and its result is kept as evidence."
        self.detail.show([*lines_of(f"$ {query}", "bold"), *lines_of(words, "muted")])

    def submit(self) -> None:
        try:
            split_command(self.field.value)
        except SatchelError as error:
            self._failed(error)
        else:
            self.action_answer(Check(self.field.value.strip(), self._picked.folder))

    def _show_checks(self, checks: list[Check]) -> None:
        self.rows.empty = "No test is known. Set `check` in .satchel/config.toml to be offered one."
        wanted = (check for check in checks if check.command in self.wanted)
        self.rows.show(checks, select=next(wanted, None))
        self.rows.styles.height = max(len(checks), 1)
        if self.rows.current and not self.field.value:
            self._pick(self.rows.current)

    def _failed(self, error: SatchelError) -> None:
        self.detail.show(error_lines(error))

    def _pick(self, check: Check) -> None:
        self._picked = check
        self.field.value = check.command
        # Select it backwards, so that its start is in view.
        self.field.selection = Selection(len(check.command), 0)

    def _draw(self, check: Check, width: int) -> Line:
        command = clip(check.command, max(width - len(check.why) - 2, width // 2))
        return [(command, ""), (f"  {check.why}", "muted")]
