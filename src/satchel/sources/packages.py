"""Finds the other projects of a monorepo: the folders in or above a project with a tracker."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from satchel.sources.files import Tree
from satchel.sources.tracker_registry import TRACKERS
from satchel.sources.walk import NEVER_WALKED

# Settings or a journal alone make a project, but one that has no tasks.
MARKERS = tuple(
    marker
    for tracker in TRACKERS.values()
    for marker in tracker.markers
    if not marker.startswith(".satchel/") or marker in tracker.homes
)
MARKER_NAMES = frozenset(marker.partition("/")[0] for marker in MARKERS)
SCANNED_DEPTH = 2  # Folders down to this depth, such as `apps/api`, are scanned on disk.


def packages_in(tree: Tree, *, deep: bool = True) -> list[str]:
    """List the folders inside a project that have a tracker of their own.

    The folders near the root are scanned on disk, which also finds a tracker that git ignores.
    Deeper ones are found in git's listing. Without `deep`, git is asked only if the scan finds a
    package, so that a plain project does not pay for the listing.
    """
    scanned = set(_scan(str(tree.root), ""))
    if not (scanned or deep):
        return []
    candidates = set(tree.submodules())
    candidates.update(folder.rstrip("/") for folder in tree.git.nested())
    # A folder that git ignores whole is no package.
    candidates.update(folder for folder in scanned if tree.under(f"{folder}/"))
    candidates.update(_folders_with_markers(tree.paths))
    return sorted(folder for folder in candidates if folder and _has_tracker(tree.root / folder))


def _folders_with_markers(paths: Iterable[str]) -> Iterator[str]:
    """Yield the folders that may have a tracker: `apps/api` for `apps/api/backlog/tasks/a.md`."""
    for path in paths:
        parts = path.split("/")
        for name in MARKER_NAMES.intersection(parts):
            yield "/".join(parts[: parts.index(name)])


def projects_above(tree: Tree) -> list[str]:
    """List the folders above a project, such as `../..`, that have a tracker."""
    projects = []
    for levels, folder in enumerate(tree.root.parents, 1):
        if folder.is_relative_to(tree.top) and _has_tracker(folder):
            projects.append("/".join([".."] * levels))
    return projects


def _scan(root: str, folder: str) -> Iterator[str]:
    """Yield `folder` and those below it, down to `SCANNED_DEPTH`, if they have a tracker.

    `folder` ends in a slash. It is empty for the root, which is never yielded.
    """
    try:
        entries = list(os.scandir(f"{root}/{folder}"))
    except OSError:
        return
    may_have_tracker = folder and any(entry.name in MARKER_NAMES for entry in entries)
    if may_have_tracker and _has_tracker(Path(root, folder)):
        yield folder.rstrip("/")
    if folder.count("/") < SCANNED_DEPTH:
        for entry in entries:
            is_plain = entry.name not in NEVER_WALKED and not entry.name.startswith(".")
            if is_plain and entry.is_dir(follow_symlinks=False):
                yield from _scan(root, f"{folder}{entry.name}/")


def _has_tracker(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in MARKERS)
