"""Arguments that several commands share.

Functions named `..._argument` or `..._arguments` add them to a parser. Those named `..._of` turn
the parsed values into a project, a task or a request.
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.actions.project import open_project
from satchel.cli.output import say, show_progress
from satchel.records.errors import SatchelError

if TYPE_CHECKING:
    from satchel.actions.project import Project
    from satchel.records.packet import Request
    from satchel.records.tasks import Task


def project_of(args: argparse.Namespace, *, reads_code: bool = False, warn: bool = True) -> Project:
    """Open the project and, with `warn`, name any problems in its settings.

    With `reads_code`, git starts listing the files at once. A command should then call this before
    its own imports, so that the two overlap.
    """
    project = open_project(
        args.folder, sources=args.source, progress=show_progress, reads_code=reads_code
    )
    if warn:
        for problem in project.setting_problems:
            say(f"satchel: {problem.where}: {problem.message}")
    return project


def prose(typed: str) -> str:
    """Decode an argument as UTF-8, whatever the locale.

    This is the argparse `type` of free text, which satchel may store or print. Bytes that are not
    UTF-8 become replacement characters.
    """
    return typed.encode(errors="surrogateescape").decode(errors="replace")


def json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def completes_tasks(action: argparse.Action) -> None:
    """Let the shell complete an argument with task ids."""

    def ids(parsed_args: argparse.Namespace, **_: object) -> dict[str, str]:
        from satchel.actions.tasks import list_tasks

        project = open_project(parsed_args.folder, sources=parsed_args.source)
        return {row.id: row.title for row in list_tasks(project).tasks}

    action.completer = ids  # type: ignore[attr-defined]


def task_arguments(parser: argparse.ArgumentParser) -> None:
    hint = "a task's id, a text file, or - for standard input"
    completes_tasks(parser.add_argument("task", nargs="?", metavar="TASK", help=hint))
    parser.add_argument("--text", type=prose, help="the task itself, in place of TASK")


def optional_task(args: argparse.Namespace, project: Project) -> Task | None:
    """Return the task that the arguments name, if they name one."""
    from satchel.actions.tasks import find_task, piped_task

    if args.task is not None and args.text is not None:
        raise SatchelError("Both TASK and --text were given.", remedy="Give one of them.")
    if args.task == "-":
        return piped_task(project, sys.stdin.buffer)
    if args.task is None and args.text is None:
        return None
    return find_task(project, args.task, text=args.text)


def task_of(args: argparse.Namespace, project: Project) -> Task:
    """Return the task that the arguments name, or raise a SatchelError if they name none."""
    if task := optional_task(args, project):
        return task
    raise SatchelError(
        "No task was given.", remedy='Name a task or a text file, or use --text "...".'
    )


def request_arguments(parser: argparse.ArgumentParser, *, agent: bool = True) -> None:
    """Add the flags that shape a packet. `agent=False` is for a command with its own --agent."""
    add = parser.add_argument
    add("--budget", metavar="N", help="the cap: characters (6000) or tokens (8000t)")
    add("--add", action="append", default=[], metavar="REF", help="pin an item")
    add("--drop", action="append", default=[], metavar="REF", help="leave an item out")
    add("--refill", action="store_true", help="give the room that drops free to the next guesses")
    add("--note", type=prose, metavar="TEXT", help="add a constraint of your own to the task")
    add("--diff", nargs="?", const="HEAD", metavar="REV", help="add the changes since REV (HEAD)")
    add("--declared-only", action="store_true", help="infer nothing")
    add("--shape", choices=("light", "standard", "governed"), help="how much state to add")
    add("--format", choices=("md", "xml"), help="Markdown (the default) or XML")
    if agent:
        add(
            "--agent",
            type=str.lower,
            help="leave out the rule files that this agent loads by itself",
        )


def request_of(
    args: argparse.Namespace, project: Project, task: Task, *, saved: bool = True
) -> Request:
    """Build a request from the flags, on top of the task's saved choices unless `saved` is off."""
    from satchel.actions.pack import amend, saved_request
    from satchel.records.packet import Request
    from satchel.records.settings import Budget

    overrides = {}
    for name in ("note", "diff", "declared_only", "shape", "format", "agent"):
        if value := getattr(args, name, None):
            overrides[name] = value
    if args.budget is not None:
        overrides["budget"] = Budget.parse(args.budget)
    request = saved_request(project, task) if saved else Request()
    request = replace(request, **overrides)
    request = amend(project, request, add=args.add, drop=args.drop, task=task)
    if args.refill:
        from satchel.actions.edit import refilled

        return refilled(request)
    return request
