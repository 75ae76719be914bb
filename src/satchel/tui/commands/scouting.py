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
    """Ask who should pick the code. While a scout is out, cancel it."""
    from satchel.agents.models import model_for, scouts_of

    session = presenter.session
    if cancel := session.stops.get(session.scouts):
        cancel()
        return
    draft, settings = session.editable(), session.project.settings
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
            _send(presenter, draft.task, models[name])
        else:
            _forget(presenter, draft.task)

    names = [*models, FORGET] if is_scouted else list(models)
    usual = settings.scout_agent or settings.agent
    await presenter.ask(PickDialog(TITLE, names, draw, at=usual, classes="wide"), picked)


def _send(presenter: Presenter, task: Task, model: Model) -> None:
    from satchel.agents.models import Cancelled

    session, project = presenter.session, presenter.session.project
    cancel, began = Event(), time.monotonic()

    def work() -> Report:
        from satchel.actions.scout import scout

        return scout(project, task, partial(model.ask, cancel=cancel), model.name)

    def tick() -> None:
        presenter.show_activity(f"scouting {time.monotonic() - began:.0f} s", "scout")

    def clear_up() -> None:
        timer.stop()
        del session.stops[session.scouts]
        presenter.show_activity("", "scout")

    def answered(report: Report) -> None:
        clear_up()
        news = f"{model.name} made {counted(len(report.picks), 'pick')}"
        if report.dropped:
            news += f", and {len(report.dropped):,} more that named nothing"
        if session.current and session.current.task.id == task.id:
            session.redraft(news)
        else:
            presenter.say(f"{news} for {task_phrase(task.id)}.")

    def failed(error: SatchelError) -> None:
        clear_up()
        presenter.say(
            f"{error.problem} {error.remedy}", "" if isinstance(error, Cancelled) else "error"
        )

    tick()
    presenter.say(f"Asking {model.name} to pick the code. s cancels.")
    timer = presenter.set_interval(1, tick)
    session.stops[session.scouts] = cancel.set
    session.scouts.run("scout", work, answered, failed)


def _forget(presenter: Presenter, task: Task) -> None:
    session = presenter.session

    def work() -> None:
        from satchel.actions.scout import clear_picks

        clear_picks(session.project, task)

    session.quick.run("picks", work, lambda _: session.redraft("Picks forgotten"), presenter.fail)
