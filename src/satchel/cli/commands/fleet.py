"""`satchel fleet`: list the started tasks of every worktree, and what each needs from a person."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any

from satchel.actions.fleet import dismiss_refusals, fleet, fleet_json
from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.text import counted, one_line

EXAMPLES = """
satchel fleet
satchel fleet --json
satchel fleet --dismiss ENG-2      its refusals need no grant
"""
COLUMNS = ("task", "owner", "phase", "verdict", "evidence", "pressure", "worktree")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # The guard knows --dismiss by its full name.
    hint = "take a task's refusals off the list"
    options.completes_tasks(parser.add_argument("--dismiss", metavar="TASK", help=hint))
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    if args.dismiss:
        say(f"Dismissed {counted(dismiss_refusals(project, args.dismiss), 'refusal')}.")
    rows = fleet_json(fleet(project))
    if args.json:
        emit_json({"tasks": rows})
    elif not rows:
        say("No task is in flight. Start one with `satchel launch` or `satchel start`.")
    else:
        _print_table(rows)
    return 0


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print a row for each task, and below it each thing that needs a person."""
    table = []
    for row in rows:
        table.append([one_line(str(row[name])) for name in COLUMNS])
    widths = [max(map(len, column)) for column in zip(COLUMNS, *table, strict=True)]

    def print_cells(cells: Sequence[str]) -> None:
        emit("  ".join(map(str.ljust, cells, widths)).rstrip())

    print_cells(COLUMNS)
    for row, cells in zip(rows, table, strict=True):
        print_cells(cells)
        for need in row["attention"]:
            emit(f"  ! {one_line(need)}")
