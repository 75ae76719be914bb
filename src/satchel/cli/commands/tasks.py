"""`satchel tasks`: list the project's tasks, or those that were pasted into the workbench."""

import argparse
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.actions.packages import packages_hint, packages_of
from satchel.actions.project import Project
from satchel.actions.tasks import TaskList, TaskRow, list_tasks
from satchel.actions.trackers import offers
from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.tasks import FINISHED
from satchel.records.text import counted, one_line

EXAMPLES = """
satchel tasks
satchel tasks --ready
satchel tasks --source Jira.csv --json
"""
STYLES = {"ready": "green", "doing": "cyan", "blocked": "none"}
STATE_WIDTH = 9  # That of "cancelled", the longest state.
WIDEST_COLUMN = 40


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ready", action="store_true", help="only tasks that can be started")
    parser.add_argument("--pasted", action="store_true", help="those pasted into the workbench")
    parser.add_argument("--forget", metavar="ID", help="take a pasted task off that list")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    if args.forget:
        return _forget(project, args.forget)
    if args.pasted:
        return _list_pasted(args, project)
    listing = replace(list_tasks(project), packages=packages_of(project))
    rows = tuple(row for row in listing.tasks if row.ready or not args.ready)
    if args.json:
        emit_json(replace(listing, tasks=rows))
        return 0
    # The open ones come last, nearest the prompt.
    rows = tuple(sorted(rows, key=lambda row: row.status not in FINISHED))
    lines = _lines(rows)
    if sys.stdout.isatty() and rows:
        _print_in_colour(rows, lines)
    else:
        emit("\n".join(lines))
    _say_notices(project, listing, has_rows=bool(rows))
    return 0


def _say_notices(project: Project, listing: TaskList, *, has_rows: bool) -> None:
    """Say on stderr where more tasks may be, and what is wrong with these."""
    if listing.packages:
        say(packages_hint(listing.packages))
    elif not listing.tasks:
        say(
            'No tasks were found. Write one with `satchel new`, or use `satchel pack --text "..."`.'
        )
    if not listing.tasks and not listing.copies:
        for offer in offers(project):
            say(str(offer))
    for copy in listing.copies:
        say(str(copy))
    if listing.tasks and not has_rows:
        say("No task is ready.")
    if listing.problems:
        first = listing.problems[0]
        count = counted(len(listing.problems), "problem")
        say(f"{count}; see `satchel check`. The first: {first.where}: {first.message}")


def _forget(project: Project, task_id: str) -> int:
    from satchel.actions.pasted import forget
    from satchel.actions.tasks import find_task

    task = find_task(project, task_id)
    forget(project, task)
    say(f"{task.id} is off the list of pasted tasks.")
    return 0


def _list_pasted(args: argparse.Namespace, project: Project) -> int:
    from satchel.actions.overview import standalone_rows
    from satchel.actions.pasted import pasted_tasks

    rows = standalone_rows(project, pasted_tasks(project))
    if args.json:
        emit_json(TaskList(rows, ()))
    else:
        emit("\n".join(_lines(rows)))
    return 0


def _lines(rows: Sequence[TaskRow]) -> list[str]:
    """Lay the tasks out in columns. A column that no task fills is left out."""
    table = [_cells(row) for row in rows]
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*table, strict=True)]
    lines = []
    for row, cells in zip(rows, table, strict=True):
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True) if width]
        lines.append(f"{row.state:<{STATE_WIDTH}} {'  '.join(padded)}  {one_line(_summary(row))}")
    return lines


def _cells(row: TaskRow) -> list[str]:
    return [one_line(cell or "") for cell in (row.id, row.priority, row.type)]


def _summary(row: TaskRow) -> str:
    pieces = [row.title]
    if row.labels:
        pieces.append(f"[{', '.join(row.labels)}]")
    if row.parked:
        pieces.append(f"(parked: {row.parked})")
    if row.waits_for:
        pieces.append(f"(waits for {', '.join(row.waits_for)})")
    if row.unblocks:
        pieces.append(f"(unblocks {len(row.unblocks):,})")
    if row.awaits_closing:
        pieces.append("(outcome recorded)")
    return "  ".join(pieces)


def _print_in_colour(rows: Sequence[TaskRow], lines: Sequence[str]) -> None:
    """Print the lines with each open task's state in colour, and finished tasks dimmed."""
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments = []
    for row, line in zip(rows, lines, strict=True):
        state_style = Style.parse(STYLES.get(row.state, "dim"))
        rest_style = None if row.state in STYLES else state_style
        segments.append(Segment(line[:STATE_WIDTH], state_style))
        segments.append(Segment(f"{line[STATE_WIDTH:]}\n", rest_style))
    Console().print(Segments(segments), crop=False)
