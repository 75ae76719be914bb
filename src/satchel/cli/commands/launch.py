import argparse
import shlex

from satchel.cli import options
from satchel.cli.commands.start import terms_arguments, terms_of, warn_of
from satchel.cli.output import emit, say
from satchel.records.errors import SatchelError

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
    from msgspec.structs import replace

    from satchel.actions.handout import usual_agent
    from satchel.actions.pack import draft_as_reviewed
    from satchel.agents.launch import (
        Launch,
        agents_of,
        begin,
        check_installed,
        plan_launch,
        run_agent,
    )

    if args.model and not args.scout:
        remedy = "Add --scout, or pass it on to the agent: `-- --model NAME`."
        raise SatchelError("--model names the model that scouts.", remedy=remedy)
    project = options.project_of(args)
    task = options.task_of(args, project)
    request = options.request_of(args, project, task)
    if not (agent := request.agent or usual_agent(project, task)):
        known = "|".join(agents_of(project))
        raise SatchelError(
            "No agent was named.",
            remedy=f"Add --agent {known}, or set `agent` in your personal settings.",
        )

    def planned() -> Launch:
        made = draft_as_reviewed(project, task, replace(request, agent=agent))
        return plan_launch(made, extra=args.extra, terms=terms_of(args), new_worktree=args.worktree)

    launch = planned()  # Before any scouting, so that a launch that cannot work costs no request.
    if args.scout and (args.dry_run or request.declared_only):
        say(f"satchel: {'A dry run' if args.dry_run else 'A declared-only packet'} asks no model.")
    elif args.scout:
        from satchel.agents.models import scout_for
        from satchel.cli.scouting import ask_model, print_report

        check_installed(launch)
        scout = scout_for(project.settings, launch.agent)
        print_report(task, ask_model(project, task, scout, args.model))
        launch = planned()
    for warning in launch.warnings:
        say(f"satchel: {warning}")
    if args.dry_run:
        emit(shlex.join(launch.argv))
        return 0
    started, packet = begin(launch), launch.packet
    warn_of(started)
    say(f"{started} Its packet has {packet.used:,} of {packet.budget.limit:,} {packet.unit}.")
    status = run_agent(launch)
    say(f"See what its packet lacked: {shlex.join(['satchel', 'review', task.id])}")
    return status
