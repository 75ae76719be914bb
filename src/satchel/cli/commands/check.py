"""`satchel check`: list the problems in the project's cards, links and outcomes."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.text import counted, one_line

EXAMPLES = """
satchel check          exits with 1 if anything is wrong
satchel check --json
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    from satchel.actions.check import check

    project = options.project_of(args, warn=False)  # The list has the settings' problems too.
    problems = check(project)
    if args.json:
        emit_json({"problems": problems})
    else:
        emit("\n".join(one_line(f"{problem.where}: {problem.message}") for problem in problems))
        say(f"{counted(len(problems), 'problem')} in {counted(len(project.board.tasks), 'task')}.")
    return 1 if problems else 0
