"""The work tree: which of its files may be read, and their text.

Everything that reaches a packet is read through `Tree.read`, so `Tree.refusal` is the one place
that applies the access policy.
"""

import os
import posixpath
from collections.abc import Callable, Set
from functools import partial
from pathlib import Path

from satchel.records import limits
from satchel.records.errors import Cause, Unreadable
from satchel.records.once import once, view_of
from satchel.records.patterns import lazy_pattern
from satchel.sources.access.restrictions import Restrictions
from satchel.sources.git import Git
from satchel.sources.listing import OWN_FOLDERS, Listing
from satchel.sources.paths import CASELESS, folders_above, relative
from satchel.sources.places import SETTINGS_FILE, top_of
from satchel.sources.secrets import is_private
from satchel.sources.text_files import read_text
from satchel.store.cache import CACHE_FOLDER, Cache, checksum, joint_stamp, stamp

OUTCOMES = ".satchel/outcomes/"  # Like cards, they are part of the tasks that agents are given.
SUBMODULE = lazy_pattern(r"(?m)^\s*path\s*=\s*(.*\S)")
# How a saved packet starts, in each format. One is never quoted in another.
PACKET_OPENING = lazy_pattern(
    r'# satchel packet: |<packet tool="satchel"|\{\s*"version": \d+,\s*"task": .*\s*"text": "'
)


