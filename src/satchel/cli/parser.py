"""The table of commands, and the parser for one of them."""

import argparse
import os
import sys
from functools import partial
from importlib import import_module
from typing import NoReturn, Protocol, cast

from satchel.cli.output import say

GROUPS = {
    "Packets": {
        "open": "review a task's packet in the workbench (the default)",
        "demo": "open the workbench on a throw-away sample project",
        "pack": "print a task's packet",
        "tasks": "list tasks",
        "scout": "have your own agent pick a task's code",
        "find": "search the project's text and symbols",
        "show": "print what a ref names",
        "why": "say why something is in a packet, or out of it",
        "impact": "say which tasks, files and tests a change may affect",
    },
    "Project": {
        "fetch": "load or refresh the tasks in GitHub or Beads, through gh or bd",
        "new": "write a new task",
        "link": "declare that a task needs a task, note or file",
        "unlink": "remove a declared link",
        "check": "report broken cards and links, cycles, conflicts and stale outcomes",
        "completion": "print the script for shell completion",
    },
    "Evidence": {
        "run": "run a check and record it as evidence",
        "log": "print the excerpt of a log that was made elsewhere",
        "receipts": "list or delete the kept output of runs",
        "dismiss": "dismiss a failure that says nothing about the work",
        "done": "record a task's outcome",
    },
    "Agents": {
        "launch": "start an agent on a task's packet",
        "start": "claim a task and a write scope",
        "stop": "give up a claim",
        "bearing": "say where the work stands",
        "checkpoint": "record where the work stands, for the next run",
        "fleet": "list the tasks in flight, and what needs a person",
        "review": "compare what an agent used with its packet",
        "authorize": "grant a task one kind of risky action",
        "setup": "install or remove an agent's hooks, skill and MCP server",
        "hook": "answer one hook event (for agents)",
        "mcp": "serve MCP on standard input and output (for agents)",
    },
}
HELP_WIDTH = 79
SUMMARIES = {name: summary for group in GROUPS.values() for name, summary in group.items()}
EXAMPLES = """\
satchel                       open the workbench in this project
satchel demo                  try it on a sample
satchel pack ENG-2 --copy     copy a task's packet
satchel pack --text "Fix the rounding in src/money.py"
satchel COMMAND --help        more examples"""


class CommandModule(Protocol):
    EXAMPLES: str

    def arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, args: argparse.Namespace) -> int: ...


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Report a usage error. It quotes what was typed, so it is cleaned like any user text."""
        self.print_usage(sys.stderr)
        say(f"{self.prog}: error: {message}")
        self.exit(2)


def parse(argv: list[str]) -> tuple[CommandModule, argparse.Namespace]:
    top = _parser("satchel", "Turn one task into a capped, reviewed packet for a coding agent.")
    if "_ARGCOMPLETE" in os.environ:
        _complete(top)
    listing = "\n\n".join(
        f"{title}:\n" + "\n".join(f"  {name:<12}{summary}" for name, summary in group.items())
        for title, group in GROUPS.items()
    )
    top.usage = "satchel [-C DIR] [--source FILE] [COMMAND ...]"
    top.epilog = f"{listing}\n\n{_examples(EXAMPLES)}"
    top.add_argument("--version", action="store_true", help="print the version")
    top.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    args = top.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print(f"satchel {version('satchel-workbench')}")
        top.exit()
    name, *rest = args.words or ["open"]
    if name not in SUMMARIES:
        from satchel.records.errors import unknown

        raise unknown("command", name, SUMMARIES, otherwise="`satchel --help` lists them.")
    parser = _parser(f"satchel {name}", f"{SUMMARIES[name][0].upper()}{SUMMARIES[name][1:]}.")
    command = _command(name, parser)
    given = argparse.Namespace(folder=args.folder, source=args.source)
    if name == "launch" and "--" in rest:  # What follows belongs to the agent.
        rest, given.extra = rest[: rest.index("--")], rest[rest.index("--") + 1 :]
    # Left to itself, argparse loses an optional positional that follows a flag.
    plain = "--" in rest or name == "run"
    return command, (parser.parse_args if plain else parser.parse_intermixed_args)(rest, given)


def _parser(prog: str, description: str) -> argparse.ArgumentParser:
    # Left to find the terminal's width, argparse imports shutil for every command.
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH)
    parser = _Parser(prog, description=description, formatter_class=formatter)
    _shared(parser)
    return parser


def _shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-C", dest="folder", default=".", metavar="DIR", help="run in this folder")
    parser.add_argument(
        "--source",
        action="append",
        default=[],
        metavar="FILE",
        help="also read an export (CSV or JSON) or a Markdown checklist",
    )


def _command(name: str, parser: argparse.ArgumentParser) -> CommandModule:
    command = cast(CommandModule, import_module(f"satchel.cli.commands.{name}"))
    parser.epilog = _examples(command.EXAMPLES)
    command.arguments(parser)
    return command


def _examples(text: str) -> str:
    return "Examples:\n" + "\n".join(f"  {line.strip()}" for line in text.strip().split("\n"))


def _complete(top: argparse.ArgumentParser) -> None:
    """Answer the shell's request for completions, and exit."""
    import argcomplete

    typed = os.environ.get("COMP_LINE", "").split()
    commands = top.add_subparsers()
    for name, summary in SUMMARIES.items():
        parser = commands.add_parser(name, help=summary)
        if name in typed:
            _shared(parser)
            _command(name, parser)
    argcomplete.autocomplete(top, always_complete_options=False)
