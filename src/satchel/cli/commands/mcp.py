"""`satchel mcp`: serve MCP on standard input and output."""

import argparse
import gc

EXAMPLES = """
satchel mcp                    `satchel setup HOST` has the agent start this
satchel -C ~/work/shop mcp     for a host that starts its servers in another folder
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the arguments that every command has."""


def run(args: argparse.Namespace) -> int:
    from satchel.agents.mcp import build_server

    server = build_server(args.folder, args.source)
    gc.freeze()  # What is loaded by now stays, and no call's collection need walk it.
    server.run()
    return 0
