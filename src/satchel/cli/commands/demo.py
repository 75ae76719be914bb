import argparse
import signal
import sys

from satchel.actions.demo import DEFAULT, SAMPLES
from satchel.cli.commands.open import take_terminal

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
    # Closing the terminal must delete the copy too.
    for name in ("SIGHUP", "SIGTERM"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda *_: sys.exit(1))

    from satchel.tui.app import run_demo

    return run_demo(args.name)
