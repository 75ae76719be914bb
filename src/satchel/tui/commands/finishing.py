"""The command that finishes a task: evidence, outcome, its tracker, and what comes next."""

from __future__ import annotations

import shlex
from functools import partial
from typing import TYPE_CHECKING

from satchel.actions.overview import TaskRow
from satchel.actions.tasks import unblocked_by
from satchel.actions.trackers import close, close_command
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.tui.commands.checking import reason_of, run_check
from satchel.tui.commands.moving import open_task, turn_to
from satchel.tui.dialogs.base import AskDialog, PickDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.bars import Hint
from satchel.tui.widgets.pager import Indent, error_lines, lines_of
from satchel.tui.widgets.paint import Line
from satchel.tui.words import task_phrase

if TYPE_CHECKING:
    from satchel.actions.done import DonePreview, DoneResult
    from satchel.tui.dialogs.writing import Typed

RUN = Hint("ctrl+r", "run a check", "^r")


async def finish(presenter: Presenter) -> None:
    from satchel.tui.dialogs.writing import WriteDialog

    session, task = presenter.session, presenter.session.chosen()
    key, objection = f"outcome {task.id}", ""

    def weigh() -> DonePreview:
        from satchel.actions.done import preview_done

        return preview_done(session.project.again(), task)

    def weighed(found: DonePreview) -> None:
        nonlocal objection
        objection = found.objection
        enter = Hint("enter", "finish with a reason" if objection else "finish")
        dialog.offer(_evidence_lines(found), enter, RUN)
        dialog.suggest(found.outcome)

    def written(typed: Typed) -> None:
        session.slow.cancel("evidence")
        presenter.unsent[key] = typed.text
        if typed.key == RUN.key:
            run_check(presenter, session.project.settings.check)
        elif typed.key == "enter" and objection:
            advice = "The tasks that depend on this one will see it."
            question = AskDialog(
                "Why is it done without a passing check?", advice, reason_of, yes="finish"
            )
            presenter.ask(question, partial(_record, presenter, task, typed.text))
        elif typed.key == "enter":
            _record(presenter, task, typed.text, "")

    waiting = lines_of("Weighing the evidence…", "muted")
    dialog = WriteDialog(f"Finish {task_phrase(task.id)}", waiting, presenter.unsent.get(key, ""))
    await presenter.ask(dialog, written)
    session.slow.run("evidence", weigh, weighed, lambda error: dialog.offer(error_lines(error)))


def _evidence_lines(found: DonePreview) -> list[Line]:
    lines: list[Line] = [
        [
            (Indent("✓ "), "good"),
            (one_line(run.command, 200), ""),
            (" passed on this code", "muted"),
        ]
        for run in found.passes[-3:]
    ]
    if found.objection:
        lines.append([(f"Not done yet: {found.objection}", "warning")])
    return [*lines, *lines_of("\nThe outcome: what should later tasks know?", "muted")]


def _record(presenter: Presenter, task: Task, outcome: str, reason: str) -> None:
    session = presenter.session

    def work() -> DoneResult:
        from satchel.actions.done import done

        return done(session.project.again(), task, outcome=outcome, reason=reason)

    def recorded(finished: DoneResult) -> None:
        presenter.unsent.pop(f"outcome {task.id}", None)
        session.reload(explained=True)
        notes = "".join(f" But {warning}" for warning in finished.warnings)
        if finished.closed or not finished.to_close:
            _offer_next(presenter, task, f"Finished {task_phrase(task.id)}.{notes}", closed=True)
        elif close_command(task):
            _offer_closing(presenter, task, notes)
        else:
            news = f"The outcome is recorded.{notes} {finished.to_close}"
            _offer_next(presenter, task, news, closed=False)

    presenter.say("Recording the outcome…")
    session.slow.run("done", work, recorded, presenter.fail)


def _offer_closing(presenter: Presenter, task: Task, notes: str) -> None:
    session = presenter.session

    def closed(_: object) -> None:
        session.reload(explained=True)
        _offer_next(presenter, task, f"{task.id} is closed in its tracker.", closed=True)

    def failed(error: SatchelError) -> None:
        session.reload(explained=True)
        presenter.fail(error)

    def answered(agreed: bool | None) -> None:
        if agreed:
            presenter.say(f"Running {command}…")
            session.trackers.run("close", partial(close, session.project, task), closed, failed)
        else:
            _offer_next(presenter, task, f"{task.id} is still open in its tracker.", closed=False)

    command = shlex.join(close_command(task))
    lines = lines_of(f"The outcome is recorded.{notes}\nIts tracker's own command closes it:\n\n")
    question = ReadDialog(
        f"Close {task.id}?", [*lines, *lines_of(f"$ {command}", "bold")], yes="run it", key="y"
    )
    # It opens by itself, so an enter that was meant for the last dialog must not agree to it.
    presenter.say("")
    presenter.app.push_screen(question, answered)


def _offer_next(presenter: Presenter, task: Task, news: str, *, closed: bool) -> None:
    """List what a task unblocks. Behind that, the list of tasks moves on to a ready one."""
    session = presenter.session

    def draw(row: TaskRow, width: int) -> Line:
        return [(f"{row.id} ", "task"), (row.title, ""), (f"  {row.priority or ''}", "muted")]

    def found(rows: list[TaskRow]) -> None:
        said = (news if rows else f"{news} It unblocks no task.", "good" if closed else "text")
        if session.task and session.task.id == task.id:
            presenter.go(presenter.tasks)
            others = (row for row in session.overview.listed if row.ready and row.id != task.id)
            if following := next(iter(rows), None) or next(others, None):
                presenter.greeting = said
                turn_to(presenter, session.task_named(following.id))
        presenter.say(*said)
        if rows and presenter.is_active:
            title = f"{task.id} unblocks" if closed else f"Closing {task.id} will unblock"
            dialog = PickDialog(title, rows, draw, words=lambda row: row.title, yes="open")
            presenter.ask(dialog, lambda row: open_task(presenter, session.task_named(row.id)))

    session.quick.run(
        "next", lambda: unblocked_by(session.project.again(), task), found, presenter.fail
    )
