"""Only for `--help`: with a host's name, `main` goes straight to the hook."""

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
