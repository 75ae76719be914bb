"""Only for `--help`: with a host's name, `main` goes straight to the hook."""

import argparse

from satchel.agents import hook
from satchel.agents.hosts import HOSTS

EXAMPLES = """
satchel hook claude < event.json      `satchel setup claude` has the agent do this
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", nargs="?", default="", metavar="HOST", help=", ".join(HOSTS))


def run(args: argparse.Namespace) -> int:
    import os

    os.chdir(args.folder)
    return hook.main([args.host])
