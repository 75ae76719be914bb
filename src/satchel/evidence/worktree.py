"""Hash the files of the work tree, so that evidence can be compared with them.

A digest is cached with its file's stamp, so a file is hashed again only after it has changed. Use
`work_tree(project)` to share those digests within one command.
"""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.evidence.ledger import Ledger, covered, differences
from satchel.records import limits
from satchel.records.evidence import EVERYTHING, INPUTS, TreeState
from satchel.sources.git import Git
from satchel.sources.paths import paths_below
from satchel.store.cache import UNSETTLED, stamps_in

if TYPE_CHECKING:
    from satchel.graph.project import Project

DIGEST_LENGTH = 16
CRLF = "r"  # Ends the digest of a file that has Windows line ends; the rest is as without them.
TRACKER_DATA = (".md", ".json", ".jsonl", ".yml", ".yaml", ".toml", ".db", ".txt", ".log")
MOST_UNLISTED = 500  # Files in the cache that are no part of the work tree, such as `.env`.
DigestCache = tuple[dict[str, str], dict[str, str]]  # The stamp of each file, and its digest then.


class WorkTree:
    """A snapshot of the files that evidence can cover: all but ignored and tracker files."""

    def __init__(self, project: Project) -> None:
        self._tree = project.tree
        self._project = project
        self._known: dict[str, str] = {}  # The digests taken so far; empty for a missing file.
        self._since_commit: dict[tuple[str, str], list[str]] = {}
        # For outcomes, which mostly cover the same folders: each one's digest, and its files'.
        self.portable_folders: dict[str, tuple[str, dict[str, str]]] = {}
        self._changed: dict[tuple[object, ...], tuple[str, ...]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Every file that evidence can cover. A nested repository counts as one file."""
        repositories = [folder.rstrip("/") for folder in self._tree.git.nested()]
        return self.without_trackers([*self._tree.paths, *repositories, *self.outside])

    @cached_property
    def outside(self) -> list[str]:
        """The code and data in the rest of the repository, for a project in one of its folders.

        The project may use any of them. Their paths start with `../`.
        """
        git = self._tree.git
        if self._tree.top == self._tree.root:
            return []
        outside = git.files_outside()
        if not outside:
            return []
        from satchel.evidence.inputs import is_input
        from satchel.index.kinds import is_parsed
        from satchel.sources.tracker_registry import is_card

        used = (
            path for path in outside if (is_parsed(path) or is_input(path)) and not is_card(path)
        )
        return [posixpath.relpath(f"/{path}", f"/{git.prefix}") for path in used]

    def without_trackers(self, paths: Iterable[str]) -> list[str]:
        """Leave out the files whose changes are bookkeeping, such as closing a card."""
        cards, folders = self._tracker_files
        return [
            path
            for path in paths
            if not (path in cards or ".satchel/" in path or "__pycache__/" in path)
            and not (folders and path.startswith(folders) and path.endswith(TRACKER_DATA))
        ]

    @cached_property
    def all_digests(self) -> Mapping[str, str]:
        """The digest of each of `paths` that exists."""
        self._tree.git.begin_listing()
        self._reuse_cached()  # It needs no list of the files, so it runs while git makes that.
        digests = self.digests(self.paths)
        self._trim_cache(digests)
        return digests

    @cached_property
    def digest(self) -> str:
        """One digest of every file, as `TreeState.tree` keeps it."""
        return combined_digest(self.all_digests)

    def changed_since(self, state: TreeState, covers: Sequence[str] = ()) -> tuple[str, ...]:
        """Return the covered files that differ from a stored state of the work tree.

        `covers` takes the place of the state's own coverage, if it is given.
        """
        key = (state.covers, state.base, *covers, *sorted(state.changes.items()))
        if key not in self._changed:
            ledger = Ledger(self._project.journal)
            covered_then = ledger.covers(state)
            if not covers and self._is_known_to_match(state, covered_then):
                return ()
            covers, then = covers or covered_then, ledger.digests(state)
            self._changed[key] = differences(covers, then, self._digests_to_compare(covers, then))
        return self._changed[key]

    def _is_known_to_match(self, state: TreeState, covers: Sequence[str]) -> bool:
        """Tell whether `digest`, if it has been taken, shows that no covered file has changed.

        It says nothing about a covered file that is no part of the work tree, such as `.env`.
        """
        digest_if_computed = vars(self).get("digest")  # Reading `self.digest` would hash files.
        if digest_if_computed != state.tree:
            return False
        return all(path in self.all_digests for path in _files_among(covers))

    def _digests_to_compare(
        self, covers: Sequence[str], earlier: Iterable[str]
    ) -> Mapping[str, str]:
        """Return the digests of at least the covered files.

        `earlier` lists the files that existed before, since some may be ignored by now.
        """
        files = _files_among(covers)
        if INPUTS in covers or EVERYTHING in covers:
            # Taking every digest is quicker than asking of every file whether it is an input.
            now = self.all_digests
            others = self.digests(path for path in (*earlier, *files) if path not in now)
            return {**now, **others} if others else now
        has_folders = len(files) < len(covers)
        listed = self.paths if has_folders else []
        return self.digests({*files, *covered(covers, [*listed, *earlier])})

    def files_in(self, folder: str) -> list[str]:
        """List the files that one covered folder takes in."""
        if folder in (EVERYTHING, INPUTS):
            return covered([folder], self.paths)
        return paths_below(self._sorted_paths, folder)

    def changed_in_git(self, commit: str, folder: str) -> list[str]:
        """List the files in a covered folder that git says have changed since a commit."""
        if (commit, folder) not in self._since_commit:
            git = self._tree.git
            # The commit is gone after a squashed merge, and from a shallow clone.
            since = git.changed(git.commit(commit or "HEAD") or "HEAD") or []
            changed = self.without_trackers({*since, *self._dirty})
            self._since_commit[commit, folder] = covered([folder], changed)
        return self._since_commit[commit, folder]

    @cached_property
    def _dirty(self) -> list[str]:
        return self._tree.git.dirty() or []

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.paths)

    def has_any(self, covers: Sequence[str]) -> bool:
        """Tell whether one of the covered files exists."""
        paths = [*_files_among(covers), *covered(covers, self.paths)]
        return any(os.path.exists(self._tree.root / path) for path in paths)

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        """Return a digest for each of the paths that exists."""
        paths, known = list(paths), self._known
        if new := [path for path in paths if path not in known]:
            self._update(new)
        return {path: digest for path in paths if (digest := known[path])}

    def _reuse_cached(self) -> None:
        """Take the cached digest of every file whose stamp has not changed."""
        cached_stamps, cached_digests = self._cached
        taken = self._project.stamps_taken()
        to_take = cached_stamps
        if taken:
            to_take = {path: was for path, was in cached_stamps.items() if path not in taken}
        stamps = stamps_in(self._tree.root, to_take)
        stamps.update(taken)
        unchanged = dict(cached_digests)
        for path, was in cached_stamps.items():
            if was == UNSETTLED or was != stamps[path]:
                del unchanged[path]
        unchanged.update(self._known)  # A digest that this snapshot has given stays as it was.
        self._known.update(unchanged)

    def _trim_cache(self, listed: Mapping[str, str]) -> None:
        """Drop the files that are deleted or ignored by now, once stamping them takes time."""
        stamps, digests = self._cached
        if len(stamps) > len(listed) + MOST_UNLISTED:
            kept = [path for path in stamps if path in listed]
            kept_stamps = {path: stamps[path] for path in kept}
            self._cached = kept_stamps, {path: digests[path] for path in kept}
            self._tree.cache.save("digests", self._cached)

    def _update(self, paths: Sequence[str]) -> None:
        """Find the digests of some files, and hash only those whose stamps have changed."""
        root = self._tree.root
        cached_stamps, cached_digests = self._cached
        taken = self._project.stamps_taken()
        to_take = {path: cached_stamps.get(path, UNSETTLED) for path in paths if path not in taken}
        stamps = stamps_in(root, to_take)
        new_stamps, new_digests = {}, {}
        for path in paths:
            stamp = stamps[path] if path in stamps else taken[path]
            if stamp and stamp == cached_stamps.get(path):
                self._known[path] = cached_digests[path]
                continue
            self._known[path] = _digest(root / path)
            if os.path.isfile(root / path):
                new_stamps[path] = stamp
                new_digests[path] = self._known[path]
        if new_stamps:
            self._cached = cached_stamps | new_stamps, cached_digests | new_digests
            self._tree.cache.save("digests", self._cached)

    @cached_property
    def _cached(self) -> DigestCache:
        return self._tree.cache.load("digests", tuple[dict[str, str], dict[str, str]]) or ({}, {})

    @cached_property
    def _tracker_files(self) -> tuple[set[str], tuple[str, ...]]:
        """The files that hold tasks, and the folders of the trackers that they belong to."""
        from satchel.sources.trackers import folders_of

        tasks = self._project.board.tasks
        used = {task.tracker for task in tasks}
        folders = tuple(folder for name in used for folder in folders_of(self._tree, name))
        return {task.path for task in tasks}, folders


@lru_cache(maxsize=2)
def work_tree(project: Project) -> WorkTree:
    """Return a project snapshot's one WorkTree, so that no file is hashed twice."""
    return WorkTree(project)


def combined_digest(digests: Mapping[str, str]) -> str:
    """Return one digest for many files."""
    from hashlib import sha256

    listing = "".join([f"{path}\0{digests[path]}\0" for path in sorted(digests)])
    return sha256(os.fsencode(listing)).hexdigest()[:DIGEST_LENGTH]


def _files_among(covers: Sequence[str]) -> list[str]:
    return [name for name in covers if not name.endswith("/")]


def _digest(file: Path) -> str:
    """Hash a file, a link or a nested repository; empty if there is none."""
    from hashlib import file_digest, sha256  # A hook that only needs the verdict hashes nothing.

    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode) and not file.is_symlink() and (file / ".git").exists():
            return _repository_digest(file)
        if not stat.S_ISREG(status.st_mode):
            return combined_digest({"": os.readlink(file)}) if file.is_symlink() else ""
        if status.st_size > limits.FILE_BYTES:
            with file.open("rb") as content:
                return file_digest(content, sha256).hexdigest()[:DIGEST_LENGTH]
        data = file.read_bytes()
    except PermissionError:
        return "unreadable"
    except (OSError, ValueError):
        return ""
    is_binary = b"\0" in data
    plain = data if is_binary else data.replace(b"\r\n", b"\n")
    digest = sha256(plain).hexdigest()[:DIGEST_LENGTH]
    return digest if len(plain) == len(data) else digest + CRLF


def _repository_digest(folder: Path) -> str:
    """Hash a nested repository by its commit and its uncommitted files."""
    git = Git(folder)
    dirty = {path: _digest(folder / path) for path in git.dirty() or ()}
    return combined_digest({"": git.commit() or "", **dirty})
