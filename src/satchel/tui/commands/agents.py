"""Commands about agents: launch one, see them all, and review what one did."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.tui.commands.moving import open_task
from satchel.tui.commands.outside import hand_over
from satchel.tui.commands.sending import when_sendable
from satchel.tui.dialogs.base import Pick
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.paint import Line, cell

if TYPE_CHECKING:
    from satchel.actions.pack import Draft
    from satchel.agents.launch import Launch
    from satchel.records.govern import FleetRow

AT_ONCE = 10  # Seconds. An agent that fails this soon has said why, and that must be readable.


async def pick_agent(presenter: Presenter) -> None:
    from satchel.agents.launch import agents_of, program_of
    from satchel.tui.dialogs.launch import LaunchDialog

    shown = presenter.session.editable()
    project = shown.project
    found = {name: shutil.which(program_of(project, name)) for name in agents_of(project)}

    def draw(name: str, width: int) -> Line:
        return [
            (cell(name, 12), "" if found[name] else "muted"),
            (found[name] or "not installed", "muted"),
        ]

    def picked(agent: str) -> None:
        if not found[agent]:
            presenter.say(f"{agent} is not on PATH. Press y to copy the packet instead.", "error")
            return
        when_sendable(presenter, partial(confirm, agent))

    def confirm(agent: str, draft: Draft) -> None:
        # Until the launch is confirmed, only the dialog's copy leaves rules to the agent.
        for_agent = draft.with_request(replace(draft.request, agent=agent))
        presenter.ask(LaunchDialog(for_agent), partial(_launch, presenter))

    usual = shown.request.agent or project.settings.agent
    names = sorted(found, key=lambda name: not found[name])
    await presenter.ask(Pick("Launch with", names, draw, at=usual), picked)


async def show_fleet(presenter: Presenter) -> None:
    from satchel.actions.fleet import task_in_flight
    from satchel.tui.dialogs.fleet import FleetDialog

    def opened(flight: FleetRow) -> None:
        open_task(presenter, task_in_flight(presenter.session.project, flight.task))

    await presenter.ask(FleetDialog(presenter.session), opened)


async def show_review(presenter: Presenter) -> None:
    from satchel.tui.dialogs.review import ReviewDialog

    await presenter.app.push_screen(ReviewDialog(presenter.session, presenter.session.chosen()))


def _launch(presenter: Presenter, launch: Launch) -> None:
    from satchel.agents.launch import begin, run_agent

    def work() -> None:
        started, since = begin(launch), time.monotonic()
        status = run_agent(launch)
        if status and time.monotonic() - since < AT_ONCE:
            with suppress(EOFError, KeyboardInterrupt):
                input("Press enter to return to satchel. ")
        ending = f"exited with status {status}" if status else "has finished"
        words = f"{started.claim.owner} {ending}. Press v to review {started.claim.task}."
        presenter.say(words, "warning" if status else "good")

    shown = presenter.session.current
    if shown and shown.request.agent != launch.agent:
        presenter.session.change(replace(shown.request, agent=launch.agent), f"For {launch.agent}")
    hand_over(presenter, work)
