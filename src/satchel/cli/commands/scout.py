"""`satchel scout`: have a model pick a task's code.

The model is either called through an agent, or reached by hand: `--menu` prints the prompt for any
chat, and `--picks` reads that chat's answer.
"""

import argparse
import os
import sys
from contextlib import nullcontext

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records import limits
from satchel.records.errors import SatchelError

EXAMPLES = """
satchel scout ENG-2 --agent claude --model haiku
satchel scout ENG-2 --menu > menu.txt
satchel scout ENG-2 --picks answer.txt
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    add = parser.add_argument
    add("--agent", type=str.lower, help="who is asked: an agent, or a scout of your own settings")
    add("--model", help="the model to ask, in place of the agent's default")
    add_exclusive = parser.add_mutually_exclusive_group().add_argument
    add_exclusive(
        "--menu", action="store_true", help="print the prompt for any chat, and send nothing"
    )
    add_exclusive(
        "--picks", metavar="FILE", help="take a chat's answer from a file, or - for standard input"
    )
    add_exclusive("--clear", action="store_true", help="forget the task's picks")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args, reads_code=not args.clear)

    from satchel.actions.scout import Scout, clear_picks
    from satchel.cli.scouting import ask_model, print_report

    task = options.task_of(args, project)
    if args.clear:
        had_picks = clear_picks(project, task)
        say(f"Cleared the picks of {task.id}." if had_picks else f"{task.id} has no picks.")
        return 0
    project.prefetch_index()
    if args.menu:
        menu = Scout(project, task).menu()
        if args.json:
            emit_json({"menu": menu})
        else:
            emit(menu)
        return 0
    if args.picks is not None:
        report = Scout(project, task).take(_read_answer(args.picks, str(project.here)))
    else:
        report = ask_model(project, task, args.agent, args.model)
    if args.json:
        emit_json(report)
    elif report.next_menu:
        say("The answer asks for more. Give the model this second menu, and pass on its answer.")
        emit(report.next_menu)
    else:
        for pick in report.picks:
            emit(f"{pick.purpose} {pick.ref} {pick.reason}".rstrip())
        print_report(task, report)
    return 0


def _read_answer(name: str, here: str) -> str:
    """Read a model's answer from a file, or from standard input if `name` is `-`.

    The read is capped, because either may be a pipe that never ends.
    """
    path = os.path.join(here, os.path.expanduser(name))
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(path, "rb") as file:
            return file.read(limits.FILE_BYTES).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SatchelError(
            f"Cannot read {name}: {cause}.", remedy="Save the model's answer as UTF-8, and name it."
        ) from error
