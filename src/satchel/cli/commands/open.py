import argparse
import gc
import os
import sys

from satchel.cli import options
from satchel.records.errors import SatchelError

EXAMPLES = """
satchel
satchel open ENG-2
satchel open --text "The export drops the last row"
gh issue view 12 | satchel open -
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args)
    task = options.optional_task(args, project)
    take_terminal()
    gc.disable()  # Until the first frame: nearly all that is made before it stays.

    from satchel.tui.app import run_workbench

    return run_workbench(project, task)


def take_terminal() -> None:
    """Read keys from the terminal, even where standard input was a pipe that held the task."""
    for name in ("COLUMNS", "LINES"):  # Once exported, they would outrank every resize.
        os.environ.pop(name, None)
    try:
        if not sys.stderr.isatty():  # Textual draws there.
            raise OSError
        if not sys.stdin.isatty():
            os.dup2(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR), 0)
    except OSError as error:
        raise SatchelError(
            "The workbench needs a terminal.",
            remedy="Use `satchel tasks` and `satchel pack TASK`, or see `satchel --help`.",
        ) from error
