"""`satchel demo`: open the workbench on a temporary copy of a sample project."""

import argparse

from satchel.actions.demo import DEFAULT, SAMPLES
from satchel.cli.commands.open import cleaning_up_on_hang_up, take_terminal

EXAMPLES = """
satchel demo
satchel demo checkout
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    hint = f"{' or '.join(SAMPLES)} (default: {DEFAULT})"
    parser.add_argument(
        "name", nargs="?", default=DEFAULT, choices=SAMPLES, metavar="NAME", help=hint
    )


def run(args: argparse.Namespace) -> int:
    take_terminal()

    from satchel.tui.app import run_demo

    with cleaning_up_on_hang_up():
        return run_demo(args.name)
