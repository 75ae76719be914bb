"""`satchel authorize`: grant a task a right for a time, or revoke it."""

import argparse

from satchel.actions.authorize import authorize
from satchel.cli import options
from satchel.cli.output import emit
from satchel.records.durations import seconds_of
from satchel.records.govern import RIGHTS

EXAMPLES = """
satchel authorize write docs/
satchel authorize remote origin --task ENG-2 --expires 10m
satchel authorize destructive "git reset"
satchel authorize remote --revoke
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=RIGHTS, metavar="KIND", help=", ".join(RIGHTS))
    hint = "a path, a remote or a command's first words; by default, any"
    add("target", nargs="?", default="", metavar="TARGET", help=hint)
    options.completes_tasks(add("--task", metavar="ID", help="by default, the started task"))
    add("--expires", default="1h", metavar="TIME", help="how long it lasts: 10m, 1h (default), 2d")
    add("--revoke", action="store_true", help="take the grant back")


def run(args: argparse.Namespace) -> int:
    lasts = 0 if args.revoke else seconds_of(args.expires)
    claim = authorize(options.project_of(args), args.kind, args.target, task=args.task, lasts=lasts)
    right = f"{args.kind} on {args.target or 'any target'}"
    emit(f"Granted {claim.task} {right} for {args.expires}." if lasts else f"Revoked {right}.")
    return 0
