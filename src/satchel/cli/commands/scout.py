import argparse
import os
import sys

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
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
    only = parser.add_mutually_exclusive_group().add_argument
    only("--menu", action="store_true", help="print the prompt for any chat, and send nothing")
    only(
        "--picks", metavar="FILE", help="take a chat's answer from a file, or - for standard input"
    )
    only("--clear", action="store_true", help="forget the task's picks")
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
    project.look_ahead()
    if args.menu:
        menu = Scout(project, task).menu()
        emit_json({"menu": menu}) if args.json else emit(menu)
        return 0
    if args.picks:
        report = Scout(project, task).take(_read(args.picks, str(project.here)))
    else:
        report = ask_model(project, task, args.agent, args.model)
    if args.json:
        emit_json(report)
    elif report.next_menu:
        say("The answer asks for more. Give the model this second menu, and pass on its answer.")
        emit(report.next_menu)
    else:
        emit(
            "".join(
                f"{each.purpose} {each.ref} {each.reason}".rstrip() + "\n" for each in report.picks
            )
        )
        print_report(task, report)
    return 0


def _read(name: str, here: str) -> str:
    if name == "-":
        return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    try:
        with open(os.path.join(here, os.path.expanduser(name)), encoding="utf-8-sig") as file:
            return file.read()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SatchelError(
            f"Cannot read {name}: {cause}.", remedy="Save the model's answer as UTF-8, and name it."
        ) from error
