"""The command that finishes a task: evidence, outcome, its tracker, and what comes next."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from satchel.actions.overview import TaskRow
from satchel.actions.tasks import unblocked_by
from satchel.actions.trackers import close, close_command
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.tui.commands.checking import parse_reason, run_check
from satchel.tui.commands.moving import open_task, select_task
from satchel.tui.dialogs.base import AskDialog, PickDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Indent, error_lines, lines_of
from satchel.tui.widgets.paint import Line, clip
from satchel.tui.words import task_phrase
from satchel.tui.workers import AFTER_FIRST_FRAME

if TYPE_CHECKING:
    from satchel.actions.done import DonePreview, DoneResult
    from satchel.tui.dialogs.writing import Typed

RUN = Hint("ctrl+r", "run a check", "^r")
DISMISS_ADVICE = "If the command was at fault, press esc and then X to dismiss it."
OTHER_ROWS = 21  # The rows of the screen that the dialog needs for all but the criteria.
MOST_CRITERIA = 8
MOST_PASSES = 3  # Only the latest passing checks are listed.


async def finish(presenter: Presenter) -> None:
    await Finishing(presenter, presenter.session.require_task()).ask_for_outcome()


class Finishing:
    """The steps of finishing one task, in their order. Each starts the next.

    The person sees the evidence and writes the outcome, with a reason if the evidence is not
    enough. That is recorded. If the task's tracker has a command that closes it, they are offered
    that, and then the tasks that this one unblocks.
    """

    def __init__(self, presenter: Presenter, task: Task) -> None:
        from satchel.tui.dialogs.writing import WriteDialog

        self.presenter = presenter
        self.session = presenter.session
        self.task = task
        self._text_key = f"outcome {task.id}"
        self._objection = ""  # Why the evidence is not enough.
        self._dialog = WriteDialog(
            f"Finish {task_phrase(task.id)}",
            lines_of("Reading the evidence…", "muted"),
            presenter.unused_text.get(self._text_key, ""),
        )

    async def ask_for_outcome(self) -> None:
        def read_evidence() -> tuple[DonePreview, bool]:
            from satchel.actions.dismiss import standing_failures
            from satchel.actions.done import preview_done

            project = self.session.project.again()
            return preview_done(project, self.task), bool(standing_failures(project, self.task))

        def failed(error: SatchelError) -> None:
            self._dialog.offer(error_lines(error))

        await self.presenter.ask(self._dialog, self._take_outcome)
        self.session.slow.run(
            "evidence", read_evidence, self._show_evidence, failed, delay=AFTER_FIRST_FRAME
        )

    def _show_evidence(self, evidence: tuple[DonePreview, bool]) -> None:
        preview, has_failure = evidence
        self._objection = preview.objection
        row = self.session.overview.rows.get(self.task.id)
        width, height = self.presenter.app.size
        lines = _criteria_lines(row.criteria, width, height) if row else []
        lines += _evidence_lines(preview)
        if has_failure:
            lines += lines_of(DISMISS_ADVICE, "muted")
        lines += lines_of("\nThe outcome: what should later tasks know?", "muted")
        enter = Hint("enter", "finish with a reason" if self._objection else "finish")
        self._dialog.offer(lines, enter, RUN)
        self._dialog.suggest(preview.outcome)

    def _take_outcome(self, typed: Typed) -> None:
        self.session.slow.cancel("evidence")
        self.presenter.unused_text[self._text_key] = typed.text
        if typed.key == RUN.key:
            run_check(self.presenter, self.session.project.settings.check)
        elif typed.key == "enter" and self._objection:
            title = "Why is it done without a passing check?"
            advice = "The tasks that depend on this one will see it."
            question = AskDialog(title, advice, parse_reason, yes="finish")
            self.presenter.ask(question, partial(self._record, typed.text))
        elif typed.key == "enter":
            self._record(typed.text, "")

    def _record(self, outcome: str, reason: str) -> None:
        def work() -> DoneResult:
            from satchel.actions.done import done

            return done(self.session.project.again(), self.task, outcome=outcome, reason=reason)

        self.presenter.say("Recording the outcome…")
        self.session.slow.run("done", work, self._recorded, self.presenter.show_error)

    def _recorded(self, result: DoneResult) -> None:
        self.presenter.unused_text.pop(self._text_key, None)
        self.session.reload(expected=True)
        warnings = "".join(f" But {warning}" for warning in result.warnings)
        if result.closed or not result.to_close:
            self._find_next(f"Finished {task_phrase(self.task.id)}.{warnings}", closed=True)
        elif close_command(self.task):
            self._offer_to_close(warnings)
        else:
            self._find_next(f"The outcome is recorded.{warnings} {result.to_close}", closed=False)

    def _offer_to_close(self, warnings: str) -> None:
        text = f"The outcome is recorded.{warnings}\nIts tracker's own command closes it:\n\n"
        lines = [*lines_of(text), *lines_of(f"$ {shlex.join(close_command(self.task))}", "bold")]
        # It opens by itself, so an enter that was meant for the last dialog must not agree to it.
        question = ReadDialog(f"Close {self.task.id}?", lines, yes="run it", key="y")
        self.presenter.say("")
        self.presenter.app.push_screen(question, self._close_if)

    def _close_if(self, agreed: bool | None) -> None:
        def closed(_: object) -> None:
            self.session.reload(expected=True)
            self._find_next(f"{self.task.id} is closed in its tracker.", closed=True)

        def failed(error: SatchelError) -> None:
            self.session.reload(expected=True)
            state = f"{self.task.id} is still open in its tracker; D offers to close it again."
            self.presenter.say(f"{error.problem} {error.remedy} {state}", "error")

        if agreed:
            self.presenter.say(f"Running {shlex.join(close_command(self.task))}…")
            work = partial(close, self.session.project, self.task)
            self.session.trackers.run(f"close {self.task.id}", work, closed, failed)
        else:
            self._find_next(f"{self.task.id} is still open in its tracker.", closed=False)

    def _find_next(self, news: str, *, closed: bool) -> None:
        def work() -> list[TaskRow]:
            return unblocked_by(self.session.project.again(), self.task)

        offer = partial(self._offer_next, news, closed)
        self.session.quick.run("next", work, offer, self.presenter.show_error)

    def _offer_next(self, news: str, closed: bool, unblocked: list[TaskRow]) -> None:
        """Say how finishing went, move on to another task, and list those that were unblocked."""
        if not unblocked:
            news += " It unblocks no task."
        role = "good" if closed else "text"
        if self.session.is_chosen(self.task):
            self._move_on(unblocked, greeting=(news, role))
        self.presenter.say(news, role)
        if unblocked and self.presenter.is_active:
            self._list_unblocked(unblocked, closed=closed)

    def _move_on(self, unblocked: list[TaskRow], greeting: tuple[str, str]) -> None:
        """Go to Tasks, and select the first unblocked task or else the first other ready one."""
        presenter, session = self.presenter, self.session
        presenter.focus_pane(presenter.tasks)
        ready = [row for row in session.overview.listed if row.ready and row.id != self.task.id]
        if following := unblocked or ready:
            presenter.greeting = greeting  # Or the new task's packet would wipe the news.
            select_task(presenter, session.task_named(following[0].id))

    def _list_unblocked(self, unblocked: list[TaskRow], *, closed: bool) -> None:
        def picked(row: TaskRow) -> None:
            open_task(self.presenter, self.session.task_named(row.id))

        name = self.task.id
        title = f"{name} unblocks" if closed else f"Closing {name} will unblock"
        dialog = PickDialog(title, unblocked, _draw_task, words=lambda row: row.title, yes="open")
        self.presenter.ask(dialog, picked)


def _criteria_lines(criteria: Sequence[str], width: int, height: int) -> list[Line]:
    """Give each acceptance criterion one row, as far as the screen has rows for them."""
    room = min(height - OTHER_ROWS, MOST_CRITERIA)
    if not criteria or room < 1:
        return []
    count = f" ({room} of {len(criteria)})" if len(criteria) > room else ""
    columns = min(width, 100) - 8
    rows = [[("- ", "muted"), (clip(text, columns), "")] for text in criteria[:room]]
    return [[(f"Acceptance criteria{count}", "muted")], *rows, []]


def _evidence_lines(preview: DonePreview) -> list[Line]:
    lines: list[Line] = []
    for run in preview.passes[-MOST_PASSES:]:
        command = one_line(run.command, 120)
        lines.append([(Indent("✓ "), "good"), (command, ""), (" passed on this code", "muted")])
    if preview.objection:
        lines.append([(f"Not done yet: {preview.objection}", "warning")])
    return lines


def _draw_task(row: TaskRow, width: int) -> Line:
    return [(f"{row.id} ", "task"), (row.title, ""), (f"  {row.priority or ''}", "muted")]
