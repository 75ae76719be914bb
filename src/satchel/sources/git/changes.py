"""Works out which files have changed, correcting what git alone would report.

satchel never lets git run a content filter, which could be any command. Git's answer is then
corrected in three ways:

- Git does not look inside submodules, where it would run their filters. Each is asked separately.
- With filters off, git takes an LFS file that was only touched for an edited one. Such a file is
  checked against its pointer.
- Git skips files that are marked `assume-unchanged` or `skip-worktree`. Those are hashed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cache
from io import BytesIO

from msgspec import Struct
from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.sources.git.runner import GitRunner, Pending, split_names

SUBMODULE, LINK = "160000", "120000"  # The modes that git gives them.
AT_ONCE = 200  # Paths on one command line.
UNTRACKED = ("ls-files", "-zo", "--exclude-standard")
STAGE = ("ls-files", "-z", "--stage", "-v")
# A row of `STAGE` that is not an ordinary file's, whose tag is `H` and whose mode starts with 100.
UNUSUAL_ROW = lazy_pattern(rb"\0(?!H 100)([^\0]+)")


class Difference(Struct, frozen=True):
    """A file that differs between two states. Its contents are blobs of `repository`."""

    path: str
    state: str  # Git's letter: A for added, D for deleted, and M or another for the rest.
    repository: GitRunner
    old: str = ""
    new: str = ""  # Empty where the work tree holds it.
    modes: tuple[str, str] = ("", "")
    name: str = ""  # Its path in `repository`, which may be a submodule.
    revision: str = ""  # What was compared in `repository`.
    is_filtered: bool = False  # Git stores it in another form, so the two cannot be compared.

    @property
    def is_submodule(self) -> bool:
        """Tell whether `old` and `new` are a submodule's commits."""
        return SUBMODULE in self.modes

    @property
    def blobs(self) -> list[str]:
        return [blob for blob in (self.old, self.new) if blob]


class Unwatched(Struct, frozen=True):
    """The tracked paths whose edits git's own status leaves out."""

    submodules: dict[str, GitRunner]  # Those that are checked out.
    marked: dict[str, str]  # The staged blob of each file that git is told not to look at.


def is_range(revision: str) -> bool:
    """Tell whether a revision, such as `main..topic`, names both sides of a comparison."""
    return ".." in revision


def begin_dirty(
    git: GitRunner, listed: Callable[[], list[str] | None] | None = None
) -> Callable[[], list[str] | None]:
    """Start `git status`, and return the function that waits for the list of changed files.

    `listed` gives every file that is not ignored. It spares git the search for new files.
    """
    stage = git.begin(*STAGE)
    search = "--untracked-files=no" if listed else "--untracked-files=all"
    status = git.begin("status", "-z", "--porcelain", "--no-renames", search, ".")
    tracked = git.begin("ls-files", "-z") if listed else None

    @cache
    def dirty() -> list[str] | None:
        with ExitStack() as waits:  # Whichever fails, no process is left running.
            for process in (status, stage, tracked):
                if process:
                    waits.callback(process, b"")
            new = _not_tracked(listed(), tracked) if listed and tracked else set()
            unwatched = _unwatched(git, stage(b""))
        rows = split_names(status(b""))
        if rows is None:
            return None
        paths = _paths_in_status(git, rows) | new
        paths.update(_edited(git, unwatched.marked))
        for folder, submodule in unwatched.submodules.items():
            inner = begin_dirty(submodule)() or ()
            paths.update(f"{folder}/{path}" for path in inner)
        return sorted(paths)

    return dirty


def _not_tracked(listed: list[str] | None, tracked: Pending) -> set[str]:
    """Return the listed files that are not in the output of `git ls-files -z`."""
    paths, output = listed or [], tracked(b"") or b""
    # Git lists the new files first. Checking that is far quicker than making a set of every path.
    new_count = max(len(paths) - output.count(b"\0"), 0)
    if os.fsencode("\0".join([*paths[new_count:], ""])) == output:
        return set(paths[:new_count])
    return set(paths).difference(split_names(output) or ())


