"""`satchel link`: declare that a task needs another task, a note or a file."""

import argparse

from satchel.actions.project import redact
from satchel.cli import options
from satchel.cli.output import emit, say

EXAMPLES = """
satchel link ENG-3 ENG-1                 ENG-3 depends on ENG-1
satchel link ENG-3 src/money.py::cents   the function is in its scope
satchel link ENG-3 rounding-policy       the note goes in its packet
"""
RELATIONS = {"depends_on": "depends on {}", "files": "has {} in scope", "notes": "has the note {}"}


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    parser.add_argument("ref", metavar="REF", help="a task, a note, or a file, symbol or glob")


def run(args: argparse.Namespace) -> int:
    from satchel.actions.link import link

    project = options.project_of(args)
    edit = link(project, options.task_of(args, project), args.ref)
    emit(redact(f"{edit.task} now {RELATIONS[edit.key].format(edit.ref)}. Saved in {edit.file}."))
    if edit.key == "depends_on":
        for cycle in project.again().board.cycles:
            if edit.task in cycle:
                say(f"satchel: there is now a cycle: {' -> '.join(cycle)}")
    return 0
