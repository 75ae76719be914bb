"""`satchel start`: claim a task and a write scope. `satchel launch` shares its flags."""

import argparse

from satchel.actions.start import Started, Terms, start
from satchel.cli import options
from satchel.cli.output import emit, say
from satchel.records.govern import LANES, PHASES

EXAMPLES = """
satchel start ENG-2
satchel start ENG-2 --owner agent-a --scope src/checkout.py --scope 'tests/*.py'
satchel start ENG-2 --phase verification      starting it again changes only what is given
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    terms_arguments(parser)


def terms_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # The guard knows these options by their full names.
    add = parser.add_argument
    add("--owner", default="", metavar="NAME", help="who holds the task")
    hint = "a file, folder or glob that may be written; by default, all that no one else holds"
    add("--scope", action="append", default=[], metavar="REF", help=hint)
    add("--phase", choices=PHASES, help="development by default")
    add("--lane", choices=LANES, help="which remote targets may be reached; local by default")


def terms_of(args: argparse.Namespace) -> Terms:
    return Terms(args.owner, args.scope, args.phase, args.lane)


def warn_of(started: Started) -> None:
    for warning in started.warnings:
        say(f"satchel: {warning}")


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    started = start(project, options.task_of(args, project), terms_of(args))
    emit(str(started))
    warn_of(started)
    return 0
