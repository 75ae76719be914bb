import argparse

from satchel.actions.project import redact
from satchel.cli import options
from satchel.cli.commands.link import arguments
from satchel.cli.output import emit

__all__ = ["EXAMPLES", "arguments", "run"]

EXAMPLES = """
satchel unlink ENG-3 ENG-1
satchel unlink ENG-3 src/money.py::cents
"""


def run(args: argparse.Namespace) -> int:
    from satchel.actions.link import unlink

    project = options.project_of(args)
    edit = unlink(project, options.task_of(args, project), args.ref)
    emit(redact(f"{edit.task} {edit.key} {edit.ref}: removed from {edit.file}"))
    return 0