def _paths_in_status(git: GitRunner, rows: list[str]) -> set[str]:
    """Read the `XY path` rows of `git status`, leaving out LFS files that were only touched."""
    if any(row.startswith("A") for row in rows):
        git.commit()  # On a damaged branch, git lists every file as new. This raises.
    paths = set()
    modified = []
    for row in rows:
        path = row[3:].removeprefix(git.prefix)
        paths.add(path)
        if row.startswith(" M"):
            modified.append(path)
    for path in _filtered(git, modified):
        if _matches_pointer(git, path, f":./{path}"):
            paths.remove(path)
    return paths


def untracked(git: GitRunner) -> list[str]:
    """List the new files. A repository that is no submodule is one entry, which ends in `/`."""
    new = git.begin(*UNTRACKED)
    return _untracked(new, _unwatched(git, git.run(*STAGE)))


def _untracked(new: Pending, unwatched: Unwatched) -> list[str]:
    paths = split_names(new(b"")) or []
    for folder, submodule in unwatched.submodules.items():
        paths += [f"{folder}/{path}" for path in untracked(submodule)]
    return paths


def with_new_files(git: GitRunner, revision: str) -> list[Difference]:
    """List the `differences`, and unless `revision` is a range the untracked files too."""
    if is_range(revision):
        return differences(git, revision) or []
    new, stage = git.begin(*UNTRACKED), git.begin(*STAGE)
    try:
        by_path = {change.path: change for change in _differences(git, revision, stage) or ()}
    finally:
        new(b"")  # Never leave the process running.
    for path in _untracked(new, _unwatched(git, stage(b""))):
        if path in by_path:  # It was only taken out of git's index.
            by_path[path] = replace(by_path[path], state="M", modes=("", ""))
        else:
            by_path[path] = Difference(path, "A", git)
    return [by_path[path] for path in sorted(by_path)]


def differences(
    git: GitRunner, revision: str, paths: Sequence[str] = ()
) -> list[Difference] | None:
    """Compare the work tree with a revision, or the two ends of a range with each other.

    The revision `--cached` compares git's index with HEAD. `paths` narrows the answer to some files
    and folders. None means that there is no history.
    """
    changes = _differences(git, revision, git.begin(*STAGE))
    if changes is None or not paths:
        return changes
    folders = tuple(f"{path.rstrip('/')}/" for path in paths)
    return [change for change in changes if f"{change.path}/".startswith(folders)]


def _differences(git: GitRunner, revision: str, stage: Pending) -> list[Difference] | None:
    """Run `git diff` and correct its answer. `stage` is the `STAGE` command, already started."""
    is_cached = revision == "--cached"
    compared = (revision,) if is_cached else ("--end-of-options", revision)
    options = ("--raw", "--no-abbrev", "--no-renames", "--relative")
    try:
        rows = git.names("diff", *options, *compared, "--")
    finally:
        staged = stage(b"")
    if rows is None:
        return None
    by_path = {}
    for row, path in zip(rows[::2], rows[1::2], strict=True):
        by_path[path] = _parsed(git, row, path)
    if not is_cached:
        unwatched = _unwatched(git, staged)
        of_work_tree = not is_range(revision)
        if of_work_tree:
            _correct(git, by_path, unwatched.marked)
        for path, change in by_path.items():
            by_path[path] = replace(change, name=path, revision=revision)
        for folder, submodule in unwatched.submodules.items():
            for change in _in_submodule(submodule, by_path.get(folder), of_work_tree):
                path = f"{folder}/{change.path}"
                by_path[path] = replace(change, path=path)
    return [by_path[path] for path in sorted(by_path)]


