import argparse

from satchel.cli import options
from satchel.cli.output import emit, say

EXAMPLES = """
satchel new "Truncate fractional cents at checkout"
satchel new "Export totals" --body "Add a total row to the CSV in src/export.py."
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", nargs="+", type=options.prose, metavar="TITLE")
    parser.add_argument(
        "--body", default="", type=options.prose, metavar="TEXT", help="the card's text"
    )


def run(args: argparse.Namespace) -> int:
    from satchel.actions.tasks import new_task

    task = new_task(options.project_of(args), " ".join(args.title), args.body)
    emit(task.id)
    say(f"Wrote {task.path}.")
    return 0
