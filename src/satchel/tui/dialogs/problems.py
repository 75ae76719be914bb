"""What is wrong in the project's files, each with its file and line."""

from collections.abc import Sequence

from textual.app import ComposeResult

from satchel.records.tasks import Problem
from satchel.records.text import counted
from satchel.tui.dialogs.base import PickDialog
from satchel.tui.widgets.pager import DetailBox, lines_of
from satchel.tui.widgets.paint import Line, clip, fit_ref


class ProblemsDialog(PickDialog[Problem]):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(
            counted(len(problems), "problem"),
            problems,
            self._draw,
            words=lambda problem: f"{problem.where} {problem.message}",
            yes="edit",
            moved=self._show_detail,
            classes="large",
        )
        self.detail = DetailBox()
        self._where_width = max((len(problem.where) for problem in problems), default=0)
        if problems:
            self._show_detail(problems[0])
        else:
            self.rows.empty = "Every card, link and note can be read."

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self.detail

    def _show_detail(self, problem: Problem) -> None:
        self.detail.show([*lines_of(problem.where, "source"), *lines_of(problem.message)])

    def _draw(self, problem: Problem, width: int) -> Line:
        left = min(self._where_width, width // 3)
        where = fit_ref(problem.where, left)
        return [(f"{where}  ", "source"), (clip(problem.message, width - left - 2), "")]
