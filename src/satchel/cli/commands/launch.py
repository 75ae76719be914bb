"""`satchel launch`: start an agent on a task's packet, after scouting if that is asked for."""

from __future__ import annotations

import argparse
import shlex
from typing import TYPE_CHECKING

from satchel.cli import options
from satchel.cli.commands.start import terms_arguments, terms_of, warn_of
from satchel.cli.output import emit, say
from satchel.records.errors import SatchelError

if TYPE_CHECKING:
    from satchel.agents.launch import Launch

EXAMPLES = """
satchel launch ENG-2 --agent claude
satchel launch ENG-2 --agent claude --scout --model haiku
satchel launch ENG-2 --agent codex --worktree --scope src/checkout.py --scope tests
satchel launch ENG-2 --agent claude -- -p --model opus      what follows -- goes to the agent
satchel launch ENG-2 --agent codex -- exec                  headless; opencode takes run, others -p
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.task_arguments(parser)
    add("--agent", help="claude, codex, gemini, copilot, opencode, or one from your settings")
    add("--worktree", action="store_true", help="work in a new git worktree beside this one")
    add("--scout", action="store_true", help="first have the agent's model pick the code")
    add("--model", help="the model that scouts, in place of the agent's default")
    add("--dry-run", action="store_true", help="print the command, and start nothing")
    terms_arguments(parser)
    options.request_arguments(parser, agent=False)
    parser.set_defaults(extra=[])


def run(args: argparse.Namespace) -> int:
    from satchel.agents.launch import begin, run_agent

    if args.model and not args.scout:
        remedy = "Add --scout, or pass it on to the agent: `-- --model NAME`."
        raise SatchelError("--model names the model that scouts.", remedy=remedy)
    launch = _plan(args)
    for warning in launch.warnings:
        say(f"satchel: {warning}")
    if args.dry_run:
        emit(shlex.join(launch.argv))
        return 0
    packet = launch.packet
    started = begin(launch)
    warn_of(started)
    say(f"{started} Its packet has {packet.used:,} of {packet.budget.limit:,} {packet.unit}.")
    status = run_agent(launch)
    say(f"See what its packet lacked: {shlex.join(['satchel', 'review', packet.task.id])}")
    return status


def _plan(args: argparse.Namespace) -> Launch:
    """Plan the launch. With --scout, ask the model and then plan again with its picks."""
    from msgspec.structs import replace

    from satchel.actions.handout import usual_agent
    from satchel.actions.pack import draft_as_reviewed
    from satchel.agents.launch import agents_of, check_installed, plan_launch

    project = options.project_of(args)
    task = options.task_of(args, project)
    request = options.request_of(args, project, task)
    agent = request.agent or usual_agent(project, task)
    if not agent:
        known = "|".join(agents_of(project))
        raise SatchelError(
            "No agent was named.",
            remedy=f"Add --agent {known}, or set `agent` in your personal settings.",
        )

    def plan() -> Launch:
        draft = draft_as_reviewed(project, task, replace(request, agent=agent))
        terms = terms_of(args)
        return plan_launch(draft, extra=args.extra, terms=terms, new_worktree=args.worktree)

    launch = plan()  # Before any scouting, so that a launch that cannot work costs no request.
    if not args.scout:
        return launch
    if args.dry_run or request.declared_only:
        subject = "A dry run" if args.dry_run else "A declared-only packet"
        say(f"satchel: {subject} asks no model.")
        return launch

    from satchel.agents.models import scout_for
    from satchel.cli.scouting import ask_model, print_report

    check_installed(launch)
    scout = scout_for(project.settings, launch.agent)
    print_report(task, ask_model(project, task, scout, args.model))
    return plan()
