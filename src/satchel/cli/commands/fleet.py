import argparse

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
        table = [COLUMNS, *([one_line(str(row[name])) for name in COLUMNS] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells, needs in zip(table, [(), *(row["attention"] for row in rows)], strict=True):
            emit("  ".join(map(str.ljust, cells, widths)).rstrip())
            emit("\n".join(f"  ! {one_line(need)}" for need in needs))
    return 0
