"""The command that has a person's own model pick the code, while the keys go on working."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from satchel.records.errors import SatchelError
from satchel.records.tasks import Task
from satchel.records.text import counted
from satchel.tui.dialogs.base import PickDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.paint import Line
from satchel.tui.words import task_phrase

if TYPE_CHECKING:
    from satchel.actions.scout import Report
    from satchel.agents.models import Model

FORGET = "Forget the picks"
TITLE = "Scout: send the task, with outlines and lines of its likeliest files, to"


async def scout(presenter: Presenter) -> None:
    """Ask which model should pick the code. If one is already at work, cancel it instead."""
    from satchel.agents.models import model_for, scouts_of

    session = presenter.session
    if cancel := session.stoppers.get(session.scouts):
        cancel()
        return
    draft, settings = session.require_draft(), session.project.settings
    models: dict[str, Model] = {}
    for name in scouts_of(settings):
        with suppress(SatchelError):  # It is not installed.
            models[name] = model_for(settings, name)
    is_scouted = any(item.candidate.origin == "scouted" for item in draft.packet.items)
    if not models and not is_scouted:
        raise SatchelError(
            f"Scouting needs one of {', '.join(scouts_of(settings))} on PATH.",
            remedy="Or give `satchel scout --menu` to any chat.",
        )

    def draw(name: str, width: int) -> Line:
        return [(models[name].description if name in models else name, "")]

    def picked(name: str) -> None:
        if name in models:
            ScoutRun(presenter, draft.task, models[name]).start()
        else:
            _forget_picks(presenter, draft.task)

    names = [*models, FORGET] if is_scouted else list(models)
    usual = settings.scout_agent or settings.agent
    await presenter.ask(PickDialog(TITLE, names, draw, select=usual, classes="wide"), picked)


class ScoutRun:
    """One question to a model, asked in a worker, with its seconds counted on screen."""

    def __init__(self, presenter: Presenter, task: Task, model: Model) -> None:
        self.presenter = presenter
        self.session = presenter.session
        self.task = task
        self.model = model
        self._cancel = Event()
        self._started = time.monotonic()
        self._timer = presenter.set_interval(1, self._show_progress)

    def start(self) -> None:
        self._show_progress()
        self.presenter.say(f"Asking {self.model.name} to pick the code. s cancels.")
        self.session.stoppers[self.session.scouts] = self._cancel.set
        self.session.scouts.run("scout", self._ask, self._show_report, self._show_error)

    def _ask(self) -> Report:
        from satchel.actions.scout import scout

        ask = partial(self.model.ask, cancel=self._cancel)
        return scout(self.session.project, self.task, ask, self.model.name)

    def _show_progress(self) -> None:
        self.presenter.show_activity(f"scouting {time.monotonic() - self._started:.0f} s", "scout")

    def _show_report(self, report: Report) -> None:
        self._end()
        news = f"{self.model.name} made {counted(len(report.picks), 'pick')}"
        if report.dropped:
            news += f", and {len(report.dropped):,} more that named nothing"
        if self.session.current and self.session.is_chosen(self.task):
            self.session.redraft(news)
        else:
            self.presenter.say(f"{news} for {task_phrase(self.task.id)}.")

    def _show_error(self, error: SatchelError) -> None:
        self._end()
        role = "" if self._cancel.is_set() else "error"
        self.presenter.say(f"{error.problem} {error.remedy}", role)

    def _end(self) -> None:
        self._timer.stop()
        del self.session.stoppers[self.session.scouts]
        self.presenter.show_activity("", "scout")


def _forget_picks(presenter: Presenter, task: Task) -> None:
    session = presenter.session

    def work() -> None:
        from satchel.actions.scout import clear_picks

        clear_picks(session.project, task)

    session.quick.run(
        "picks", work, lambda _: session.redraft("Picks forgotten"), presenter.show_error
    )
