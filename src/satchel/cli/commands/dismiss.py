"""`satchel dismiss`: stop a failed run from counting against its task."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit
from satchel.records.text import one_line

EXAMPLES = """
satchel dismiss evidence:7 --reason "The test's name was mistyped"
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", metavar="REF", help="the failed run, such as evidence:7")
    add("--reason", required=True, type=options.prose, metavar="TEXT", help="why it does not count")


def run(args: argparse.Namespace) -> int:
    from satchel.actions.dismiss import dismiss

    failure = dismiss(options.project_of(args), args.ref, reason=args.reason)
    emit(f"Dismissed {failure.ref}: {one_line(failure.command, 120)}")
    return 0
