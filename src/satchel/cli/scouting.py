"""Ask a person's own model for picks, and say what was sent and what came of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satchel.actions.scout import Report, Scout
from satchel.cli.output import say
from satchel.records.text import counted, listed

if TYPE_CHECKING:
    from satchel.actions.project import Project
    from satchel.records.tasks import Task


def ask_model(project: Project, task: Task, agent: str | None, model: str | None) -> Report:
    from satchel.agents.models import model_for

    asked = model_for(project.settings, agent, model)

    def ask(menu: str) -> str:
        say(
            f"Sending {len(menu):,} characters (the task, and redacted outlines and lines of its "
            f"likeliest files) to {asked.description}."
        )
        return asked.ask(menu)

    return Scout(project, task).ask(ask, asked.name)


def print_report(task: Task, report: Report) -> None:
    if report.dropped:
        say(f"Not taken: {listed(report.dropped, 10)}.")
    say(f"Saved {counted(len(report.picks), 'pick')} for {task.id}; `satchel pack` now uses them.")
