"""`satchel bearing`: say where a started task stands."""

import argparse

from satchel.actions.bearing import bearing, bearing_text
from satchel.cli import options
from satchel.cli.output import emit, emit_json

EXAMPLES = """
satchel bearing              of the task that is started in this worktree
satchel bearing ENG-2 --json
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    status = bearing(project, options.optional_task(args, project))
    if args.json:
        emit_json(status)
    else:
        emit(bearing_text(status))
    return 0
