import argparse
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.actions.tasks import Row, list_tasks
from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.tasks import FINISHED
from satchel.records.text import counted, one_line

EXAMPLES = """
satchel tasks
satchel tasks --ready
satchel tasks --source Jira.csv --json
"""
STYLES = {"ready": "green", "doing": "cyan", "blocked": "yellow"}
WIDEST_ID = 40


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ready", action="store_true", help="only tasks that wait for nothing")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    listing = list_tasks(options.project_of(args))
    rows = tuple(row for row in listing.tasks if row.ready or not args.ready)
    if args.json:
        emit_json(replace(listing, tasks=rows))
        return 0
    # The open ones come last, nearest the prompt.
    rows = tuple(sorted(rows, key=lambda row: row.status not in FINISHED))
    width = min(WIDEST_ID, max((len(row.id) for row in rows), default=0))
    lines = [_line(row, width) for row in rows]
    if sys.stdout.isatty() and rows:
        _in_colour(rows, lines)
    else:
        emit("\n".join(lines))
    if not listing.tasks:
        say(
            'No tasks were found. Write one with `satchel new`, or use `satchel pack --text "..."`.'
        )
    elif not rows:
        say("No task is ready.")
    if listing.problems:
        first = listing.problems[0]
        count = counted(len(listing.problems), "problem")
        say(f"{count}; see `satchel check`. The first: {first.where}: {first.message}")
    return 0


def _line(row: Row, width: int) -> str:
    waits = f"  (waits for {', '.join(row.waits_for)})" if row.waits_for else ""
    return f"{row.state:<9} {one_line(row.id):<{width}}  {one_line(row.title + waits)}"


def _in_colour(rows: Sequence[Row], lines: Sequence[str]) -> None:
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments = []
    for row, line in zip(rows, lines, strict=True):
        style = Style.parse(STYLES.get(row.state, "dim"))
        segments += [
            Segment(line[:9], style),
            Segment(f"{line[9:]}\n", None if row.state in STYLES else style),
        ]
    Console().print(Segments(segments), crop=False)
