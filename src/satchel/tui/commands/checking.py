"""Commands about checks: run one while the keys go on working, or dismiss its failure."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from textual.widget import AwaitMount

from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.tui.commands.moving import open_row
from satchel.tui.dialogs.base import AskDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.words import task_phrase

if TYPE_CHECKING:
    from satchel.actions.checks import Check
    from satchel.records.evidence import Evidence

TICK = 0.15  # Seconds between looks at the output.


def run_check(presenter: Presenter, wanted: str = "") -> AwaitMount:
    """Ask which command to run, with `wanted` picked at first. While one runs, offer to stop it."""
    from satchel.tui.dialogs.running import RunDialog

    session = presenter.session
    if stop := session.stops.get(session.checks):
        text = (
            f"$ {presenter.output.command}\n\nA stopped check counts as a failure until it passes."
        )
        return presenter.ask(
            ReadDialog("Stop this check?", lines_of(text), yes="stop it"), lambda _: stop()
        )
    task = session.chosen()
    in_impact = presenter.pane is presenter.impact
    refs = presenter.impact.asked.split()
    wanted = wanted or (presenter.impact.command if in_impact else "")
    dialog = RunDialog(session, task, refs, wanted)
    return presenter.ask(dialog, lambda check: _start(presenter, task, check))


async def open_or_run(presenter: Presenter) -> None:
    """Open the row under the cursor. For one of Impact's commands, that offers to run it."""
    if presenter.pane is presenter.impact and presenter.impact.command:
        await run_check(presenter)
    else:
        await open_row(presenter)


async def dismiss_failure(presenter: Presenter) -> None:
    """Dismiss the failure under the cursor, or else the task's latest, for a reason."""
    from satchel.actions.dismiss import dismiss, standing_failures

    session = presenter.session
    failures = standing_failures(session.project, session.chosen())
    if not failures:
        presenter.say("No failure stands against this task.")
        return
    failure = next((each for each in failures if each.ref == presenter.pane.ref), failures[-1])

    def dismissed(_: Evidence) -> None:
        presenter.say(f"Dismissed {failure.ref}. The journal keeps it, with your reason.")
        session.reload(explained=True)

    def given(reason: str) -> None:
        work = partial(dismiss, session.project, failure.ref, reason=reason)
        session.quick.run("dismiss", work, dismissed, presenter.fail)

    advice = (
        f"Why does this failure say nothing about the work?\n$ {one_line(failure.command, 200)}"
    )
    await presenter.ask(
        AskDialog(f"Dismiss {failure.ref}", advice, reason_of, yes="dismiss"), given
    )


def reason_of(typed: str) -> str:
    if not typed.strip():
        raise SatchelError("It needs a reason.", remedy="Type one, or press esc.")
    return typed


def _start(presenter: Presenter, task: Task, check: Check) -> None:
    from satchel.actions.checks import Running

    session, pane = presenter.session, presenter.output
    running, began, seen = Running(session.project, task, check), time.monotonic(), 0

    def look() -> None:
        nonlocal seen
        pane.report((f"running for {time.monotonic() - began:.0f} s · r stops it", "accent"))
        if running.bytes_written != seen:
            seen = running.bytes_written
            pane.show(running.output(ended=False))

    def work() -> tuple[Evidence, str]:
        return running.finish(), running.output(ended=True)

    def clear_up() -> None:
        timer.stop()
        del session.stops[session.checks]

    def ended(result: tuple[Evidence, str]) -> None:
        evidence, output = result
        clear_up()
        passed = evidence.result == "passed"
        role = "good" if passed else "error"
        pane.show(output)
        pane.report((f"{evidence.status} · {evidence.ref}", role))
        after = (
            "v reviews the diff, D finishes."
            if passed
            else "The packet now says so. If the command was at fault, X dismisses it."
        )
        presenter.say(f"The check of {task_phrase(task.id)}: {evidence.status}. {after}", role)
        session.reload(explained=True)

    def failed(error: SatchelError) -> None:
        clear_up()
        pane.show(error.problem)
        pane.report(("not run", "error"))
        presenter.fail(error)

    pane.command = check.command
    pane.show("")
    look()
    presenter.say("")
    presenter.go(pane)
    timer = presenter.set_interval(TICK, look)
    session.stops[session.checks] = running.stop
    session.checks.run("check", work, ended, failed)
