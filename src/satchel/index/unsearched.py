"""Work out which files the index leaves out although they could hold the project's code.

These are the gaps that a search or an impact answer reports. Each gets a cause, such as "too
large", and files with the same cause are named by their folder where possible. Files that cannot
hold code, such as images, are not gaps.
"""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from satchel.index import kinds
from satchel.index.manifest import FileState, IndexManifest
from satchel.records.errors import Cause, Unreadable
from satchel.records.unsearched import Skip, Unsearched
from satchel.sources.files import Tree
from satchel.sources.paths import folders_above
from satchel.sources.text_files import opened, saved_limit
from satchel.sources.tracker_registry import is_card
from satchel.store.cache import MISSING

MOST_CHECKED = 50  # Paths of a group that are tested for being a submodule or a linked folder.
SNIFFED = 8000  # Bytes. As for git, a file with a NUL among them is binary.
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")  # UTF-16 is text, although it is full of NULs.
BY_REFUSAL = {
    Cause.CLOSED: Skip.CLOSED,
    Cause.PRIVATE: Skip.PRIVATE,
    Cause.MISNAMED: Skip.MISNAMED,
    Cause.OUTSIDE: Skip.LINKED_OUT,
}
# Any other error in reading makes a file `UNREADABLE`. None means that it is not a gap.
BY_READ_ERROR: dict[str, Skip | None] = {
    Cause.LFS_POINTER: Skip.LFS_POINTER,
    Cause.NOT_UTF8: Skip.NOT_UTF8,
    Cause.EARLIER_PACKET: None,
    Cause.NOT_REGULAR: None,
}
# These are named only for source code: an `.env` file or minified JSON is no gap in a search.
FOR_SOURCE_ONLY = (Skip.PRIVATE, Skip.GENERATED)
# These usually take in whole folders. For the rest, the file's own name is what one needs.
BY_FOLDER = (Skip.SPARSE, Skip.CLOSED, Skip.GENERATED, Skip.LFS_POINTER)


def with_gaps(tree: Tree, updated: IndexManifest, before: IndexManifest) -> IndexManifest:
    """Return the `updated` manifest with its `causes`, `unsearched` and `links` filled in."""
    causes = _causes(tree, updated.entries, before)
    links = [
        path for path, cause in causes.items() if not cause and (tree.root / path).is_symlink()
    ]
    unsearched = _unsearched(tree, updated.entries, causes)
    return replace(updated, causes=causes, unsearched=unsearched, links=tuple(links))


def _causes(
    tree: Tree, entries: Mapping[str, FileState], before: IndexManifest
) -> dict[str, Skip | None]:
    """Map each entry that is not indexed to the cause, or to None if it is not a gap.

    A file that has not changed since the manifest `before` keeps its cause, and is not read again.
    """
    causes: dict[str, Skip | None] = {}
    missing = []
    for path, entry in entries.items():
        if entry.indexed:
            continue
        if entry.stamp == MISSING and not tree.refusal(path):
            missing.append(path)
        elif entry.stamp and entry == before.entries.get(path) and path in before.causes:
            causes[path] = before.causes[path]
        else:
            causes[path] = _cause(tree, path, entry)
    return causes | dict.fromkeys(_not_checked_out(tree, missing), Skip.SPARSE)


def _not_checked_out(tree: Tree, missing: list[str]) -> list[str]:
    """Return the missing files that a sparse checkout leaves out. The others are just deleted."""
    if not missing:
        return []
    sparse = set(tree.git.not_checked_out())
    return [path for path in missing if path in sparse]


def _unsearched(
    tree: Tree, entries: Mapping[str, FileState], causes: Mapping[str, Skip | None]
) -> tuple[Unsearched, ...]:
    """List the gaps: those in `causes`, and the files that were left out for their paths alone."""
    skipped = {path: cause for path, cause in causes.items() if cause}
    for path in tree.paths:
        if path not in entries and (cause := _cause_by_path(path)):
            skipped[path] = cause
    gaps = [Unsearched(folder, Skip.NESTED, 0) for folder in tree.git.nested()]
    searched = [path for path, entry in entries.items() if entry.indexed]
    for (place, cause), paths in _grouped(skipped, searched).items():
        gaps.append(_gap(tree, place, cause, paths))
    order = list(Skip)
    return tuple(sorted(gaps, key=lambda gap: (order.index(gap.cause), gap.path)))


