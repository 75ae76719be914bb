"""Say what an impact answer may have missed.

Each gap is one line for the user, such as "2 dynamic imports (a.py:3, b.py:9)". Where a file's
language is known, it is a gap only if code in that language could use what changed.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from satchel.index import kinds
from satchel.index.kinds import is_parsed, is_source, suffix_of
from satchel.index.languages import family_of
from satchel.records.code import BlindSpot
from satchel.records.text import counted, listed
from satchel.records.unsearched import Skip, Unsearched
from satchel.sources.paths import relative, shared_folders
from satchel.sources.tracker_registry import is_card

if TYPE_CHECKING:
    from satchel.graph.board import Board
    from satchel.graph.impact.changes import FileChange
    from satchel.graph.impact.follow import CodeReach
    from satchel.graph.impact.tasks import Scopes
    from satchel.graph.project import Project
    from satchel.index.query import Index
    from satchel.sources.files import Tree

MOST_NAMED = 3  # Places that one gap names. The rest are counted.
ANY_FAMILY = ""  # That of a file that is not parsed, which code in any language may read.
# JSON or YAML that is left out for one of these causes is data, and names no code.
OF_DATA = (Skip.TOO_LARGE, Skip.LFS_POINTER, Skip.VENDORED, Skip.GENERATED)
# What the user is told for each kind of `BlindSpot`.
BLIND_SPOTS = {
    "dynamic": "dynamic import",
    "unresolved": "unresolved import",
    "unparsed": "unparsed file",
}


def task_gaps(board: Board, scopes: Scopes, reached: Collection[str]) -> Iterator[str]:
    """Name the open tasks that have no files and were not reached, and the board's problems.

    A parent is left out, since its children are expected to have the files.
    """
    without_files = []
    for task in board.tasks:
        if task.finished or task.id in reached or board.children(task.id):
            continue
        if not any(scoped.role == "file" and not scoped.left_out for scoped in scopes[task.id]):
            without_files.append(task.id)
    yield from _gap("open task", without_files, " with no files")
    yield from _gap("problem", [problem.where for problem in board.problems], " in task files")


def changes_outside(tree: Tree, revision: str) -> Iterator[str]:
    """Name what changed in the rest of the repository, which a package's own code may use."""
    paths = [path for path in tree.git.changed_outside(revision) if not is_card(path)]
    yield from _gap("changed file", _from_root(tree, paths), " outside this project")


def blind_spots(index: Index, changes: Sequence[FileChange]) -> list[BlindSpot]:
    """List the imports that could not be followed and may lead to the change, nearest first."""
    families = _families(changes)
    if not families:
        return []
    spots = index.blind_spots()
    if ANY_FAMILY not in families:
        related = {*families, ANY_FAMILY}  # A script with no suffix may be in any language.
        spots = [spot for spot in spots if family_of(spot.path) in related]
    return sorted(spots, key=lambda spot: -shared_folders(spot.path, changes[0].path))


def code_gaps(
    project: Project, changes: Sequence[FileChange], followed: CodeReach, spots: Sequence[BlindSpot]
) -> Iterator[str]:
    """Name all that could use the change and was not followed."""
    for kind, noun in BLIND_SPOTS.items():
        yield from _gap(noun, [f"{spot.path}:{spot.line}" for spot in spots if spot.kind == kind])
    yield from _gap("unparsed file", followed.dead_ends, " naming affected code")
    yield from _gap("document", followed.doctests, " whose doctests import affected code")
    code = [change for change in changes if not _is_prose(change.path)]
    if not code:
        return
    yield from _unparsed_changes(project.index, code)
    reached = _reached(changes, followed)
    yield from _gap("symbolic link", _links_to(project, reached), " to affected code")
    families = _families(changes)
    yield from _not_searched(project.index, families)
    yield from _code_outside(project.tree, families)
    yield from _unparsed_languages(project.index)


def _unparsed_changes(index: Index, changes: Sequence[FileChange]) -> Iterator[str]:
    data = [change.path for change in changes if not is_parsed(change.path)]
    yield from _gap("changed file", data, " that code may read without importing")
    unread = [
        change.path for change in changes if is_parsed(change.path) and not change.is_read(index)
    ]
    yield from _gap("changed file", unread, " whose code could not be read")


