"""`satchel hook`: answer one hook event.

A plain `satchel hook HOST` never gets here, because `main` goes straight to the hook. This module
serves `--help`, a missing host, and options before the command such as `-C`.
"""

import argparse
import os

from satchel.agents import hook

EXAMPLES = """
satchel hook claude < event.json      `satchel setup claude` has the agent do this
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "host", nargs="?", default="", metavar="HOST", help="the agent that sends the event"
    )


def run(args: argparse.Namespace) -> int:
    os.chdir(args.folder)
    return hook.main([args.host])
