from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.cli import options
from satchel.cli.output import emit, emit_json
from satchel.records.text import listed, one_line

if TYPE_CHECKING:
    from satchel.records.impact import Affected, Impact

EXAMPLES = """
satchel impact
satchel impact src/money.py::cents
satchel impact ENG-1 --declared-only
satchel impact --diff main...HEAD --json
"""
CHANGES_NAMED = 8


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    hint = "a path, folder, path::symbol, path:10-40 or task; with none, what is not committed"
    options.completes_tasks(add("refs", nargs="*", metavar="REF", help=hint))
    add("--diff", nargs="?", const="HEAD", metavar="REV", help="the changes since REV (HEAD)")
    add("--declared-only", action="store_true", help="follow declared links, and not imports")
    add("--all", action="store_true", help="list the far ones, whole chains and all blind spots")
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
        emit_json(impact_json(found))
    elif found.gaps and not found.changed:
        emit(f"Nothing in this project has changed.\n{found.coverage}")
    elif not found.changed:
        emit("Nothing has changed. Name a path, a symbol or a task, or use --diff REV.")
    else:
        emit("\n".join(_lines(found, everything=args.all)))
    return 0


def _lines(found: Impact, *, everything: bool) -> Iterator[str]:
    yield f"Changed: {listed(found.changed, len(found.changed) if everything else CHANGES_NAMED)}"
    yield from _section("Tasks", found.tasks, found.further_tasks, everything)
    yield from _section("Files", found.files, found.further_files, everything)
    yield from _section("Tests", found.tests, found.further_tests, everything)
    if everything and found.blind_spots:
        yield "\nBlind spots"
        yield from (f"  {spot.path}:{spot.line} ({spot.kind})" for spot in found.blind_spots)
    yield f"\n{found.coverage}"
    if task := next((each for each in found.tasks if each.link), None):
        from shlex import join

        yield f"To declare a link: {join(['satchel', 'link', task.ref, task.link])}"


def _section(title: str, affected: Sequence[Affected], further: int, whole: bool) -> Iterator[str]:
    yield f"\n{title}" if affected or further else f"\n{title}: none"
    for each in affected:
        about = one_line(each.about, 80) or ("indirect" if each.distance > 1 else "")
        yield f"  {one_line(each.ref)} ({each.origin}) {about}".rstrip()
        yield f"      {one_line('; '.join(each.chain) if whole else each.short_chain, 4000)}"
    if further:
        yield f"  {further:,} further off, which --all lists"
