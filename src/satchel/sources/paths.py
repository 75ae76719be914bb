"""Helpers for paths that are relative to a project's root and use `/`. None reads the disk."""

import os
import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
CASELESS = sys.platform in ("darwin", "win32")  # There, any letter case opens a file.


def relative(path: str, root: str | Path) -> str | None:
    """Return an absolute, normalised path relative to `root`: empty for it, None outside it."""
    inside, path = os.path.join(root, ""), os.path.join(path, "")
    if not os.path.normcase(path).startswith(os.path.normcase(inside)):
        return None
    return path[len(inside) : -1].replace(os.sep, "/")


def is_inside(path: str) -> bool:
    """Tell whether a path that someone wrote is relative, and never climbs out of the root."""
    return bool(path) and not os.path.isabs(path) and ".." not in path.replace("\\", "/").split("/")


def folders_above(path: str) -> list[str]:
    """List the folders that a path lies in, outermost first: `a` and `a/b` for `a/b/c`."""
    return [path[:index] for index, character in enumerate(path) if character == "/"]


def folders_down_to(path: str) -> list[str]:
    """List the prefixes of the folders that a path lies in: "", "a/" and "a/b/" for "a/b/c"."""
    return ["", *(f"{folder}/" for folder in folders_above(path))]


def paths_below(paths: Sequence[str], folder: str) -> list[str]:
    """Return those of the sorted `paths` that lie in a folder, given with its `/`."""
    after_folder = f"{folder}\U0010ffff"  # No character sorts later.
    return list(paths[bisect_left(paths, folder) : bisect_left(paths, after_folder)])


def shared_folders(path: str, other: str) -> int:
    """Count the folders that hold both paths."""
    count = 0
    for one, another in zip(path.split("/")[:-1], other.split("/")[:-1], strict=False):
        if one != another:
            break
        count += 1
    return count


def composed(name: str) -> str:
    """Normalise accents to NFC, as people type them. macOS may store `é` as `e` and an accent."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


class PathSuffixes:
    """Finds paths by how they end, without going through all of them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(composed(path.rpartition("/")[2]), []).append(path)

    def ending_in(self, tail: str) -> list[str]:
        """List the paths that are `tail`, or end in `/tail`, however accents are stored."""
        tail = composed(tail)
        same_name = self._by_name.get(tail.rpartition("/")[2], ())
        return [path for path in same_name if f"/{composed(path)}".endswith(f"/{tail}")]
