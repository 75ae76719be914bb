"""`satchel stop`: give up the claim on a task."""

import argparse

from satchel.actions.start import stop
from satchel.cli import options
from satchel.cli.output import emit

EXAMPLES = """
satchel stop              the task that is started in this worktree
satchel stop ENG-2        in any worktree
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.completes_tasks(parser.add_argument("task", nargs="?", metavar="TASK"))


def run(args: argparse.Namespace) -> int:
    claim = stop(options.project_of(args), args.task)
    emit(f"Stopped {claim.task}, which {claim.owner} held. Its checkpoints and evidence are kept.")
    return 0
