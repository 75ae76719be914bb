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

FAILURE_ADVICE = "The packet now says so. If the command was at fault, X dismisses it."
POLL_INTERVAL = 0.15  # Seconds between looks at the output.


def run_check(presenter: Presenter, wanted: str = "") -> AwaitMount:
    """Ask which command to run, with `wanted` picked at first. While one runs, offer to stop it."""
    from satchel.tui.dialogs.running import RunDialog

    session = presenter.session
    if stop := session.stoppers.get(session.checks):
        command = presenter.output.command
        text = f"$ {command}\n\nA stopped check counts as a failure until it passes."
        question = ReadDialog("Stop this check?", lines_of(text), yes="stop it")
        return presenter.ask(question, lambda _: stop())
    task = session.require_task()
    refs = presenter.impact.asked.split()
    if not wanted and presenter.pane is presenter.impact:
        wanted = presenter.impact.command
    dialog = RunDialog(session, task, refs, wanted)
    return presenter.ask(dialog, lambda check: FollowedCheck(presenter, task, check).start())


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
    failures = standing_failures(session.project, session.require_task())
    if not failures:
        presenter.say("No failure stands against this task.")
        return
    failure = next((run for run in failures if run.ref == presenter.pane.ref), failures[-1])

    def dismissed(_: object) -> None:
        presenter.say(f"Dismissed {failure.ref}. The journal keeps it, with your reason.")
        session.reload(expected=True)

    def dismiss_for(reason: str) -> None:
        work = partial(dismiss, session.project, failure.ref, reason=reason)
        session.quick.run("dismiss", work, dismissed, presenter.show_error)

    command = one_line(failure.command, 200)
    advice = f"Why does this failure say nothing about the work?\n$ {command}"
    question = AskDialog(f"Dismiss {failure.ref}", advice, parse_reason, yes="dismiss")
    await presenter.ask(question, dismiss_for)


def parse_reason(typed: str) -> str:
    if not typed.strip():
        raise SatchelError("It needs a reason.", remedy="Type one, or press esc.")
    return typed


class FollowedCheck:
    """One run of a check in a worker, followed in the Output pane."""

    def __init__(self, presenter: Presenter, task: Task, check: Check) -> None:
        from satchel.actions.checks import CheckRun

        self.presenter = presenter
        self.session = presenter.session
        self.pane = presenter.output
        self.running = CheckRun(self.session.project, task, check)
        self._started = time.monotonic()
        self._bytes_shown = 0
        self._timer = presenter.set_interval(POLL_INTERVAL, self._show_progress)

    def start(self) -> None:
        self.pane.begin(self.running.task.id, self.running.check.command)
        self._show_progress()
        self.presenter.say("")
        self.presenter.focus_pane(self.pane)
        self.session.stoppers[self.session.checks] = self.running.stop
        self.session.checks.run("check", self._run, self._show_result, self._show_error)

    def _run(self) -> tuple[Evidence, str]:
        return self.running.finish(), self.running.output(ended=True)

    def _show_progress(self) -> None:
        seconds = time.monotonic() - self._started
        self.pane.show_state(f"running for {seconds:.0f} s · r stops it", "accent")
        if self.running.bytes_written != self._bytes_shown and not self.pane.folded:
            self._bytes_shown = self.running.bytes_written
            self.pane.show(self.running.output(ended=False))

    def _show_result(self, result: tuple[Evidence, str]) -> None:
        evidence, output = result
        if evidence.result == "passed":
            role, advice = "good", "v reviews the diff, D finishes."
        else:
            role, advice = "error", FAILURE_ADVICE
        self._end(output, f"{evidence.status} · {evidence.ref}", role)
        task = task_phrase(self.running.task.id)
        self.presenter.say(f"The check of {task}: {evidence.status}. {advice}", role)
        self.session.reload(expected=True)

    def _show_error(self, error: SatchelError) -> None:
        self._end(error.problem, "not run", "error")
        self.presenter.show_error(error)

    def _end(self, output: str, state: str, role: str) -> None:
        self._timer.stop()
        del self.session.stoppers[self.session.checks]
        self.pane.show(output)
        self.pane.show_state(state, role)
