"""Which files have changed: what git reports, and the edits that it would pass over or invent.

Git is not let into submodules, where it would run their filters, so each is asked by itself. It
skips files that are marked `assume-unchanged` or `skip-worktree`, so those are hashed. And with
filters off it takes a touched LFS file for an edited one, so that is checked against its pointer.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from io import BytesIO
from typing import NamedTuple

from satchel.records.patterns import lazy_pattern
from satchel.sources.git.runner import GitRunner, split_names

SUBMODULE, LINK = "160000", "120000"  # The modes that git gives them.
AT_ONCE = 200  # Paths on one command line.
UNTRACKED = ("ls-files", "-zo", "--exclude-standard")
STAGE = ("ls-files", "-z", "--stage", "-v")
UNUSUAL_ROW = lazy_pattern(rb"\0(?!H 100)([^\0]+)")  # Of `STAGE`: any but a plain, watched file's.


class Difference(NamedTuple):
    """A file that differs between two states. Its contents are blobs of `repository`."""

    path: str
    state: str  # Git's letter: A for added, D for deleted, and M or another for the rest.
    repository: GitRunner
    old: str = ""
    new: str = ""  # Empty where the work tree holds it.
    modes: tuple[str, str] = ("", "")
    name: str = ""  # Its path in `repository`,
    revision: str = ""  # and what was compared there.
    is_filtered: bool = False  # Git stores it in another form, so the two cannot be compared.

    @property
    def is_submodule(self) -> bool:
        """Tell whether `old` and `new` are a submodule's commits."""
        return SUBMODULE in self.modes

    @property
    def blobs(self) -> list[str]:
        return [blob for blob in (self.old, self.new) if blob]


class Unwatched(NamedTuple):
    """The tracked paths whose edits git's own status leaves out."""

    submodules: dict[str, GitRunner]  # Those that are checked out.
    marked: dict[str, str]  # The staged blob of each file that git is told not to look at.


def begin_dirty(
    git: GitRunner, listed: Callable[[], list[str] | None] | None = None
) -> Callable[[], list[str] | None]:
    """Start `git status`, and return the function that waits for the list of changed files.

    `listed` gives every file that is not ignored. It spares git the search for new files.
    """
    stage = git.begin(*STAGE)
    search = "--untracked-files=no" if listed else "--untracked-files=all"
    status = git.begin("status", "-z", "--porcelain", "--no-renames", search, ".")

    @cache
    def dirty() -> list[str] | None:
        try:
            unwatched = _unwatched(git, stage(b""))
        finally:
            rows = split_names(status(b""))
        if rows is None:
            return None
        if any(row.startswith("A") for row in rows):
            git.commit()  # On a damaged branch, git lists every file as new. This raises.
        found = {row[3:].removeprefix(git.prefix) for row in rows}
        if listed:
            found |= set(listed() or ()).difference(git.names("ls-files") or ())
        edited = [row[3:].removeprefix(git.prefix) for row in rows if row.startswith(" M")]
        for path in _filtered(git, edited):
            if _matches_pointer(git, path, f":./{path}"):
                found.remove(path)
        found.update(_edited(git, unwatched.marked))
        for folder, submodule in unwatched.submodules.items():
            found.update(f"{folder}/{path}" for path in begin_dirty(submodule)() or ())
        return sorted(found)

    return dirty


def untracked(git: GitRunner) -> list[str]:
    """List the new files. A repository that is no submodule is one entry, which ends in `/`."""
    new = git.begin(*UNTRACKED)
    return _untracked(new, _unwatched(git, git.run(*STAGE)))


def _untracked(new: Callable[[bytes], bytes | None], unwatched: Unwatched) -> list[str]:
    found = split_names(new(b"")) or []
    for folder, submodule in unwatched.submodules.items():
        found += [f"{folder}/{path}" for path in untracked(submodule)]
    return found


def with_new_files(git: GitRunner, revision: str) -> list[Difference]:
    """List the `differences`, and unless `revision` is a range the untracked files too."""
    if ".." in revision:
        return differences(git, revision) or []
    new, stage = git.begin(*UNTRACKED), git.begin(*STAGE)
    try:
        found = {each.path: each for each in _differences(git, revision, stage) or ()}
    finally:
        new(b"")
    for path in _untracked(new, _unwatched(git, stage(b""))):
        if path in found:  # It was only taken out of git's index.
            found[path] = found[path]._replace(state="M", modes=("", ""))
        else:
            found[path] = Difference(path, "A", git)
    return [found[path] for path in sorted(found)]


def differences(
    git: GitRunner, revision: str, paths: Sequence[str] = ()
) -> list[Difference] | None:
    """Compare the work tree with a revision, the ends of a range, or with `--cached` the stage.

    `paths` narrows the answer to some files and folders. None means that there is no history.
    """
    found = _differences(git, revision, git.begin(*STAGE))
    if found is None or not paths:
        return found
    folders = tuple(f"{path.rstrip('/')}/" for path in paths)
    return [each for each in found if f"{each.path}/".startswith(folders)]


