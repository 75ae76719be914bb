"""`satchel dismiss`: stop a failed run from counting against its task."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit
from satchel.records.text import one_line

EXAMPLES = """
satchel dismiss evidence:7 --reason "The test's name was mistyped"
satchel dismiss 'ENG-2#reported' --reason "The agent ran it in the wrong folder"
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    hint = "a failed run such as evidence:7, or TASK#reported for the last that its host reported"
    add("ref", metavar="REF", help=hint)
    add("--reason", required=True, type=options.prose, metavar="TEXT", help="why it does not count")


def run(args: argparse.Namespace) -> int:
    from satchel.actions.dismiss import dismiss

    failure = dismiss(options.project_of(args), args.ref, reason=args.reason)
    emit(f"Dismissed {failure.ref}: {one_line(failure.command, 120)}")
    return 0