def sizes(git: GitRunner, ids: Iterable[str]) -> dict[str, int]:
    """Return the size in bytes of each blob, by id. One that git lacks is left out."""
    asked = _joined(ids, "\n")
    if not asked:
        return {}
    output = git.run("cat-file", "--batch-check", stdin=asked) or b""
    by_id = {}
    for row in output.decode().splitlines():
        match row.split():
            case [id, _, size]:  # Otherwise it is `ID missing`.
                by_id[id] = int(size)
    return by_id


def blobs(git: GitRunner, names: Iterable[str]) -> dict[str, bytes]:
    """Read some blobs, by id or as `revision:path`. One that git lacks is left out."""
    asked = list(dict.fromkeys(names))
    if not asked:
        return {}
    output = BytesIO(git.run("cat-file", "--batch", stdin=_joined(asked, "\n")) or b"")
    contents = {}
    for name in asked:
        size = output.readline().rstrip().rpartition(b" ")[2]
        if size.isdigit():
            contents[name] = output.read(int(size) + 1)[:-1]  # A newline follows each blob.
    return contents


def _parsed(git: GitRunner, row: str, path: str) -> Difference:
    """Read a row of `git diff --raw`, in which an id of zeros stands for no blob."""
    old_mode, new_mode, old, new, state = row.removeprefix(":").split()
    old, new = (blob if blob.strip("0") else "" for blob in (old, new))
    return Difference(path, state, git, old, new, (old_mode, new_mode))


def _correct(git: GitRunner, by_path: dict[str, Difference], marked: dict[str, str]) -> None:
    """Correct, in place, git's comparison with the work tree.

    Edits to `marked` files are added. An LFS file that still matches its pointer is dropped, and
    any other file under a filter is flagged.
    """
    for path in _edited(git, marked):
        reported = by_path.get(path, Difference(path, "M", git, marked[path]))
        state = reported.state if os.path.lexists(git.root / path) else "D"
        by_path[path] = replace(reported, new="", state=state)
    for path in _filtered(git, list(by_path)):
        if by_path[path].old and _matches_pointer(git, path, by_path[path].old):
            del by_path[path]
        else:
            by_path[path] = replace(by_path[path], is_filtered=True)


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
    """Find the submodules and the marked files in the output of `STAGE`.

    A file's tag is `h` for `assume-unchanged`, `S` for `skip-worktree` and `s` for both. Nearly
    every row is an ordinary file, so one search of the bytes skips those.
    """
    unwatched = Unwatched({}, {})
    for row in UNUSUAL_ROW.findall(b"\0" + (stage or b"")):
        facts, _, path = os.fsdecode(row).partition("\t")
        tag, mode, blob, _ = facts.split()
        if mode == SUBMODULE:
            folder = git.root / path
            submodule = GitRunner(folder)
            if not folder.is_symlink() and submodule.top == folder:
                unwatched.submodules[path] = submodule
        elif tag in "hsS" and mode.startswith("100"):
            if tag != "h" and not os.path.lexists(os.path.join(git.root, path)):
                continue  # A sparse checkout leaves it out.
            unwatched.marked[path] = blob
    return unwatched


def _edited(git: GitRunner, staged: dict[str, str]) -> list[str]:
    """List the files whose content is not their staged blob's, or that are gone."""
    present = [path for path in staged if os.path.isfile(os.path.join(git.root, path))]
    edited = sorted(staged.keys() - set(present))
    for start in range(0, len(present), AT_ONCE):
        paths = present[start : start + AT_ONCE]
        hashes = (git.run("hash-object", "--", *paths) or b"").decode().split()
        edited += [
            path for path, digest in zip(paths, hashes, strict=True) if digest != staged[path]
        ]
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
            digest = file_digest(content, "sha256").hexdigest()
    except OSError:
        return False
    return f"\noid sha256:{digest}\n".encode() in pointer


def _joined(names: Iterable[str], end: str) -> bytes:
    return os.fsencode("".join(name + end for name in names))
