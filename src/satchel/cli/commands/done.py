import argparse
from functools import partial

from satchel.cli import options
from satchel.cli.output import emit, say

EXAMPLES = """
satchel done ENG-2 --outcome "charge() drops the fraction of a cent"
satchel done ENG-7 --reason "Only the documentation changed"
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, type=options.prose, default="", metavar="TEXT")
    options.task_arguments(parser)
    add("--outcome", "-m", help="what later tasks need to know")
    add("--reason", help="why it is done without a passing check")


def run(args: argparse.Namespace) -> int:
    from satchel.actions.done import done
    from satchel.actions.review import started

    project = options.project_of(args)
    task = options.optional_task(args, project) or started(project)
    finished = done(project, task, outcome=args.outcome, reason=args.reason)
    ground = f"{finished.passed.ref} passed" if finished.passed else "on the reason given"
    emit(f"{task.id}: outcome recorded in {finished.outcome} ({ground}).")
    if finished.closed:
        emit(f"{task.id} is done.")
    elif finished.to_close:
        emit(f"It is still open in its tracker. {finished.to_close}")
    for warning in finished.warnings:
        say(f"satchel: {warning}")
    return 0
