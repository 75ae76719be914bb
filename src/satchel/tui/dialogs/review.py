"""The review: what an agent read or changed that its packet lacked."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.review import review
from satchel.records.errors import SatchelError
from satchel.records.govern import Review, ReviewGap
from satchel.records.tasks import Task
from satchel.tui.dialogs.base import Dialog
from satchel.tui.session import Session
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Detail, error_lines, lines_of
from satchel.tui.widgets.paint import Line, cell, path_cell
from satchel.tui.widgets.rows import Rows

HINTS = (Hint("p", "declare the link"), Hint("down", "move", "↑↓"))


class ReviewDialog(Dialog[None]):
    BINDINGS: ClassVar = [Binding("p", "declare", priority=True), Binding("v,q", "back")]

    def __init__(self, session: Session, task: Task) -> None:
        super().__init__(f"Review of {task.id}", classes="large")
        self.session, self.reviewed = session, task
        self.rows: Rows[ReviewGap] = Rows(self._draw, lambda gap: gap.path, empty="Reading…")
        self.detail = Detail()
        self._news: list[Line] = []

    def body(self) -> ComposeResult:
        yield from (self.rows, self.detail)

    def on_mount(self) -> None:
        self._load()

    def action_declare(self) -> None:
        if not (gap := self.rows.current) or not gap.linkable:
            return

        def linked() -> None:
            news = f"Declared {self.reviewed.id} → {gap.path}. Its next packet has it."
            self._news = lines_of(news, "good")
            self.rows.action_move(1)
            self._load()

        self.session.declare(self.reviewed, f"./{gap.path}", linked, self._failed)

    def _load(self) -> None:
        def work() -> Review:
            project = self.session.project.again()
            # Its card may exist only in the agent's worktree.
            task = project.board.get(self.reviewed.id) or project.board.adopt(self.reviewed)
            return review(project, task)

        self.session.slow.run("review", work, self._show, self._failed)

    def _show(self, found: Review) -> None:
        self.rows.empty = "The packet lacked nothing that is known to have been used."
        self.rows.show(found.gaps)
        self.keys.offer(HINTS if found.gaps else (), self.keys.kept)
        checks = [[("reported ", "muted"), (check, "")] for check in found.checks[:3]]
        self.detail.show([*self._news, *lines_of(found.summary), *checks])

    def _failed(self, error: SatchelError) -> None:
        self.rows.empty = ""
        self.detail.show(error_lines(error))

    def _draw(self, gap: ReviewGap, width: int) -> Line:
        longest = max(len(each.path) for each in self.rows.values)
        left = min(longest + 2, (width - 18) * 3 // 5)
        return [
            (cell(gap.use, 8), "accent" if gap.use == "changed" else "muted"),
            (path_cell(gap.path, left - 1) + " ", "source"),
            (cell(gap.finding, width - left - 18), "warning" if gap.outside_scope else ""),
            (" p declare" if gap.linkable else "", "muted"),
        ]
