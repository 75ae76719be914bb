from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.cli import options
from satchel.cli.output import emit, emit_json, say
from satchel.records.text import listed, one_line

if TYPE_CHECKING:
    from satchel.records.impact import Affected, Impact

EXAMPLES = """
satchel impact
satchel impact src/money.py::cents
satchel impact ENG-1 --declared-only
satchel impact --tests
satchel impact --diff main...HEAD --json
"""
CHANGES_NAMED = 8
LONGEST_COMMAND = 600  # Characters that the answer shows. `--tests` prints any length.


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    hint = "a path, folder, path::symbol, path:10-40 or task; with none, what is not committed"
    options.completes_tasks(add("refs", nargs="*", metavar="REF", help=hint))
    add("--diff", nargs="?", const="HEAD", metavar="REV", help="the changes since REV (HEAD)")
    add("--declared-only", action="store_true", help="follow declared links, and not imports")
    add("--all", action="store_true", help="list far and finished ones, and whole chains")
    add("--tests", action="store_true", help="print only the commands that run the likeliest tests")
    options.json_argument(parser)


def run(args: argparse.Namespace) -> int:
    project = options.project_of(args, reads_code=True)  # It lists files while the rest loads.

    from satchel.actions.impact import impact, impact_json

    found = impact(
        project,
        args.refs,
        diff=args.diff,
        declared_only=args.declared_only,
        everything=args.all,
    )
    if args.json:
        answer = impact_json(found)
        emit_json({key: answer[key] for key in ("commands", "coverage")} if args.tests else answer)
    elif args.tests:
        emit("\n".join(command.line for command in found.commands))
    elif found.gaps and not found.changed:
        emit(f"Nothing in this project has changed.\n{found.coverage}")
    elif not found.changed:
        emit("Nothing has changed. Name a path, a symbol or a task, or use --diff REV.")
    else:
        emit("\n".join(_lines(found, everything=args.all)))
    return _conclude(found) if args.tests else 0


def _conclude(found: Impact) -> int:
    """Say on stderr what the commands leave out, and return the exit code."""
    if found.gaps:
        say(found.coverage)
    if found.commands:
        return 0
    if not found.changed:
        say("Nothing has changed. Name a path, a symbol or a task, or use --diff REV.")
    else:
        cause = "No runner is known for its tests" if found.tests else "No test was found for it"
        say(f'{cause}. Set check = "COMMAND" in .satchel/config.toml to fall back on.')
    return 1


def _lines(found: Impact, *, everything: bool) -> Iterator[str]:
    yield f"Changed: {listed(found.changed, len(found.changed) if everything else CHANGES_NAMED)}"
    tasks = [each for each in found.tasks if everything or not each.is_only_counted]
    finished = len(found.tasks) - len(tasks)
    yield from _section("Tasks", tasks, found.further_tasks, everything, finished)
    yield from _section("Files", found.files, found.further_files, everything)
    yield from _section("Tests", found.tests, found.further_tests, everything)
    if everything and found.blind_spots:
        yield "\nBlind spots"
        yield from (f"  {spot.path}:{spot.line} ({spot.kind})" for spot in found.blind_spots)
    yield f"\n{found.coverage}"
    yield from _next_steps(found, tasks)


def _next_steps(found: Impact, tasks: Sequence[Affected]) -> Iterator[str]:
    """Yield the commands that declare an inferred link, and that run the tests."""
    if task := next((each for each in tasks if each.link), None):
        from shlex import join

        yield f"To declare a link: {join(['satchel', 'link', task.ref, task.link])}"
    lines = [command.line for command in found.commands]
    if sum(map(len, lines)) > LONGEST_COMMAND:
        yield "To run the likeliest tests: add --tests, which prints the command."
    else:
        yield from (f"To run the likeliest tests: {line}" for line in lines)


def _section(
    title: str, affected: Sequence[Affected], further: int, whole: bool, finished: int = 0
) -> Iterator[str]:
    yield f"\n{title}" if affected or further or finished else f"\n{title}: none"
    for each in affected:
        about = one_line(each.about, 80) or ("indirect" if each.distance > 1 else "")
        yield f"  {one_line(each.ref)} ({each.origin}) {about}".rstrip()
        yield f"      {one_line('; '.join(each.chain) if whole else each.short_chain, 4000)}"
    counts = [f"{finished:,} finished"] if finished else []
    if further:
        counts.append(f"{further:,} further off")
    if counts:
        yield f"  {' and '.join(counts)}, which --all lists"
