"""`satchel checkpoint`: record a task's progress for the next session."""

import argparse
import os

from satchel.actions.checkpoint import checkpoint, confirmation
from satchel.cli import options
from satchel.cli.output import emit
from satchel.records.govern import PHASES

EXAMPLES = """
satchel checkpoint --next "Handle negative amounts" --risk "Old orders hold floats"
satchel checkpoint --blocker "The staging database is down"
satchel checkpoint --resolved "staging database"
satchel checkpoint ENG-2 --clear --phase verification
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # The guard knows --phase by its full name.
    add = parser.add_argument
    options.completes_tasks(
        add("task", nargs="?", metavar="TASK", help="the started one by default")
    )
    add("--next", default="", metavar="TEXT", help="the next step")
    add("--blocker", action="append", default=[], metavar="TEXT", help="what stops the work")
    add("--risk", action="append", default=[], metavar="TEXT", help="what may yet go wrong")
    add("--fact", action="append", default=[], metavar="TEXT", help="what has been found out")
    hint = "drop the earlier blocker, risk or fact that holds these words"
    add("--resolved", action="append", default=[], metavar="TEXT", help=hint)
    add("--clear", action="store_true", help="drop the earlier blockers and risks")
    add("--phase", choices=PHASES, help="move the task to this phase")


def run(args: argparse.Namespace) -> int:
    task, taken = checkpoint(
        options.project_of(args),
        args.task,
        next_step=args.next,
        blockers=args.blocker,
        risks=args.risk,
        facts=args.fact,
        clear=args.clear,
        resolved=args.resolved,
        phase=args.phase,
        by_agent="SATCHEL_AGENT" in os.environ,
    )
    emit(confirmation(task, taken))
    return 0
