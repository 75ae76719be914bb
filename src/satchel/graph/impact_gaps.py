"""What an impact answer cannot see, each with its places."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.index.kinds import is_document, is_parsed, is_source, is_trackers, suffix_of
from satchel.index.languages import family_of
from satchel.records.code import BlindSpot
from satchel.records.text import counted, listed

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.graph.impact_change import Change
    from satchel.graph.impact_tasks import Scopes
    from satchel.index.query import Index

NAMED = 3


def task_gaps(board: Board, scopes: Scopes, reached: Collection[str]) -> Iterator[str]:
    """Name the open tasks that nothing ties to any file. A parent is placed by its children."""
    unplaced = [
        task.id
        for task in board.tasks
        if not task.finished
        and task.id not in reached
        and not board.children(task.id)
        and not any(each.role == "file" and not each.left_out for each in scopes[task.id])
    ]
    if unplaced:
        yield _listed("open task", unplaced, " with no files")
    if problems := board.problems:
        yield _listed("problem", [each.where for each in problems], " in task files")


def blind_spots(index: Index, changes: Sequence[Change]) -> list[BlindSpot]:
    """List the imports that could lead to the change unseen, those beside it first."""
    families = {family_of(change.path) for change in changes if not is_document(change.path)}
    akin = {*families, ""} if families else ()  # A script with no suffix may be in any language.
    spots = [spot for spot in index.blind_spots() if family_of(spot.path) in akin or "" in families]
    near = changes[0].path if changes else ""
    return sorted(spots, key=lambda spot: -posixpath.commonprefix([spot.path, near]).count("/"))


def code_gaps(index: Index, changes: Sequence[Change], spots: Sequence[BlindSpot]) -> Iterator[str]:
    for noun in ("dynamic import", "unresolved import", "unparsed file"):
        kind = noun.split()[0]
        if places := [f"{spot.path}:{spot.line}" for spot in spots if spot.kind == kind]:
            yield _listed(noun, places)
    code = [each for each in changes if not is_document(each.path) and not is_trackers(each.path)]
    if data := [each.path for each in code if not is_parsed(each.path)]:
        yield _listed("changed file", data, " that code may read without importing")
    if not code:
        return
    families = {family_of(change.path) for change in code}
    left_out = [each.path for each in code if not each.deleted and each.path not in index]
    left_out += [
        path for path in index.passed_over if is_parsed(path) and family_of(path) in families
    ]
    if left_out := list(dict.fromkeys(filter(is_parsed, left_out))):
        yield _listed("source file", left_out, " left out of the index")
    if family_of(".py") in families and (notebooks := index.notebooks):
        yield _listed("notebook", notebooks, " not read")
    suffixes = Counter(map(suffix_of, index.paths))
    unparsed = [f".{each}" for each, _ in suffixes.most_common()]
    if unparsed := [each for each in unparsed if is_source(each) and not is_parsed(each)]:
        yield _listed("language", unparsed, " not parsed")


def _listed(noun: str, places: Sequence[str], qualifier: str = "") -> str:
    return f"{counted(len(places), noun)}{qualifier} ({listed(places, NAMED)})"
