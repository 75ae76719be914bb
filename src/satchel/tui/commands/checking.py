"""The command that runs a check, while the keys go on working."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from textual.widget import AwaitMount

from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.tui.dialogs.base import Read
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
            Read("Stop this check?", lines_of(text), yes="stop it"), lambda _: stop()
        )
    task = session.chosen()
    in_impact = presenter.pane is presenter.impact
    refs = presenter.impact.asked.split()
    wanted = wanted or (presenter.impact.command if in_impact else "")
    dialog = RunDialog(session, task, refs, wanted)
    return presenter.ask(dialog, lambda check: _start(presenter, task, check))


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
        after = "v reviews the diff, D finishes." if passed else "The next packet says so."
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