def _code_outside(tree: Tree, families: Collection[str]) -> Iterator[str]:
    """Name the code in the rest of the repository that is in a language of the change."""
    outside = [
        path
        for path in tree.git.files_outside()
        if path.endswith("/") or _is_related_code(suffix_of(path), families)
    ]
    yield from _gap("source file", _from_root(tree, outside), " outside this project")


def _unparsed_languages(index: Index) -> Iterator[str]:
    """Name the project's languages that satchel cannot parse, the commonest first."""
    counts = Counter(map(suffix_of, index.paths))
    suffixes = [f".{suffix}" for suffix, _ in counts.most_common()]
    unparsed = [suffix for suffix in suffixes if is_source(suffix) and not is_parsed(suffix)]
    yield from _gap("language", unparsed, " not parsed")


def unfollowed_strings(
    index: Index, changes: Sequence[FileChange], followed: CodeReach
) -> Iterator[str]:
    """Name the files that refer to a far file in a string. Far files are found by imports alone.

    This searches once for each far file, so call it only for an answer that has no other gap.
    """
    sources = {mention.source for path in followed.far for mention in index.strings.mentions(path)}
    unfollowed = sorted(sources - _reached(changes, followed))
    yield from _gap("file", unfollowed, " naming far-off code in a string")


def _reached(changes: Sequence[FileChange], followed: CodeReach) -> set[str]:
    changed = {change.path for change in changes}
    near = {hit.path for hit in followed.hits}
    return changed.union(near, followed.far)


def _is_prose(path: str) -> bool:
    """Tell whether a file is a document. A `.txt` is as often requirements or a build script."""
    return kinds.is_document(path) and suffix_of(path) != "txt"


def _families(changes: Sequence[FileChange]) -> set[str]:
    """Return the changes' language families. Languages that import each other form one."""
    return {family_of(change.path) for change in changes if not _is_prose(change.path)}


def _is_related_code(suffix: str, families: Collection[str]) -> bool:
    """Tell whether a file with this suffix is code that could use a change in those languages."""
    name = f".{suffix}"
    if not is_parsed(name):
        return is_source(name)
    return ANY_FAMILY in families or family_of(name) in families


def _may_hold_users(unsearched: Unsearched, families: Collection[str]) -> bool:
    """Tell whether files that were not searched could use a change in those languages."""
    suffixes = unsearched.suffixes
    if not suffixes or any(_is_related_code(suffix, families) for suffix in suffixes):
        return True
    is_all_prose = all(_is_prose(f".{suffix}") for suffix in suffixes)
    return unsearched.cause not in OF_DATA and not is_all_prose


def _not_searched(index: Index, families: Collection[str]) -> Iterator[str]:
    by_cause: dict[Skip, list[str]] = {}
    for unsearched in index.unsearched():
        if _may_hold_users(unsearched, families):
            by_cause.setdefault(unsearched.cause, []).append(unsearched.path)
    for cause, paths in by_cause.items():
        yield f"{listed(paths, MOST_NAMED)} not searched ({cause})"


def _links_to(project: Project, reached: Collection[str]) -> list[str]:
    """List the links that give a reached file a second name, by which it may be imported."""
    links = []
    for link in project.index.manifest.links:
        target = relative(os.path.realpath(project.root / link), project.root)
        is_folder = os.path.isdir(project.root / link)
        holds_reached = is_folder and any(path.startswith(f"{target}/") for path in reached)
        if target in reached or holds_reached:
            links.append(link)
    return links


def _from_root(tree: Tree, paths: Sequence[str]) -> list[str]:
    """Spell paths from the repository's top as they are reached from the project's root."""
    up = "../" * tree.git.prefix.count("/")
    return [up + path for path in paths]


def _gap(noun: str, places: Sequence[str], qualifier: str = "") -> Iterator[str]:
    """Yield the line for a gap, or nothing if it has no places."""
    if places:
        yield f"{counted(len(places), noun)}{qualifier} ({listed(places, MOST_NAMED)})"
