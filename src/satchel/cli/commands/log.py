"""`satchel log`: print the excerpt of a log that `satchel run` did not record."""

import argparse
import sys
from pathlib import Path

from satchel.cli import options
from satchel.cli.output import emit, emit_json
from satchel.records.errors import SatchelError
from satchel.records.settings import Budget

EXAMPLES = """
satchel log ci.log --command "make test" --exit 2
satchel log ci.log --budget 500
gh run view --log-failed | satchel log - --exit 1
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the log, or - for standard input")
    add("--command", default="", metavar="C", help="the command that wrote it")
    add("--exit", type=int, metavar="N", help="its exit status")
    add("--budget", default="2000", metavar="N", help="the cap, in characters (2000)")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    from satchel.actions.log import check_not_closed, excerpt

    budget = Budget.parse(args.budget)
    if budget.unit != "chars":
        raise SatchelError("A log's budget is in characters.", remedy="Try --budget 2000.")
    details = {"command": args.command, "exit": args.exit, "budget": budget.limit}
    if args.file == "-":
        text = excerpt(sys.stdin.buffer, "", **details)
    else:
        check_not_closed(args.folder, Path(args.folder, args.file))
        try:
            with Path(args.folder, args.file).open("rb") as file:
                text = excerpt(file, args.file, **details)
        except OSError as error:
            raise SatchelError(
                f"Cannot read {args.file}: {error.strerror}.",
                remedy="Name a log file, or - for standard input.",
            ) from error
    if args.json:
        emit_json({"exit": args.exit, "text": text})
    else:
        emit(text)
    return 0
