"""`satchel run`: run a command, record it as evidence and exit with its status."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say

EXAMPLES = """
satchel run --task ENG-2 -- pytest tests/test_checkout.py
satchel run -- make test                      for the task that is started
satchel run --expires 12h -- ./smoke.sh       stale after twelve hours
satchel run --covers src/ -- sh -c 'ruff check && mypy'
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    options.completes_tasks(add("--task", metavar="ID", help="by default, the started task"))
    add("--covers", action="append", default=[], metavar="REF", help="the files that it speaks for")
    add("--expires", metavar="TIME", help="how long the result holds: 30m, 12h, 7d")
    add("--routine", action="store_true", help="keep it out of packets; it cannot support `done`")
    options.json_argument(parser)
    add("argv", nargs=argparse.REMAINDER, metavar="-- CMD", help="the command and its arguments")
    parser.set_defaults(text=None)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args, reads_code=True)  # It lists files while the rest loads.

    from satchel.actions import run as action
    from satchel.actions.receipts import summary
    from satchel.records.durations import seconds_of

    argv = args.argv[1:] if args.argv[:1] == ["--"] else args.argv
    evidence = action.run(
        project,
        argv,
        task=options.optional_task(args, project),
        covers=args.covers,
        expires=None if args.expires is None else seconds_of(args.expires),
        routine=args.routine,
    )
    if args.json:
        emit_json(summary(evidence))
    else:
        emit(action.report(evidence))
    if not evidence.task and not evidence.routine:
        say("satchel: no task is started, so no packet will hold this. Name one with --task.")
    if evidence.reported:
        say(f"satchel: recorded as failed: it exited 0, but reported: {evidence.reported}")
    return evidence.exit or 0
