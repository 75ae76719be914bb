"""`satchel done`: record a task's outcome, and offer to close it in its tracker."""

import argparse
import shlex
from functools import partial

from satchel.actions.project import Project
from satchel.cli import options
from satchel.cli.output import agreed, emit, say
from satchel.records.tasks import Task
from satchel.records.text import listed

EXAMPLES = """
satchel done ENG-2 --outcome "charge() drops the fraction of a cent"
satchel done bd-12 --close         then show its tracker's close command, and ask
satchel done ENG-7 --reason "Only the documentation changed"
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, type=options.prose, default="", metavar="TEXT")
    options.task_arguments(parser)
    add("--outcome", "-m", help="what later tasks need to know")
    add("--reason", help="why it is done without a passing check")
    parser.add_argument("--close", action="store_true", help="offer to close it in its tracker")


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
    elif args.close and _closed_on_request(project, task):
        emit(f"{task.id} is closed in its tracker.")
    elif finished.to_close:
        emit(f"It is still open in its tracker. {finished.to_close}")
    _print_unblocked(project, task, is_closed=finished.closed)
    for warning in finished.warnings:
        say(f"satchel: {warning}")
    return 0


def _print_unblocked(project: Project, task: Task, *, is_closed: bool) -> None:
    from satchel.actions.tasks import unblocked_by

    names = [row.id for row in unblocked_by(project, task)]
    if names:
        subject = "It" if is_closed else "Closing it"
        emit(f"{subject} unblocks {listed(names, 8)}.")


def _closed_on_request(project: Project, task: Task) -> bool:
    """Run the tracker's close command, if a person at the terminal has seen it and agrees."""
    from satchel.actions.trackers import close, close_command

    argv = close_command(task)
    if not argv or not agreed(f"Run `{shlex.join(argv)}`?"):
        return False
    close(project, task)
    return True
