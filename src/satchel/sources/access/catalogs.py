"""Access catalogs: the `[access]` tables of settings files.

A catalog applies to everything below its folder, wherever satchel is run from. So a project obeys
the catalogs of the folders above it and of the packages inside it, as well as its own.
"""

import os
from pathlib import Path

from satchel.records.settings import Access
from satchel.sources.access.restrictions import PatternFile, Restrictions
from satchel.sources.globs import rebased
from satchel.sources.paths import CASELESS, relative
from satchel.sources.places import SETTINGS_FILE, top_of
from satchel.sources.settings import load_settings


def closed_paths(root: Path, own: Access) -> Restrictions:
    """Return what may not be read, by the project's `own` catalog or one above or inside it."""
    top = top_of(root)

    def catalog_of(folder: str) -> list[PatternFile]:
        access = own if folder == str(root) else _catalog_in(folder, root, top)
        return [PatternFile(SETTINGS_FILE, access.no_read)] if access.no_read else []

    return Restrictions(root, top, catalog_of, any_case=CASELESS)


def with_inherited(root: Path, own: Access) -> Access:
    """Add to a project's catalog the entries of those above it, made relative to its root."""
    top = top_of(root)
    no_read, no_write, remotes = list(own.no_read), list(own.no_write), list(own.remotes)
    for folder in root.parents:
        if not folder.is_relative_to(top):
            break
        outer = _catalog_in(str(folder), root, top)
        below = relative(str(root), folder) or ""
        for glob in outer.no_read:
            no_read += _from_root(glob, below)
        for glob in outer.no_write:
            no_write += _from_root(glob, below)
        remotes += outer.remotes
    return Access(
        no_read=tuple(dict.fromkeys(no_read)),
        no_write=tuple(dict.fromkeys(no_write)),
        remotes=tuple(dict.fromkeys(remotes)),
    )


def _from_root(glob: str, below: str) -> list[str]:
    """Rewrite an outer catalog's pattern for the root, whose path from that catalog is `below`.

    A pattern that matches nothing under the root is kept as a path that climbs out with `../`.
    """
    patterns = rebased(glob, below)
    if "/" not in glob.rstrip("/") and patterns != ["*"]:
        return [glob]  # It means the same at every depth.
    if patterns or glob.startswith("!"):
        return patterns
    levels = below.count("/") + 1
    return ["../" * levels + glob.lstrip("/")]


def _catalog_in(folder: str, root: Path, top: Path) -> Access:
    """Return a folder's catalog. The personal catalog is applied at the top as at the root."""
    if folder == str(top) or os.path.exists(f"{folder}/{SETTINGS_FILE}"):
        return load_settings(root, Path(folder)).settings.access
    return Access()
