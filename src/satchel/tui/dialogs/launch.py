"""The last look before an agent starts: its command, its write scope and its packet."""

import shlex
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.pack import Draft
from satchel.actions.start import Terms, check_terms
from satchel.agents.launch import Launch, plan_launch
from satchel.records.errors import SatchelError
from satchel.tui.dialogs.base import AskDialog, Dialog
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import TAB, Pager, error_lines, fact_lines
from satchel.tui.widgets.paint import Line
from satchel.tui.words import packet_size, task_phrase


class LaunchDialog(Dialog[Launch]):
    """Shows a planned launch. Changing its scope or worktree plans it again."""

    BINDINGS: ClassVar = [
        Binding("enter", "launch", priority=True),
        Binding("w", "worktree", priority=True),
        Binding("s", "scope", priority=True),
    ]

    def __init__(self, draft: Draft, launch: Launch) -> None:
        hints = (Hint("enter", "launch"), Hint("s", "scope"), Hint("w", "worktree"))
        title = f"Launch {draft.request.agent} on {task_phrase(draft.task.id)}"
        super().__init__(title, *hints, Hint("down", "scroll", "↑↓"), classes="large")
        self.draft = draft
        self.new_worktree = False
        self.launch = launch
        self.pager = Pager(self._lines())

    def body(self) -> ComposeResult:
        yield self.pager

    def action_launch(self) -> None:
        self.action_answer(self.launch)

    def action_worktree(self) -> None:
        self._plan(self.launch.terms, not self.new_worktree)

    def action_scope(self) -> None:
        def parse(typed: str) -> Terms:
            terms = Terms(scope=[ref.strip() for ref in typed.split(",") if ref.strip()])
            check_terms(self.draft.project, self.draft.task, terms)
            return terms

        advice = "Files, folders or globs, with commas between. The task's id means its own files."
        advice += f"\nNow: {self.launch.scope}"
        value = ", ".join(self.launch.terms.scope)
        self.app.push_screen(
            AskDialog("Write scope", advice, parse, value=value, yes="set"),
            lambda terms: self._plan(terms or self.launch.terms, self.new_worktree),
        )

    def _plan(self, terms: Terms, new_worktree: bool) -> None:
        try:
            self.launch = plan_launch(self.draft, terms=terms, new_worktree=new_worktree)
        except SatchelError as error:
            self.pager.show([*error_lines(error), *self._lines()])
        else:
            self.new_worktree = new_worktree
            self.pager.show(self._lines())
        self.pager.scroll_home(animate=False)

    def _lines(self) -> list[Line]:
        launch = self.launch
        facts = {
            "in": str(launch.root) if launch.root.exists() else f"{launch.root} (a new worktree)",
            "scope": launch.scope,
            "packet": packet_size(launch.packet),
            "command": shlex.join(launch.argv),
        }
        lines: list[Line] = [[(warning, "warning")] for warning in launch.warnings]
        lines += [*fact_lines(facts), []]
        for text in launch.packet.text.expandtabs(TAB).removesuffix("\n").split("\n"):
            role = "bold" if text.startswith("#") else ""
            lines.append([(text, role)])
        return lines
