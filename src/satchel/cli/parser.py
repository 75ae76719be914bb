"""The table of commands, and the parser for one of them.

Parsing takes two steps, so that only one command's module is imported. The top parser reads the
shared options and the command's name, and that command's own parser reads the rest.
"""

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
    """What each module in `cli.commands` defines. `run` returns the exit code."""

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
    """Return the command that the arguments name, and its parsed arguments."""
    shared = _parse_top_level(argv)
    name, *rest = shared.words or ["open"]
    if name not in SUMMARIES:
        from satchel.records.errors import unknown

        raise unknown("command", name, SUMMARIES, otherwise="`satchel --help` lists them.")
    summary = SUMMARIES[name]
    parser = _new_parser(f"satchel {name}", f"{summary[0].upper()}{summary[1:]}.")
    command = _load_command(name, parser)
    args = argparse.Namespace(folder=shared.folder, source=shared.source)
    if name == "launch" and "--" in rest:  # What follows belongs to the agent.
        dashes = rest.index("--")
        args.extra = rest[dashes + 1 :]
        rest = rest[:dashes]
    if "--" in rest or name == "run":
        return command, parser.parse_args(rest, args)
    # Plain `parse_args` loses an optional positional argument that follows a flag.
    return command, parser.parse_intermixed_args(rest, args)


def _parse_top_level(argv: list[str]) -> argparse.Namespace:
    """Read the options before the command, and leave the command and all after it in `words`.

    This exits after answering --help, --version or the shell's request for completions.
    """
    top = _new_parser("satchel", "Turn one task into a capped, reviewed packet for a coding agent.")
    if "_ARGCOMPLETE" in os.environ:
        _complete(top)
    top.usage = "satchel [-C DIR] [--source FILE] [COMMAND ...]"
    top.epilog = f"{_command_list()}\n\n{_examples(EXAMPLES)}"
    top.add_argument("--version", action="store_true", help="print the version")
    top.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    args = top.parse_args(argv)
    if args.version:
        from importlib.metadata import version

        print(f"satchel {version('satchel-workbench')}")
        top.exit()
    return args


def _command_list() -> str:
    sections = []
    for title, group in GROUPS.items():
        rows = [f"  {name:<12}{summary}" for name, summary in group.items()]
        sections.append("\n".join([f"{title}:", *rows]))
    return "\n\n".join(sections)


def _new_parser(prog: str, description: str) -> argparse.ArgumentParser:
    # Left to find the terminal's width, argparse imports shutil for every command.
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH)
    parser = _Parser(prog, description=description, formatter_class=formatter)
    _add_shared_arguments(parser)
    return parser


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-C", dest="folder", default=".", metavar="DIR", help="run in this folder")
    parser.add_argument(
        "--source",
        action="append",
        default=[],
        metavar="FILE",
        help="also read an export (CSV or JSON) or a Markdown checklist",
    )


def _load_command(name: str, parser: argparse.ArgumentParser) -> CommandModule:
    """Import a command's module, and add its arguments and examples to the parser."""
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
            _add_shared_arguments(parser)
            _load_command(name, parser)
    argcomplete.autocomplete(top, always_complete_options=False)