def _differences(
    git: GitRunner, revision: str, stage: Callable[[bytes], bytes | None]
) -> list[Difference] | None:
    of_work_tree = revision != "--cached" and ".." not in revision
    compared = (revision,) if revision == "--cached" else ("--end-of-options", revision)
    options = ("--raw", "--no-abbrev", "--no-renames", "--relative")
    try:
        rows = git.names("diff", *options, *compared, "--")
    finally:
        staged = stage(b"")
    if rows is None:
        return None
    found = {path: _parsed(git, row, path) for row, path in zip(rows[::2], rows[1::2], strict=True)}
    if revision != "--cached":
        unwatched = _unwatched(git, staged)
        if of_work_tree:
            _correct(git, found, unwatched.marked)
        found = {path: each._replace(name=path, revision=revision) for path, each in found.items()}
        for folder, submodule in unwatched.submodules.items():
            inner = _in_submodule(submodule, found.get(folder), of_work_tree)
            found |= {f"{folder}/{each.path}": each for each in inner}
    return [found[path]._replace(path=path) for path in sorted(found)]


def sizes(git: GitRunner, ids: Iterable[str]) -> dict[str, int]:
    """Return the size in bytes of some blobs. One that git lacks is left out."""
    asked = _joined(ids, "\n")
    output = git.run("cat-file", "--batch-check", stdin=asked) if asked else None
    rows = [row.split() for row in (output or b"").decode().splitlines()]
    return {row[0]: int(row[2]) for row in rows if len(row) == 3}


def blobs(git: GitRunner, names: Iterable[str]) -> dict[str, bytes]:
    """Read some blobs, by id or as `revision:path`. One that git lacks is left out."""
    asked = list(dict.fromkeys(names))
    if not asked:
        return {}
    output = BytesIO(git.run("cat-file", "--batch", stdin=_joined(asked, "\n")) or b"")
    found = {}
    for name in asked:
        size = output.readline().rstrip().rpartition(b" ")[2]
        if size.isdigit():
            found[name] = output.read(int(size) + 1)[:-1]
    return found


def _parsed(git: GitRunner, row: str, path: str) -> Difference:
    """Read a row of `git diff --raw`, in which an id of zeros stands for no blob."""
    old_mode, new_mode, old, new, state = row.removeprefix(":").split()
    old, new = (blob if blob.strip("0") else "" for blob in (old, new))
    return Difference(path, state, git, old, new, (old_mode, new_mode))


def _correct(git: GitRunner, found: dict[str, Difference], marked: dict[str, str]) -> None:
    """Add the edits that git was told to pass over, and sort out the files under a filter."""
    for path in _edited(git, marked):
        reported = found.get(path, Difference(path, "M", git, marked[path]))
        state = reported.state if os.path.lexists(git.root / path) else "D"
        found[path] = reported._replace(new="", state=state)
    for path in _filtered(git, list(found)):
        if found[path].old and _matches_pointer(git, path, found[path].old):
            del found[path]
        else:
            found[path] = found[path]._replace(is_filtered=True)


def _in_submodule(
    submodule: GitRunner, moved: Difference | None, of_work_tree: bool
) -> list[Difference]:
    """List what differs inside a submodule. `moved` is set where its commit differs."""
    revision = "HEAD"
    if moved and moved.old and submodule.commit(moved.old):
        revision = moved.old
    if of_work_tree:
        return differences(submodule, revision) or []
    if moved and revision == moved.old and submodule.commit(moved.new):
        return differences(submodule, f"{moved.old}..{moved.new}") or []
    return []


def _unwatched(git: GitRunner, stage: bytes | None) -> Unwatched:
    """Read the output of `STAGE`, where nearly every row is an ordinary file."""
    found = Unwatched({}, {})
    for row in UNUSUAL_ROW.findall(b"\0" + (stage or b"")):
        facts, _, path = os.fsdecode(row).partition("\t")
        mark, mode, blob, _ = facts.split()
        if mode == SUBMODULE:
            folder = git.root / path
            submodule = GitRunner(folder)
            if not folder.is_symlink() and submodule.top == folder:
                found.submodules[path] = submodule
        elif mark in "hsS" and mode.startswith("100"):
            if mark != "h" and not os.path.lexists(os.path.join(git.root, path)):
                continue  # A sparse checkout leaves it out.
            found.marked[path] = blob
    return found


def _edited(git: GitRunner, staged: dict[str, str]) -> list[str]:
    """List the files whose content is not their staged blob's, or that are gone."""
    present = [path for path in staged if os.path.isfile(os.path.join(git.root, path))]
    edited = sorted(staged.keys() - set(present))
    for at in range(0, len(present), AT_ONCE):
        paths = present[at : at + AT_ONCE]
        hashes = (git.run("hash-object", "--", *paths) or b"").decode().split()
        edited += [path for path, now in zip(paths, hashes, strict=True) if now != staged[path]]
    return edited


def _filtered(git: GitRunner, paths: Sequence[str]) -> list[str]:
    """List the files that git would pass through a filter, were filters on."""
    if not (paths and git.filters):
        return []
    asked = _joined(paths, "\0")
    rows = split_names(git.run("check-attr", "-z", "--stdin", "filter", stdin=asked)) or []
    named = zip(rows[::3], rows[2::3], strict=True)
    return [path for path, name in named if f"filter.{name}" in git.filters]


def _matches_pointer(git: GitRunner, path: str, blob: str) -> bool:
    """Tell whether a blob is a Git LFS pointer to just what a file now holds."""
    from hashlib import file_digest

    file = git.root / path
    pointer = blobs(git, [blob]).get(blob, b"")[:1000]
    try:
        if not file.is_file() or b"\nsize %d\n" % file.stat().st_size not in pointer:
            return False
        with file.open("rb") as content:
            return (
                f"\noid sha256:{file_digest(content, 'sha256').hexdigest()}\n".encode() in pointer
            )
    except OSError:
        return False


def _joined(names: Iterable[str], end: str) -> bytes:
    return os.fsencode("".join(name + end for name in names))
