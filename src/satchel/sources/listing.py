"""Lists a project's files: those that git lists, or without git, those that a walk finds.

Only names are handled here. `Tree` extends `Listing` with the policy for reading the files.
"""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from satchel.records import limits
from satchel.records.errors import SatchelError
from satchel.records.once import once
from satchel.records.text import is_plain, printable
from satchel.sources.git import Git
from satchel.sources.paths import PathSuffixes, composed, folders_above, is_inside, paths_below
from satchel.sources.walk import walk

OWN_FOLDERS = (".satchel/cache/", ".satchel/local/")


class Listing:
    """The names of a project's files, listed once. Paths are relative to the root, with `/`."""

    def __init__(self, root: Path, git: Git | None = None) -> None:
        self.root = root
        self.git = git or Git(root)
        self._misnamed: set[str] = set()
        self._nested_files: dict[str, frozenset[str]] = {}
        self._looked_up: set[str] = set()

    @once
    def paths(self) -> list[str]:
        """Every file that is not ignored, sorted. A tracked file may have been deleted."""
        files = [
            path for path in self._entries if path[-1] != "/" and not path.startswith(OWN_FOLDERS)
        ]
        if not is_plain("".join(files)):
            files = list(map(self._printable_name, files))
        return sorted(dict.fromkeys(files))  # Git's order is nearly right, so this is quick.

    @once
    def known(self) -> frozenset[str]:
        """The same as `paths`, for testing membership."""
        return frozenset(self.paths)

    def lists(self, path: str) -> bool:
        """Tell whether a file is not ignored, by this repository or by a submodule that has it."""
        if path in self._looked_up:
            return True
        return path in self.known or path in self._files_of_nested_repository(path)

    def look_up(self, path: str) -> None:
        """Ask git whether it lists one file, and remember a yes for `lists`.

        This spares a command that needs a single file the listing of the whole project. It does
        nothing once `paths` has been computed.
        """
        if "paths" in vars(self) or not (is_plain(path) and is_inside(path)):
            return
        if not path.startswith(OWN_FOLDERS) and self.git.lists(path):
            self._looked_up.add(path)

    def under(self, prefix: str) -> list[str]:
        """List the files below a folder, given with its `/`, which may lie in a submodule."""
        paths = sorted(self._files_of_nested_repository(prefix)) or self.paths
        return paths_below(paths, prefix)

    def ending_in(self, tail: str) -> list[str]:
        """List the files whose path is `tail`, or ends in `/tail`."""
        return self._suffixes.ending_in(tail)

    def is_file(self, path: str) -> bool:
        """Tell whether a file exists now, listed or not."""
        return os.path.isfile(os.path.join(self.root, path))

    def listing(self, folder: str, suffix: str = "", *, deep: bool = False) -> list[str]:
        """List a folder's files as they are on disk now, sorted, and including ignored ones.

        `suffix` is given in lower case, and matches in any case. `deep` includes subfolders.
        """
        paths = []
        for here, folders, names in os.walk(self.root / folder):
            prefix = Path(here).relative_to(self.root).as_posix()
            prefix = "" if prefix == "." else f"{prefix}/"
            paths += [prefix + name for name in names if name.lower().endswith(suffix)]
            if not deep:
                folders.clear()
        return sorted(map(self._printable_name, paths))

    def stored(self, path: str) -> str:
        """Return a typed path as the disk has it.

        `é` can be stored as one character, or as `e` and an accent. The two look the same, and
        on Linux only one of them opens the file.
        """
        if path.isascii():
            return path
        parts = path.split("/")
        for index, part in enumerate(parts):
            if not part.isascii():
                folder = "/".join([*parts[:index], ""])
                parts[index] = self._stored_name(folder, part)
        return "/".join(parts)

    def _stored_name(self, folder: str, typed: str) -> str:
        """Return the name in a folder that looks like `typed`, or else `typed` itself."""
        with suppress(OSError, ValueError):
            names = os.listdir(os.path.join(self.root, folder))
            lookalikes = [name for name in names if composed(name) == composed(typed)]
            if lookalikes and typed not in lookalikes:
                return min(lookalikes)
        return typed

    @once
    def _entries(self) -> list[str]:
        """What git lists. A repository inside this one is a single entry."""
        # A project that an outer repository ignores is listed as if it had no git.
        entries = self.git.files() or list(islice(walk(self.root), limits.FILES + 1))
        if len(entries) > limits.FILES:
            raise SatchelError(
                f"{self.root} holds more than {limits.FILES:,} files.",
                remedy="Run satchel in one project's folder, or add to its .gitignore.",
            )
        return entries

    @once
    def _suffixes(self) -> PathSuffixes:
        return PathSuffixes(self.paths)

    def _printable_name(self, path: str) -> str:
        """Replace the control characters in a name, and record that the file cannot be read.

        No ref can hold such a name, but a packet must still be able to say that it was left out.
        """
        if not is_plain(path):
            path = printable(path).replace("\t", "␉").replace("\n", "␊")
            self._misnamed.add(path)
        return path

    def _files_of_nested_repository(self, path: str) -> frozenset[str]:
        """List the files of the submodule or nested repository that holds `path`.

        The set is empty if there is no such repository, or if this one ignores it.
        """
        for folder in folders_above(path):
            if folder not in self._nested_files and os.path.exists(self.root / folder / ".git"):
                is_listed = folder in self.known or f"{folder}/" in self._entries
                names = Listing(self.root / folder).paths if is_listed else []
                self._nested_files[folder] = frozenset(f"{folder}/{name}" for name in names)
            if folder in self._nested_files:
                return self._nested_files[folder]
        return frozenset()
