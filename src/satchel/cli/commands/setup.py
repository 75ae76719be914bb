"""`satchel setup`: show and make the changes that add satchel to a host, or remove it."""

import argparse

from satchel.agents.hosts import HOSTS, host_named
from satchel.cli import options
from satchel.cli.output import agreed, emit, say
from satchel.records.errors import Failed

EXAMPLES = """
satchel setup claude               show the change, then ask
satchel setup codex --yes
satchel setup gemini --remove
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS, metavar="HOST", help=", ".join(HOSTS))
    parser.add_argument("--remove", action="store_true", help="undo it")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")


def run(args: argparse.Namespace) -> int:
    from satchel.actions.setup import apply_changes
    from satchel.agents.setup import plan_setup

    project = options.project_of(args)
    host = host_named(args.host)
    assert host  # argparse has checked the name.
    changes = plan_setup(project, host, remove=args.remove)
    if not changes:
        say(f"Nothing to do: {host.title} is {'not' if args.remove else 'already'} set up here.")
        return 0
    for change in changes:
        emit(change.diff)
        if change.shared and not args.remove:
            say(f"Git tracks {change.name}. Its hooks do nothing for a teammate without satchel.")
    if not (args.yes or agreed("Make this change?")):
        raise Failed("Nothing was changed.", remedy="Add --yes to make this change.")
    apply_changes(project, changes, remove=args.remove)
    say(f"Removed from {host.title}." if args.remove else f"Set up. {host.after_setup}")
    return 0
