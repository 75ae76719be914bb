"""`satchel show`: print the text that a ref names."""

import argparse
import sys

from satchel.actions.project import redact
from satchel.cli import options
from satchel.cli.output import emit_json

EXAMPLES = """
satchel show ENG-1
satchel show src/money.py::cents
satchel show docs/plan.md#rollout
satchel show evidence:7
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ref", metavar="REF", help="a task, note, file, symbol, section or evidence"
    )
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    from satchel.actions.show import show

    chunks = show(options.project_of(args), args.ref)
    if args.json:
        emit_json({"ref": redact(args.ref), "text": "".join(chunks)})
    else:
        sys.stdout.writelines(chunks)
    return 0
