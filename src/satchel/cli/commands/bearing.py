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
    found = bearing(project, options.optional_task(args, project))
    if args.json:
        emit_json(found)
    else:
        emit(bearing_text(found))
    return 0
