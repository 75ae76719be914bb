"""The other projects of a repository: folders in or above a project that have their own tracker."""

import os
from collections.abc import Iterator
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
ENTRIES = frozenset(marker.partition("/")[0] for marker in MARKERS)
NEAR = 2  # Folders down to this depth are looked into one by one, as `apps/api` is.


def packages_in(tree: Tree, *, deep: bool = True) -> list[str]:
    """List the folders inside a project that have a tracker of their own.

    Without `deep`, only those near the root are found, and git is asked only if there are any.
    """
    found = set(_near(str(tree.root), ""))
    if not (found or deep):
        return []
    repositories = {*tree.submodules(), *(folder.rstrip("/") for folder in tree.git.nested())}
    # A package's tracker may be ignored by git, but a folder that is ignored whole is no package.
    found = {folder for folder in found if tree.under(f"{folder}/")} | repositories
    for path in tree.paths:
        parts = path.split("/")
        found.update("/".join(parts[: parts.index(name)]) for name in ENTRIES.intersection(parts))
    return sorted(folder for folder in found if folder and _has_tracker(tree.root / folder))


def projects_above(tree: Tree) -> list[str]:
    """List the folders above a project, such as `../..`, that have a tracker."""
    above = [folder for folder in tree.root.parents if folder.is_relative_to(tree.top)]
    return ["/".join([".."] * up) for up, folder in enumerate(above, 1) if _has_tracker(folder)]


def _near(root: str, folder: str) -> Iterator[str]:
    """Yield the folders near the root that have a tracker."""
    try:
        entries = list(os.scandir(f"{root}/{folder}"))
    except OSError:
        return
    if folder and any(x.name in ENTRIES for x in entries) and _has_tracker(Path(root, folder)):
        yield folder.rstrip("/")
    if folder.count("/") < NEAR:
        for entry in entries:
            is_plain = entry.name not in NEVER_WALKED and not entry.name.startswith(".")
            if is_plain and entry.is_dir(follow_symlinks=False):
                yield from _near(root, f"{folder}{entry.name}/")


def _has_tracker(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in MARKERS)
