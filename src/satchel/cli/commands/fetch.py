"""`satchel fetch`: refresh or delete the local copy of a live tracker's tasks."""

import argparse

from satchel.cli import options
from satchel.cli.output import emit, say
from satchel.records.text import counted

EXAMPLES = """
satchel fetch                   load or refresh the tasks, through your gh or bd
satchel fetch github
satchel fetch github --forget
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tracker",
        nargs="?",
        type=str.lower,
        metavar="TRACKER",
        help="github or beads; by default, the ones fetched before, else the one that is found",
    )
    parser.add_argument("--forget", action="store_true", help="delete the local copy instead")


def run(args: argparse.Namespace) -> int:
    from satchel.actions import trackers

    project = options.project_of(args)
    names = [args.tracker] if args.tracker else trackers.to_fetch(project)
    for name in names:
        if args.forget:
            was_kept = trackers.forget(project, name)
            emit(f"Deleted the copy of {name}." if was_kept else f"There is no copy of {name}.")
            continue
        say(f"Fetching the tasks of {name}...")
        board = trackers.fetch(project, name).board
        tasks = [task for task in board.tasks if task.tracker == name]
        unfinished = counted(sum(not task.finished for task in tasks), "open task")
        emit(f"{unfinished}, {sum(map(board.ready, tasks)):,} ready. `satchel tasks` lists them.")
        if board.problems:
            say(f"{counted(len(board.problems), 'problem')}; see `satchel check`.")
    return 0
