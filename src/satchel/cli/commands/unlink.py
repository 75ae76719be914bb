"""`satchel unlink`: remove a link that a task declares."""

import argparse

from satchel.actions.project import redact
from satchel.cli import options
from satchel.cli.commands import link
from satchel.cli.output import emit

EXAMPLES = """
satchel unlink ENG-3 ENG-1
satchel unlink ENG-3 src/money.py::cents
"""
arguments = link.arguments


def run(args: argparse.Namespace) -> int:
    from satchel.actions.link import unlink

    project = options.project_of(args)
    edit = unlink(project, options.task_of(args, project), args.ref)
    relation = link.RELATIONS[edit.key].format(edit.ref)
    emit(redact(f"{edit.task} no longer {relation}. Saved in {edit.file}."))
    return 0
