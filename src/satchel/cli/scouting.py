"""The scouting step that `satchel scout` and `satchel launch --scout` share.

It asks the person's own model to pick a task's code, and says what was sent and what was picked.
"""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from satchel.actions.scout import Report, Scout
from satchel.cli.output import say
from satchel.records.text import counted, listed

if TYPE_CHECKING:
    from satchel.actions.project import Project
    from satchel.records.tasks import Task


def ask_model(project: Project, task: Task, agent: str | None, model: str | None) -> Report:
    """Have a model pick the task's code and save its picks, announcing each prompt that is sent."""
    from satchel.agents.models import model_for

    chosen = model_for(project.settings, agent, model)

    def ask(menu: str) -> str:
        say(
            f"Sending {len(menu):,} characters (the task, and redacted outlines and lines of its "
            f"likeliest files) to {chosen.description}."
        )
        return chosen.ask(menu)

    with _interrupted_by_hang_up():
        return Scout(project, task).ask(ask, chosen.name)


@contextmanager
def _interrupted_by_hang_up() -> Iterator[None]:
    """Treat SIGHUP and SIGTERM like Ctrl-C.

    By default they end satchel without any cleaning up, and the model's program would keep running.
    """
    numbers = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays ignored.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def print_report(task: Task, report: Report) -> None:
    if report.dropped:
        say(f"Not taken: {listed(report.dropped, 10)}.")
    say(f"Saved {counted(len(report.picks), 'pick')} for {task.id}; `satchel pack` now uses them.")
