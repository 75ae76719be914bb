"""`satchel impact`: list the tasks, files and tests that a change may affect."""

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
NOTHING_CHANGED = "Nothing has changed. Name a path, a symbol or a task, or use --diff REV."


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

    result = impact(
        project,
        args.refs,
        diff=args.diff,
        declared_only=args.declared_only,
        everything=args.all,
    )
    if args.json:
        answer = impact_json(result)
        if args.tests:
            answer = {"commands": answer["commands"], "coverage": answer["coverage"]}
        emit_json(answer)
    elif args.tests:
        emit("\n".join(command.line for command in result.commands))
    elif result.gaps and not result.changed:
        emit(f"Nothing in this project has changed.\n{result.coverage}")
    elif not result.changed:
        emit(NOTHING_CHANGED)
    else:
        emit("\n".join(_lines(result, everything=args.all)))
    return _report_missing_tests(result) if args.tests else 0


def _report_missing_tests(impact: Impact) -> int:
    """Say on stderr what the test commands leave out. Return 1 if there is no command, else 0."""
    if impact.gaps:
        say(impact.coverage)
    if impact.commands:
        return 0
    if not impact.changed:
        say(NOTHING_CHANGED)
    else:
        cause = "No runner is known for its tests" if impact.tests else "No test was found for it"
        say(f'{cause}. Set check = "COMMAND" in .satchel/config.toml to fall back on.')
    return 1


def _lines(impact: Impact, *, everything: bool) -> Iterator[str]:
    """Yield the lines of the report. `everything` is the --all flag."""
    most_named = len(impact.changed) if everything else CHANGES_NAMED
    yield f"Changed: {listed(impact.changed, most_named)}"
    tasks = [task for task in impact.tasks if everything or not task.is_only_counted]
    finished = len(impact.tasks) - len(tasks)
    yield from _section("Tasks", tasks, impact.further_tasks, everything, finished)
    yield from _section("Files", impact.files, impact.further_files, everything)
    yield from _section("Tests", impact.tests, impact.further_tests, everything)
    if everything and impact.blind_spots:
        yield "\nBlind spots"
        for spot in impact.blind_spots:
            yield f"  {spot.path}:{spot.line} ({spot.kind})"
    yield f"\n{impact.coverage}"
    yield from _next_steps(impact, tasks)


def _next_steps(impact: Impact, tasks: Sequence[Affected]) -> Iterator[str]:
    """Yield the commands that declare the first inferred link, and that run the tests."""
    linkable = [task for task in tasks if task.link]
    if linkable:
        from shlex import join

        task = linkable[0]
        yield f"To declare a link: {join(['satchel', 'link', task.ref, task.link])}"
    lines = [command.line for command in impact.commands]
    if sum(map(len, lines)) > LONGEST_COMMAND:
        yield "To run the likeliest tests: add --tests, which prints the command."
    else:
        for line in lines:
            yield f"To run the likeliest tests: {line}"


def _section(
    title: str, entries: Sequence[Affected], further: int, whole_chains: bool, finished: int = 0
) -> Iterator[str]:
    """Yield one section of the report. `further` and `finished` count what it does not list."""
    if not (entries or further or finished):
        yield f"\n{title}: none"
        return
    yield f"\n{title}"
    for affected in entries:
        yield from _entry(affected, whole_chains)
    counts = []
    if finished:
        counts.append(f"{finished:,} finished")
    if further:
        counts.append(f"{further:,} further off")
    if counts:
        yield f"  {' and '.join(counts)}, which --all lists"


def _entry(affected: Affected, whole_chain: bool) -> Iterator[str]:
    """Yield a line that names an affected thing, and one with the chain that leads to it."""
    about = one_line(affected.about, 80)
    if not about and affected.distance > 1:
        about = "indirect"
    chain = "; ".join(affected.chain) if whole_chain else affected.short_chain
    yield f"  {one_line(affected.ref)} ({affected.origin}) {about}".rstrip()
    yield f"      {one_line(chain, 4000)}"