def _gap(tree: Tree, place: str, cause: Skip, paths: list[str]) -> Unsearched:
    """Describe one group of skipped files, with their number and suffixes if those are known."""
    if any(os.path.isdir(tree.root / path) for path in paths[:MOST_CHECKED]):
        # Git lists a submodule or a linked folder as one path, so its files are not known.
        return Unsearched(f"{place.rstrip('/')}/", cause, 0)
    suffixes = tuple(sorted(set(map(kinds.suffix_of, paths))))
    return Unsearched(place, cause, len(paths), suffixes)


def _cause_by_path(path: str) -> Skip | None:
    """Say why a file was excluded by its path, or return None if it is not a gap."""
    if kinds.is_data(path) or is_card(path):
        return None
    folder = kinds.vendored_folder(path)
    if (folder and folder.rpartition("/")[2] not in kinds.BUILT) or kinds.RELEASE.search(path):
        return Skip.VENDORED
    return Skip.GENERATED if kinds.is_source(path) else None


def _cause(tree: Tree, path: str, entry: FileState) -> Skip | None:
    """Say why a file that was selected is not indexed, or return None if it is not a gap."""
    file = tree.root / path
    if refusal := tree.refusal(path):
        cause = BY_REFUSAL.get(refusal)
    elif file.is_symlink():
        cause = None  # What it points at is indexed under its own name.
    elif os.path.isdir(file):
        cause = Skip.SUBMODULE
    elif entry.digest:  # Its text was read, so it was left out for what that text is.
        cause = Skip.GENERATED
    else:
        cause = _why_unreadable(tree, path)
    return None if cause in FOR_SOURCE_ONLY and not kinds.is_source(path) else cause


def _why_unreadable(tree: Tree, path: str) -> Skip | None:
    """Find out why reading a file gave no text. A binary file of an unknown kind is not a gap."""
    file = tree.root / path
    is_text = kinds.is_text(path)
    try:
        size = os.path.getsize(file)
        with opened(file, path, size) as content:
            head = content.read(SNIFFED)
        if b"\0" in head and not is_text and not head.startswith(UTF16_MARKS):
            return None
        if size > saved_limit(path, kinds.LARGEST):
            return Skip.TOO_LARGE
        tree.read(path)
    except OSError:
        return Skip.UNREADABLE
    except Unreadable as error:
        if error.cause == Cause.LFS_POINTER and not is_text:
            return None
        return BY_READ_ERROR.get(error.cause, Skip.UNREADABLE)
    return Skip.UNREADABLE  # It changed since it was first read.


def _grouped(skipped: Mapping[str, Skip], searched: list[str]) -> dict[tuple[str, Skip], list[str]]:
    """Group the skipped files by the place that a report names, and by their cause.

    The place is the outermost of a file's `_candidate_folders` in which nothing was searched. If
    there is none, it is the file itself.
    """
    parents = {path[: path.rfind("/") + 1] for path in searched}
    partly_searched = {folder for parent in parents for folder in folders_above(parent)}
    uniform = _uniform_folders(skipped)
    groups: dict[tuple[str, Skip], list[str]] = {}
    for path, cause in sorted(skipped.items()):
        place = path
        for folder in _candidate_folders(path, cause, uniform):
            if folder not in partly_searched:
                place = f"{folder}/"
                break
        groups.setdefault((place, cause), []).append(path)
    return groups


def _uniform_folders(skipped: Mapping[str, Skip]) -> set[str]:
    """Return the folders with several skipped files, all of which have the same cause."""
    by_folder: dict[str, list[Skip]] = {}
    for path, cause in skipped.items():
        for folder in folders_above(path):
            by_folder.setdefault(folder, []).append(cause)
    return {
        folder for folder, causes in by_folder.items() if len(causes) > 1 and len(set(causes)) == 1
    }


def _candidate_folders(path: str, cause: Skip, uniform: set[str]) -> list[str]:
    """List the folders that could be named in place of a skipped file, outermost first."""
    vendored = kinds.vendored_folder(path)
    if vendored and cause in (Skip.VENDORED, Skip.GENERATED):
        # The folder above the vendored one is the project's.
        return [folder for folder in folders_above(path) if len(folder) >= len(vendored)]
    if cause in BY_FOLDER:
        return [folder for folder in folders_above(path) if folder in uniform]
    return []
