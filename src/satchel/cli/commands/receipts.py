"""`satchel receipts`: list or delete the full output that is kept of each run."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.errors import SatchelError
from satchel.records.text import counted, one_line

if TYPE_CHECKING:
    from satchel.actions.receipts import Receipt

EXAMPLES = """
satchel receipts --task ENG-2
satchel receipts evidence:7 --delete
satchel receipts --older-than 30d --delete
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("refs", nargs="*", metavar="REF", help="only these, such as evidence:7")
    options.completes_tasks(add("--task", metavar="ID", help="only this task's"))
    add("--older-than", metavar="TIME", help="only older ones: 12h, 30d")
    add("--all", action="store_true", help="let --delete take every receipt")
    add("--delete", action="store_true", help="delete them; their excerpts and results stay")
    options.json_argument(parser)
    parser.set_defaults(text=None)


def run(args: argparse.Namespace) -> int:
    from satchel.actions.receipts import count_orphans, delete_receipts, list_receipts
    from satchel.records.durations import seconds_of

    if args.delete and not (args.refs or args.task or args.older_than or args.all):
        raise SatchelError(
            "--delete needs to know which receipts.",
            remedy="Name them, or add --task, --older-than or --all.",
        )
    project = options.project_of(args)
    age = 0 if args.older_than is None else seconds_of(args.older_than)
    task = options.optional_task(args, project)
    receipts = list_receipts(project, args.refs, task=task, older_than=age)
    if args.delete:
        receipts = delete_receipts(project, receipts)
    _print_receipts(receipts, args)
    if task and (others := count_orphans(project)):
        say(
            f"satchel: passed over {counted(others, 'receipt')} of an earlier journal, whose task "
            "is not known. `satchel receipts` lists them."
        )
    return 0


def _print_receipts(receipts: Sequence[Receipt], args: argparse.Namespace) -> None:
    """Print the receipts that were found or, with --delete, what deleting them freed."""
    from satchel.actions.receipts import summary

    if args.json:
        rows = [summary(receipt.evidence) | {"bytes": receipt.size} for receipt in receipts]
        emit_json({"receipts": rows})
    elif args.delete:
        freed = counted(sum(receipt.size or 0 for receipt in receipts), "byte")
        emit(f"Deleted {counted(len(receipts), 'receipt')}, {freed}.")
    else:
        _print_table(receipts)


def _print_table(receipts: Sequence[Receipt]) -> None:
    for receipt in receipts:
        evidence = receipt.evidence
        size = "deleted" if receipt.size is None else f"{receipt.size:,} B"
        command = one_line(evidence.command, 70)
        emit(
            f"{evidence.ref:<14}{evidence.result:<8}{size:>13}  {evidence.task or '-':<9} {command}"
        )
        if evidence.dismissed:
            emit(f"{'':<14}dismissed: {evidence.dismissed}")
    if not receipts:
        say("No receipts. `satchel run -- COMMAND` makes one.")
