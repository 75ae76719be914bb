"""`satchel open`: start the workbench. `satchel demo` shares its handling of the terminal."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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

    with cleaning_up_on_hang_up():
        return run_workbench(project, task)


@contextmanager
def cleaning_up_on_hang_up() -> Iterator[None]:
    """Turn SIGHUP and SIGTERM into an exit that runs `finally` blocks.

    When the terminal closes, those end any running check and delete a demo's copy of its project.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not received:  # A second signal must not cut the cleaning up short.
            received.append(number)
            sys.exit(128 + number)

    for name in ("SIGHUP", "SIGTERM"):
        if number := getattr(signal, name, None):
            signal.signal(number, unwind)
    try:
        yield
    finally:
        if received:  # Textual's thread would go on reading the dead terminal, and hold up an exit.
            os._exit(128 + received[0])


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
