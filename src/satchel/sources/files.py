"""The work tree: which files there are, which may be read, and their text."""

import copy
import os
import posixpath
from collections.abc import Callable, Set
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from satchel.records import limits
from satchel.records.errors import Cause, SatchelError, Unreadable
from satchel.records.once import once
from satchel.records.patterns import lazy_pattern
from satchel.records.text import is_plain, printable
from satchel.sources.access.restrictions import Restrictions
from satchel.sources.git import Git
from satchel.sources.paths import CASELESS, composed, folders_above, relative
from satchel.sources.places import SETTINGS_FILE, top_of
from satchel.sources.secrets import is_private
from satchel.sources.tails import PathSuffixes
from satchel.sources.text_files import read_text
from satchel.sources.walk import walk
from satchel.store.cache import UNSETTLED, Cache, stamp

OWN_FOLDERS = (".satchel/cache/", ".satchel/local/")
OUTCOMES = ".satchel/outcomes/"  # Like cards, they are part of the tasks that agents are given.
IGNORED = Cause.IGNORED
EARLIER_PACKET = Cause.EARLIER_PACKET
SUBMODULE = lazy_pattern(r"(?m)^\s*path\s*=\s*(.*\S)")
PACKET_OPENING = lazy_pattern(
    r'# satchel packet: |<packet tool="satchel"|\{\s*"version": \d+,\s*"task": .*\s*"text": "'
)


