"""`satchel new`: write a task's card, from a title or from a task that was pasted earlier."""

import argparse

from satchel.actions.project import Project
from satchel.cli import options
from satchel.cli.output import emit, say
from satchel.records.errors import SatchelError
from satchel.records.tasks import Task

EXAMPLES = """
satchel new "Truncate fractional cents at checkout"
satchel new "Export totals" --body "Add a total row to the CSV in src/export.py."
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", nargs="*", type=options.prose, metavar="TITLE")
    parser.add_argument(
        "--body", default="", type=options.prose, metavar="TEXT", help="the card's text"
    )
    parser.add_argument(
        "--from", dest="pasted", metavar="ID", help="save a pasted task, with its choices"
    )


def run(args: argparse.Namespace) -> int:
    from satchel.actions.tasks import new_task

    project = options.project_of(args)
    if args.pasted:
        task = _from_pasted(args, project)
    else:
        task = new_task(project, " ".join(args.title), args.body)
    emit(task.id)
    say(f"Wrote {task.path}.")
    return 0


def _from_pasted(args: argparse.Namespace, project: Project) -> Task:
    from satchel.actions.pasted import is_pasted, save_as_card, text_of
    from satchel.actions.tasks import find_task

    if args.title or args.body or not is_pasted(args.pasted):
        raise SatchelError(
            "--from takes a pasted task's id, and no title or body.",
            remedy="`satchel tasks --pasted` lists them.",
        )
    pasted = find_task(project, args.pasted)
    return save_as_card(project, text_of(project, pasted), replacing=pasted)