class Tree(Listing):
    """A snapshot of a project's files, with the policy for reading them.

    A file is refused for one of these reasons, each of which is a `Cause`:

    - It is private: a key or an environment file, or internal to git or satchel.
    - It is closed, by an access catalog.
    - It is hidden, by an agent's ignore file. Only a view from `without_hidden` refuses these.
    - It is ignored by git, lies outside the project, or has a control character in its name.
    """

    def __init__(
        self,
        root: Path,
        closed: Restrictions | None = None,
        git: Git | None = None,
        inherits: Callable[[str], bool] = lambda path: False,
    ) -> None:
        """Take a snapshot of the project at `root`. Its files are listed on first use.

        `closed` holds the access catalogs. `inherits` tells which files above the root may be read,
        which are the rule files that govern the project.
        """
        super().__init__(root, git)
        self.cache = Cache(root / CACHE_FOLDER)
        self._closed = closed or Restrictions(root, root, lambda folder: (), any_case=False)
        self._inherits = inherits
        self._pinned: Set[str] | None = None  # None unless this is a view for an agent.
        self._pinned_in_part: Set[str] = frozenset()
        self._catalog_stamps: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}

    def without_hidden(self, pinned: Set[str], in_part: Set[str]) -> "Tree":
        """Return a view of this tree that also refuses the files that are hidden from agents.

        A file that a person has `pinned` is exempt. One of which only a part is pinned, `in_part`,
        is treated like an ignored file: it can be read only with `ignored_too`.
        """
        view = view_of(self)
        view._pinned, view._pinned_in_part = pinned, in_part
        return view

    @once
    def outer(self) -> "Tree":
        """The tree whose root is `top`, with the same access catalogs and the same cache."""
        if self.top == self.root:
            return self
        outer = Tree(self.top, self._closed.from_top())
        outer.cache = self.cache
        return outer

    def submodules(self) -> list[str]:
        """List the folders that `.gitmodules` names and git does not ignore."""
        return list(filter(self.lists, SUBMODULE.findall(self.read_or_empty(".gitmodules"))))

    def stamp(self, *paths: str) -> str:
        """Return a cache key that changes whenever one of the files may have.

        It also changes when the policy for one of them does, so that a file which has since been
        closed or hidden is not served from the cache. With no paths, it stands for the policy of
        the root folder alone.
        """
        stamps = [stamp(os.path.join(self.root, path)) for path in paths]
        catalogs = dict.fromkeys(map(self._catalog_stamp, paths or [""]))
        withheld = filter(self._is_withheld, paths)
        return joint_stamp([*stamps, "policy:" + "|".join([*catalogs, *withheld])])

    def _catalog_stamp(self, path: str) -> str:
        """Return the access patterns that apply in a file's folder, as one string."""
        folder = path.rpartition("/")[0]
        if folder not in self._catalog_stamps:
            self._catalog_stamps[folder] = " ".join(self._closed.patterns_in(folder))
        return self._catalog_stamps[folder]

    @once
    def inner_catalogs(self) -> str:
        """A cache key for the access catalogs of the packages inside this project."""
        ending = f"/{SETTINGS_FILE}"
        return "|".join(self._catalog_stamp(path) for path in self.paths if path.endswith(ending))

    @once
    def listing_key(self) -> str:
        """A cache key that changes when a path comes or goes, or an inner access catalog does."""
        return checksum([*self.paths, *self.git.nested(), self.inner_catalogs])

    def may_read_outside(self, path: str) -> bool:
        """Tell whether a path is absolute, and may be read even if it is outside the project.

        It must not be a symbolic link, a private file or a closed one.
        """
        if not os.path.isabs(path) or os.path.islink(path):
            return False
        return not is_private(os.path.realpath(path)) and not self.closes(path)

    def closes(self, path: str) -> bool:
        """Tell whether an access catalog closes a file, which may lie above the root."""
        file = os.path.join(self.root, path)
        for spelling in (os.path.normpath(file), os.path.realpath(file)):
            from_top = relative(spelling, self.top)
            if from_top and self.outer._closed.file_for(from_top):
                return True
        return False

    def from_root(self, path: str) -> str:
        """Make a path from the top of the repository, as `apps/api/a.py`, relative to the root."""
        return posixpath.relpath(f"/{path}", f"/{relative(str(self.root), self.top)}")

    def hidden_by(self, path: str) -> str:
        """Return the file that hides `path` from agents, such as `.cursorignore`, or else "".

        A symbolic link is hidden if its target is. The first call lists each folder on the way to
        the path.
        """
        if file := self._hidden.file_for(path):
            return file
        target = relative(self._real_path(path), self.root)
        if target and target != path:
            return self._hidden.file_for(target)
        return ""

    def _is_withheld(self, path: str, *, by_name: bool = False) -> bool:
        """Tell whether this is a view for an agent, and the file is hidden and not pinned."""
        if self._pinned is None or path in self._pinned or path.startswith(OUTCOMES):
            return False
        if by_name and path in self._pinned_in_part:
            return False
        return bool(self.hidden_by(path))

    @once
    def _hidden(self) -> Restrictions:
        from satchel.sources.access.hidden import ignore_files_in

        read = partial(ignore_files_in, root=self.root)
        return Restrictions(self.root, self.top, read, any_case=CASELESS)

    @once
    def top(self) -> Path:
        """The outermost folder whose rules and limits the project inherits; else the root."""
        return top_of(self.root)

    def refusal(self, path: str, *, ignored_too: bool = False) -> Cause | None:
        """Say why a file must stay out of packets; None if it may go in.

        A symbolic link is judged by its own name and by its target's. With `ignored_too`, a file
        that git ignores is allowed: pass it for a file that a person or a tracker named.
        """
        real = self._real_path(path)
        target = relative(real, self.root)
        if not target:
            return self._refusal_above(path, real, ignored_too=ignored_too)
        for name in dict.fromkeys([path, target]):
            if is_private(name) or _is_internal(name):
                return Cause.PRIVATE
            if self._closed.file_for(name):
                return Cause.CLOSED
        if path in self._misnamed:
            return Cause.MISNAMED
        if self._is_withheld(path, by_name=ignored_too):
            return Cause.HIDDEN
        if ignored_too and not self._is_listed_link(path, target):
            return None
        if not self.lists(target) and os.path.isfile(real):
            return Cause.IGNORED
        return None

    def _is_listed_link(self, path: str, target: str) -> bool:
        """Tell whether a path goes through a link that came with the repository.

        Whoever wrote the repository chose its target, so it must not open an ignored file.
        """
        return target != path and not self.known.isdisjoint([path, *folders_above(path)])

    def _refusal_above(self, path: str, real: str, *, ignored_too: bool) -> Cause | None:
        """Judge a path that leads out of the project, where only an inherited rule may be read."""
        from_top = relative(real, self.top)
        if not from_top or not path.startswith("../") or not self._inherits(path):
            return Cause.OUTSIDE
        if cause := self.outer.refusal(from_top, ignored_too=ignored_too):
            return cause
        return Cause.HIDDEN if self._is_withheld(path) else None

    def read(self, path: str, *, ignored_too: bool = False, limit: int = limits.FILE_BYTES) -> str:
        """Return a file's text, not yet redacted, or raise Unreadable with the cause."""
        if cause := self.refusal(path, ignored_too=ignored_too):
            raise Unreadable(path, cause)
        text = read_text(os.path.join(self.root, path), path, limit)
        if PACKET_OPENING.match(text):
            raise Unreadable(path, Cause.EARLIER_PACKET)
        return text

    def read_or_empty(self, path: str) -> str:
        """Return a file's text, or an empty string where `read` would raise."""
        try:
            return self.read(path)
        except Unreadable:
            return ""

    def _real_path(self, path: str) -> str:
        """Make a path absolute, and resolve its symbolic links.

        Each folder is resolved only once, since there may be 50,000 files.
        """
        file = os.path.join(self.root, path.replace("\0", ""))
        folder, name = os.path.split(file)
        if name in ("", ".", "..") or os.path.islink(file):
            return os.path.realpath(file)
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        return os.path.join(self._real_folders[folder], name)


def _is_internal(path: str) -> bool:
    """Tell whether a file is git's own, or lies in satchel's cache or journal."""
    lowered = path.lower()
    return lowered.startswith(OWN_FOLDERS) or ".git" in lowered.split("/")