class Tree:
    """One look at a project's files. Paths are relative to the root, with `/`."""

    def __init__(
        self,
        root: Path,
        closed: Restrictions | None = None,
        git: Git | None = None,
        inherits: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """`inherits` says which files above the root may be read: the rules that hold here."""
        self.root = root
        self.git = git or Git(root)
        self.cache = Cache(root / ".satchel" / "cache")
        self._closed = closed or Restrictions(root, root, lambda folder: (), any_case=False)
        self._inherits = inherits
        self._pinned: Set[str] | None = None  # Given where hidden files are refused.
        self._pinned_in_part: Set[str] = frozenset()
        self._catalog_stamps: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}
        self._misnamed: set[str] = set()
        self._nested: dict[str, frozenset[str]] = {}

    def without_hidden(self, pinned: Set[str], in_part: Set[str]) -> "Tree":
        """Return a view that also refuses what is hidden from agents, except the `pinned` files.

        A file that is pinned `in_part` is like an ignored one: no card or diff brings it in.
        """
        view = copy.copy(self)
        view._pinned, view._pinned_in_part = pinned, in_part
        return view

    @once
    def outer(self) -> "Tree":
        """The files from `top` down, under the same limits. Only this tree's cache is written."""
        if self.top == self.root:
            return self
        outer = Tree(self.top, self._closed.from_top())
        outer.cache = self.cache
        return outer

    def look_ahead(self) -> None:
        """Set git to listing the files now, so that it works while the caller imports."""
        self.git.look_ahead()

    @once
    def paths(self) -> list[str]:
        """Every file that is not ignored, sorted. A tracked file may have been deleted."""
        found = [p for p in self._listed if p[-1] != "/" and not p.startswith(OWN_FOLDERS)]
        shown = found if is_plain("".join(found)) else map(self._shown, found)
        return sorted(dict.fromkeys(shown))  # Git's order is nearly right, so this is quick.

    @once
    def _listed(self) -> list[str]:
        """What git lists. A repository inside this one is a single entry."""
        listed = self.git.files()
        # A project that an outer repository ignores is listed as if it had no git.
        listed = listed or list(islice(walk(self.root), limits.FILES + 1))
        if len(listed) > limits.FILES:
            raise SatchelError(
                f"{self.root} holds more than {limits.FILES:,} files.",
                remedy="Run satchel in one project's folder, or add to its .gitignore.",
            )
        return listed

    @once
    def known(self) -> frozenset[str]:
        return frozenset(self.paths)

    def lists(self, path: str) -> bool:
        """Tell whether a file is not ignored, by this repository or by a submodule that has it."""
        return path in self.known or path in self._in_nested(path)

    def under(self, prefix: str) -> list[str]:
        """List the files below a folder, given with its `/`, which may lie in a submodule."""
        paths = sorted(self._in_nested(prefix)) or self.paths
        return [path for path in paths if path.startswith(prefix)]

    def submodules(self) -> list[str]:
        return list(filter(self.lists, SUBMODULE.findall(self.read_or_empty(".gitmodules"))))

    def is_file(self, path: str) -> bool:
        return os.path.isfile(os.path.join(self.root, path))

    def ending_in(self, tail: str) -> list[str]:
        """List the files whose path is `tail`, or ends in `/tail`."""
        return self._tails.ending_in(tail)

    @once
    def _tails(self) -> PathSuffixes:
        return PathSuffixes(self.paths)

    def stamp(self, *paths: str) -> str:
        """Return a cache key that changes whenever one of the files may have."""
        stamps = [stamp(os.path.join(self.root, path)) for path in paths]
        # A file that the access catalog has since closed must not be served from the cache.
        limits = dict.fromkeys(map(self._catalog_stamp, paths or [""]))
        hidden = filter(self._withholds, paths)
        return UNSETTLED if UNSETTLED in stamps else "|".join([*stamps, *limits, *hidden])

    def _catalog_stamp(self, path: str) -> str:
        folder = path.rpartition("/")[0]
        if folder not in self._catalog_stamps:
            self._catalog_stamps[folder] = " ".join(self._closed.patterns_in(folder))
        return self._catalog_stamps[folder]

    @once
    def inner_catalogs(self) -> str:
        """A cache key for the access catalogs of the packages inside this project."""
        ending = f"/{SETTINGS_FILE}"
        return "|".join(self._catalog_stamp(path) for path in self.paths if path.endswith(ending))

    def is_foreign(self, path: str) -> bool:
        """Tell whether a path is an ordinary file elsewhere: no link, nothing private or closed."""
        is_elsewhere = os.path.isabs(path) and not os.path.islink(path)
        return is_elsewhere and not is_private(os.path.realpath(path)) and not self.closes(path)

    def closes(self, path: str) -> bool:
        """Tell whether an access catalog closes a file, which may lie above the root."""
        file = os.path.join(self.root, path)
        names = (relative(x, self.top) for x in (os.path.normpath(file), os.path.realpath(file)))
        return any(name and self.outer._closed.file_for(name) for name in names)

    def from_root(self, path: str) -> str:
        """Respell from the root a path that was written from the top, as `apps/api/a.py` is."""
        return posixpath.relpath(f"/{path}", f"/{relative(str(self.root), self.top)}")

    def hidden_by(self, path: str) -> str:
        """Name the file that hides `path` from agents, such as `.cursorignore`; else nothing.

        It costs one listing of each folder on the way to the path, the first time.
        """
        if file := self._hidden.file_for(path):
            return file
        target = self._target(path)
        return self._hidden.file_for(target) if target and target != path else ""

    def _withholds(self, path: str, *, by_name: bool = False) -> bool:
        if self._pinned is None or path in self._pinned or path.startswith(OUTCOMES):
            return False
        return not (by_name and path in self._pinned_in_part) and bool(self.hidden_by(path))

    @once
    def _hidden(self) -> Restrictions:
        from satchel.sources.access.hidden import hiding_in

        read = partial(hiding_in, root=self.root)
        return Restrictions(self.root, self.top, read, any_case=CASELESS)

    @once
    def top(self) -> Path:
        """The outermost folder whose rules and limits the project inherits; else the root."""
        return top_of(self.root)

    def _target(self, path: str) -> str | None:
        """Resolve the links in a path; None if it leads out of the project."""
        return relative(self._real(os.path.join(self.root, path.replace("\0", ""))), self.root)

    def stored(self, path: str) -> str:
        """Spell a typed path as the disk has it, whose accents may be composed or not."""
        if path.isascii():
            return path
        parts = path.split("/")
        for at, part in enumerate(parts):
            if not part.isascii():
                with suppress(OSError, ValueError):
                    names = os.listdir(os.path.join(self.root, "/".join([*parts[:at], ""])))
                    same = [name for name in sorted(names) if composed(name) == composed(part)]
                    if same and part not in same:
                        parts[at] = same[0]
        return "/".join(parts)

    def refusal(self, path: str, *, ignored_too: bool = False) -> Cause | None:
        """Say why a file must stay out of packets; None if it may go in."""
        real = self._real(os.path.join(self.root, path.replace("\0", "")))
        if not (target := relative(real, self.root)):
            return self._refusal_above(path, real, ignored_too=ignored_too)
        for name in dict.fromkeys([path, target]):
            lowered = name.lower()
            if is_private(name) or lowered.startswith(OWN_FOLDERS) or ".git" in lowered.split("/"):
                return Cause.PRIVATE
            if self._closed.file_for(name):
                return Cause.CLOSED
        if path in self._misnamed:
            return Cause.MISNAMED
        if self._withholds(path, by_name=ignored_too):
            return Cause.HIDDEN
        # A link that came with the repository must not open an ignored file.
        if ignored_too and (target == path or self.known.isdisjoint([path, *folders_above(path)])):
            return None
        return Cause.IGNORED if not self.lists(target) and os.path.isfile(real) else None

    def _refusal_above(self, path: str, real: str, *, ignored_too: bool) -> Cause | None:
        """Judge a path that leads out of the project, where only an inherited rule may be read."""
        from_top = relative(real, self.top)
        if not from_top or not path.startswith("../") or not self._inherits(path):
            return Cause.OUTSIDE
        cause = self.outer.refusal(from_top, ignored_too=ignored_too)
        return cause or (Cause.HIDDEN if self._withholds(path) else None)

    def read(self, path: str, *, ignored_too: bool = False, limit: int = limits.FILE_BYTES) -> str:
        """Return a file's text, not yet redacted, or raise Unreadable with the cause."""
        if cause := self.refusal(path, ignored_too=ignored_too):
            raise Unreadable(path, cause)
        text = read_text(os.path.join(self.root, path), path, limit)
        if PACKET_OPENING.match(text):
            raise Unreadable(path, Cause.EARLIER_PACKET)
        return text

    def read_or_empty(self, path: str) -> str:
        """Return a file's text, or none where `read` would refuse."""
        try:
            return self.read(path)
        except Unreadable:
            return ""

    def listing(self, folder: str, suffix: str = "", *, deep: bool = False) -> list[str]:
        """List a folder's files, ignored ones too, sorted. The suffix matches in any case."""
        found = []
        for here, folders, names in os.walk(self.root / folder):
            prefix = Path(here).relative_to(self.root).as_posix()
            prefix = "" if prefix == "." else f"{prefix}/"
            found += [prefix + name for name in names if name.lower().endswith(suffix)]
            if not deep:
                folders.clear()
        return sorted(map(self._shown, found))

    def _shown(self, path: str) -> str:
        """Spell a name that no ref could hold with signs, so that it can be named as left out."""
        if not is_plain(path):
            path = printable(path).replace("\t", "␉").replace("\n", "␊")
            self._misnamed.add(path)
        return path

    def _in_nested(self, path: str) -> frozenset[str]:
        """List the files of the repository inside this one that holds `path`; none without one."""
        for folder in folders_above(path):
            if folder not in self._nested and os.path.exists(self.root / folder / ".git"):
                listed = folder in self.known or f"{folder}/" in self._listed
                inner = Tree(self.root / folder).paths if listed else []
                self._nested[folder] = frozenset(f"{folder}/{name}" for name in inner)
            if folder in self._nested:
                return self._nested[folder]
        return frozenset()

    def _real(self, file: str) -> str:
        """Resolve symbolic links. Each folder is resolved once, for there may be 50,000 files."""
        folder, name = os.path.split(file)
        if name in ("", ".", "..") or os.path.islink(file):
            return os.path.realpath(file)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)
