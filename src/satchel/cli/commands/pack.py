"""`satchel pack`: build a task's packet, and print, write or copy it."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say

if TYPE_CHECKING:
    from satchel.actions.pack import Draft
    from satchel.actions.project import Project
    from satchel.records.packet import Choice, Item, Packet

EXAMPLES = """
satchel pack ENG-2
satchel pack ENG-2 --budget 8000t --add src/money.py::cents --drop docs/ --copy
satchel pack ENG-2 --drop tests/ --note "Keep the signature" --save
satchel pack issue.md --diff main --format xml -o packet.xml
git log -1 --format=%B | satchel pack - --json
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    options.task_arguments(parser)
    options.request_arguments(parser)
    parser.add_argument(
        "--only",
        action="append",
        metavar="REF",
        help="drop all else but what is required or pinned",
    )
    parser.add_argument(
        "--detail",
        action="append",
        metavar="REF=DETAIL",
        help="pin an item as whole, excerpt, outline or pointer",
    )
    parser.add_argument("--save", action="store_true", help="keep these choices with the task")
    parser.add_argument("--reset", action="store_true", help="start from no saved choices")
    parser.add_argument("-o", "--output", metavar="FILE", help="write it to a file")
    parser.add_argument("--copy", action="store_true", help="put it on the clipboard")
    parser.add_argument("--json", action="store_true", help="print the manifest")
    parser.add_argument("--schema", action="store_true", help="print the manifest's JSON Schema")


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args, reads_code=not args.schema)

    from satchel.actions.pack import draft_as_reviewed, manifest_schema, save_request

    if args.schema:
        emit_json(manifest_schema())
        return 0
    task = options.task_of(args, project)
    request = options.request_of(args, project, task, saved=not args.reset)
    if not request.declared_only:
        project.prefetch_index()  # Git is still listing the files, which all else waits for.
    draft = _edited(draft_as_reviewed(project, task, request), args)
    packet = draft.sendable()
    if args.save:
        save_request(project, task, draft.request)
        say(f"Saved these choices for {task.id}.")
    # The choices from --add and --drop come after the saved ones.
    saved_count = len(request.choices) - len(args.add) - len(args.drop)
    for choice in request.choices[saved_count:]:
        _warn_about(choice, packet)
    return _deliver(project, packet, args)


def _edited(draft: Draft, args: argparse.Namespace) -> Draft:
    """Apply --detail and --only. They name items, so they need a draft to look them up in."""
    if args.detail:
        from satchel.actions.edit import with_detail

        draft = with_detail(draft, args.detail)
    if args.only:
        from satchel.actions.stage import only

        draft = only(draft, args.only)
    return draft


def _warn_about(choice: Choice, packet: Packet) -> None:
    """Say so if an `--add` or a `--drop` did not do what a person would expect."""
    items = [item for item in packet.items if item.choice == choice]
    is_drop = bool(choice.detail)
    if is_drop:
        if not items:
            say(f"satchel: {choice.ref} is not in this packet, so --drop changed nothing.")
        elif any(item.required for item in items):
            say(f"satchel: {choice.ref} is required; the footer says that it was dropped.")
    elif len(items) == 1:
        if not items[0].text:
            say(f"satchel: {choice.ref} was not added: {items[0].why_out}.")
        elif _is_not_quoted(items[0]):
            say(f"satchel: {choice.ref} has no room, so it is not quoted. Raise --budget.")


def _deliver(project: Project, packet: Packet, args: argparse.Namespace) -> int:
    """Print the packet, or write or copy it, and return the exit code."""
    from satchel.actions.pack import export, manifest_json

    text = manifest_json(packet) if args.json else packet.text
    to_file = args.output not in (None, "-")
    if not to_file and not args.copy:
        emit(text)
        return 0

    from satchel.actions.changes import note_sent

    note_sent(project, packet)
    if to_file:
        export(packet, project.here / os.path.expanduser(args.output), as_json=args.json)
        say(f"Wrote {args.output}: {packet.used:,} of {packet.budget.limit:,} {packet.unit}.")
    if args.copy:
        from satchel.actions.copy import copy

        delivery = copy(project, text)
        say(delivery.sentence)
        return 1 if delivery.outcome == "failed" else 0
    return 0


def _is_not_quoted(item: Item) -> bool:
    """Tell whether an item has text of which the packet gives only the name or the outline."""
    return item.detail in ("pointer", "outline") and bool(item.candidate.lines)
