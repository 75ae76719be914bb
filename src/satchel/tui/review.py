"""The review: what an agent read or changed that its packet lacked."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from satchel.actions.review import review
from satchel.records.errors import SatchelError
from satchel.records.govern import Gap, Review
from satchel.records.tasks import Task
from satchel.tui.bars import Hint
from satchel.tui.dialogs import Dialog, error_lines
from satchel.tui.pager import Pager, lines_of
from satchel.tui.paint import Line, cell, path_cell
from satchel.tui.rows import Rows

if TYPE_CHECKING:
    from satchel.tui.bench import Bench


async def open_review(bench: Bench) -> None:
    if not bench.session.task:
        return bench.say("There is no task to review.")
    await bench.app.push_screen(ReviewDialog(bench, bench.session.task))
    return None


class ReviewDialog(Dialog[None]):
    BINDINGS: ClassVar = [Binding("p", "declare", priority=True), Binding("v,q", "answer(None)")]

    def __init__(self, bench: Bench, task: Task) -> None:
        hints = (Hint("p", "declare the link"), Hint("down", "move", "↑↓"))
        super().__init__(f"Review of {task.id}", *hints, classes="large")
        self.bench, self.reviewed = bench, task
        self.rows: Rows[Gap] = Rows(self._draw, lambda gap: gap.path, empty="Reading…")
        self.detail = Pager(can_focus=False)
        self.detail.add_class("detail")
        self._news: list[Line] = []

    def body(self) -> ComposeResult:
        yield from (self.rows, self.detail)

    def on_mount(self) -> None:
        self._load()

    def action_declare(self) -> None:
        from satchel.actions.link import link

        if not (gap := self.rows.current) or not gap.linkable:
            return
        session, task = self.bench.session, self.reviewed

        def linked(_: object) -> None:
            self._news = lines_of(
                f"Declared {task.id} → {gap.path}. Its next packet has it.", "good"
            )
            self.rows.action_move(1)
            session.reload()
            self._load()

        project = session.project
        session.quick.run(
            f"link {gap.path}", lambda: link(project, task, f"./{gap.path}"), linked, self._failed
        )

    def _load(self) -> None:
        def work() -> Review:
            project = self.bench.session.project.again()
            # Its card may exist only in the agent's worktree.
            task = project.board.get(self.reviewed.id) or project.board.adopt(self.reviewed)
            return review(project, task)

        self.bench.session.slow.run("review", work, self._show, self._failed)

    def _show(self, found: Review) -> None:
        self.rows.empty = "The packet lacked nothing that is known to have been used."
        self.rows.show(found.gaps)
        checks = [[("reported ", "muted"), (check, "")] for check in found.checks[:3]]
        self._tell([*self._news, *lines_of(found.summary), *checks])

    def _failed(self, error: SatchelError) -> None:
        self.rows.empty = ""
        self._tell(error_lines(error))

    def _tell(self, lines: list[Line]) -> None:
        self.detail.show(lines)
        self.detail.refresh(layout=True)

    def _draw(self, gap: Gap, width: int) -> Line:
        longest = max(len(each.path) for each in self.rows.values)
        left = min(longest + 2, (width - 18) * 3 // 5)
        return [
            (cell(gap.use, 8), "accent" if gap.use == "changed" else "muted"),
            (path_cell(gap.path, left - 1) + " ", "source"),
            (cell(gap.finding, width - left - 18), "warning" if gap.outside_scope else ""),
            (" p declare" if gap.linkable else "", "muted"),
        ]
