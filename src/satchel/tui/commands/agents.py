"""Commands about agents: launch one, see them all, and review what one did."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from satchel.records.errors import SatchelError, WouldBeCut
from satchel.records.settings import Budget
from satchel.tui.commands.choices import set_budget
from satchel.tui.commands.moving import open_task
from satchel.tui.commands.sending import when_sendable
from satchel.tui.dialogs.base import PickDialog, ReadDialog
from satchel.tui.presenter import Presenter
from satchel.tui.widgets.pager import lines_of
from satchel.tui.widgets.paint import Line, fit_text

if TYPE_CHECKING:
    from satchel.actions.pack import Draft
    from satchel.agents.launch import Launch
    from satchel.records.govern import FleetRow

# Seconds. An agent that fails this soon has printed why, so the terminal waits for that to be read.
QUICK_FAILURE = 10


async def pick_agent(presenter: Presenter) -> None:
    """Ask which agent to launch, listing the installed ones first."""
    from satchel.actions.handout import usual_agent
    from satchel.agents.launch import agents_of, program_of

    draft = presenter.session.require_draft()
    project = draft.project
    paths = {name: shutil.which(program_of(project, name)) for name in agents_of(project)}

    def draw(name: str, width: int) -> Line:
        if path := paths[name]:
            return [(fit_text(name, 12), ""), (path, "muted")]
        return [(fit_text(name, 12), "muted"), ("not installed", "muted")]

    def picked(agent: str) -> None:
        if not paths[agent]:
            presenter.say(f"{agent} is not on PATH. Press y to copy the packet instead.", "error")
            return
        when_sendable(presenter, partial(_confirm_launch, presenter, agent))

    usual = draft.request.agent or usual_agent(project, draft.task)
    names = sorted(paths, key=lambda name: not paths[name])
    await presenter.ask(PickDialog("Launch with", names, draw, select=usual), picked)


async def show_fleet(presenter: Presenter) -> None:
    from satchel.actions.fleet import task_in_flight
    from satchel.tui.dialogs.fleet import FleetDialog

    def opened(flight: FleetRow) -> None:
        open_task(presenter, task_in_flight(presenter.session.project, flight.task))

    await presenter.ask(FleetDialog(presenter.session), opened)


async def show_review(presenter: Presenter) -> None:
    from satchel.tui.dialogs.review import ReviewDialog

    session = presenter.session
    await presenter.app.push_screen(ReviewDialog(session, session.require_task()))


def _confirm_launch(presenter: Presenter, agent: str, draft: Draft) -> None:
    """Show what the agent would be given. The session's own draft stays as it is."""
    from satchel.tui.dialogs.launch import LaunchDialog

    def plan() -> tuple[Draft, Launch]:
        from satchel.actions.pack import for_agent
        from satchel.agents.launch import plan_launch

        # Only the launch leaves rules to the agent, so a later copy still has them.
        agents_draft = for_agent(draft, agent)
        return agents_draft, plan_launch(agents_draft)

    def show(planned: tuple[Draft, Launch]) -> None:
        presenter.ask(LaunchDialog(*planned), partial(_launch, presenter))

    presenter.session.slow.run("send", plan, show, partial(_explain_refusal, presenter, agent))


def _explain_refusal(presenter: Presenter, agent: str, error: SatchelError) -> None:
    """Show why a launch cannot be planned. If a lower budget would do, offer that."""
    if isinstance(error, WouldBeCut) and error.needs:
        needs = Budget.parse(error.needs)
        text = f"{error.problem}\nA budget of {needs.limit:,} works. Look it over, then press L."
        question = ReadDialog(f"Too large for {agent}", lines_of(text), yes="lower it")
        presenter.ask(question, lambda _: set_budget(presenter, needs))
    else:
        presenter.show_error(error)


def _launch(presenter: Presenter, launch: Launch) -> None:
    """Give the terminal to the agent, and afterwards say how it ended."""
    from satchel.agents.launch import begin, run_agent

    def work() -> None:
        started = begin(launch)
        since = time.monotonic()
        status = run_agent(launch)
        if status and time.monotonic() - since < QUICK_FAILURE:
            with suppress(EOFError, KeyboardInterrupt):
                input("Press enter to return to satchel. ")
        ending = f"exited with status {status}" if status else "has finished"
        words = f"{started.claim.owner} {ending}. v reviews the diff, r runs a check, D finishes."
        presenter.say(words, "warning" if status else "good")

    presenter.run_outside(work)
