"""Files whose patterns restrict everything below their folder, as a `.gitignore` does."""

import os
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from satchel.sources.globs import is_restricted
from satchel.sources.paths import folders_down_to, relative


class PatternFile(Struct, frozen=True):
    """The patterns of one file. They are relative to the folder that the file speaks for."""

    file: str  # From that folder; or as a person would type it, starting with `~` or `/`.
    patterns: tuple[str, ...]


class Restrictions:
    """Finds the file that restricts a path, in any folder from `top` down to the path's own.

    Each file is tested alone, so a `!` in one never lifts what another says. `read` gives the
    pattern files of a folder, and is called once for each folder that a path leads through.
    """

    def __init__(
        self, root: Path, top: Path, read: Callable[[str], Sequence[PatternFile]], *, any_case: bool
    ) -> None:
        self._top, self._read, self._any_case = top, read, any_case
        self._root = relative(str(root), top) or "."
        # By folder from the top: the result of `_governing`.
        self._by_folder: dict[str, list[tuple[str, PatternFile]]] = {}

    def file_for(self, path: str) -> str:
        """Return the outermost file whose patterns match `path`, or "" if none does.

        Both paths are relative to the root, except that a personal file keeps its `~` or `/`.
        """
        from_top = self._path_from_top(path)
        if not from_top:
            return ""
        folder = from_top[: from_top.rfind("/") + 1]
        for base, source in self._governing(folder):
            if is_restricted(source.patterns, from_top[len(base) :], any_case=self._any_case):
                if source.file.startswith("~") or os.path.isabs(source.file):
                    return source.file
                return posixpath.relpath(f"/{base}{source.file}", f"/{self._root}")
        return ""

    def patterns_in(self, folder: str) -> list[str]:
        """List the patterns that apply in a folder, each as `folder:pattern`, for a cache key."""
        sources = self._governing(self._path_from_top(f"{folder or '.'}/"))
        return [f"{base}:{pattern}" for base, source in sources for pattern in source.patterns]

    def _path_from_top(self, path: str) -> str:
        """Make a path relative to the top; empty for the top itself and for what lies outside."""
        from_top = posixpath.normpath(posixpath.join(self._root, path))
        if f"{from_top}/".startswith(("/", "../", "./")):
            return ""
        return f"{from_top}/" if path.endswith("/") else from_top

    def from_top(self) -> "Restrictions":
        """Return the same restrictions, for paths that are relative to the top."""
        return Restrictions(self._top, self._top, self._read, any_case=self._any_case)

    def _governing(self, folder: str) -> list[tuple[str, PatternFile]]:
        """List the pattern files from the top down to a folder, each with the folder it is in."""
        if folder not in self._by_folder:
            inherited: list[tuple[str, PatternFile]] = []
            for base in folders_down_to(folder):
                if base not in self._by_folder:
                    files = self._read(os.path.normpath(os.path.join(self._top, base)))
                    self._by_folder[base] = inherited + [(base, file) for file in files]
                inherited = self._by_folder[base]
        return self._by_folder[folder]
