"""The files that differ from a revision, each with its text before and after."""

import os
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby

from msgspec import Struct

from satchel.records.errors import SatchelError, Unreadable
from satchel.sources.files import Tree
from satchel.sources.git import changes
from satchel.sources.git.changes import AT_ONCE, Difference
from satchel.sources.git.patch import FORM, Hunk, parse_patch
from satchel.sources.text_files import check_size, decode, is_notebook, saved_limit, split_lines

BYTES_AT_ONCE = 8_000_000


class NotText(StrEnum):
    """Why the two sides of a change are not texts to compare, in the words that users see."""

    SUBMODULE = "a submodule"
    NESTED = "a nested repository"
    LINK = "a symbolic link"
    FILTERED = "stored through a git filter"
    NOT_FETCHED = "git does not have its content here"


class FileEdit(Struct, frozen=True):
    """One file's change. Its texts are not yet redacted."""

    difference: Difference
    before: str = ""
    after: str = ""
    hunks: Sequence[Hunk] = ()  # Without context.
    unread: str = ""  # Why there are no texts: a `NotText`, or the cause of an `Unreadable`.


def changed_files(tree: Tree, revision: str, *, remedy: str) -> list[Difference]:
    """Compare the work tree, new files included, with a revision; or the ends of a range.

    A renamed file is a deletion and an addition. `remedy` is for a project without history.
    """
    git = tree.git
    absence = git.absence
    if not absence and git.prefix and tree.paths and not git.files():
        absence = f"the repository at {git.top} ignores it"
    if absence:
        raise SatchelError(
            f"{tree.root} has no git history to compare with: {absence}.", remedy=remedy
        )
    if all(git.commit(end or "HEAD") for end in re.split(r"\.{2,3}", revision)):
        return changes.with_new_files(git, revision)
    if revision == "HEAD":  # There is no commit yet.
        return [Difference(path, "A", git) for path in tree.paths if tree.is_file(path)]
    raise SatchelError(
        f"git does not know the revision {revision}.",
        remedy="Name a commit or a branch of this repository, as in `--diff main`.",
    )


def read_edits(tree: Tree, differences: Sequence[Difference], limit: int) -> Iterator[FileEdit]:
    """Read both sides of each change, a few files at a time. None of over `limit` bytes is read."""
    for git, same in groupby(differences, key=lambda each: each.repository):
        group = list(same)
        ids = [blob for each in group if not _why_not_text(each) for blob in each.blobs]
        sizes = changes.sizes(git, ids)
        batch: list[FileEdit] = []
        total = 0
        for each in group:
            edit = _with_work_tree_side(tree, each, sizes, limit)
            batch.append(edit)
            if not edit.unread:
                total += len(edit.after) + sum(sizes[blob] for blob in each.blobs)
            if total > BYTES_AT_ONCE or len(batch) == AT_ONCE:
                yield from _with_git_side(batch)
                batch, total = [], 0
        yield from _with_git_side(batch)


def _why_not_text(difference: Difference) -> str:
    if difference.is_submodule:
        return NotText.SUBMODULE
    if difference.path.endswith("/"):
        return NotText.NESTED
    if changes.LINK in difference.modes:
        return NotText.LINK
    return NotText.FILTERED if difference.is_filtered else ""


def _with_work_tree_side(
    tree: Tree, difference: Difference, sizes: dict[str, int], limit: int
) -> FileEdit:
    """Say why a change cannot be read, or else read the side that the work tree holds."""
    path = difference.path
    if cause := tree.refusal(path.rstrip("/")) or _why_not_text(difference):
        return FileEdit(difference, unread=cause)
    if any(blob not in sizes for blob in difference.blobs):
        return FileEdit(difference, unread=NotText.NOT_FETCHED)
    try:
        for blob in difference.blobs:
            check_size(sizes[blob], saved_limit(path, limit), path)
        if difference.state == "D" or ".." in difference.revision:
            return FileEdit(difference)
        return FileEdit(difference, after=tree.read(path, limit=limit))
    except Unreadable as error:
        return FileEdit(difference, unread=error.cause)


def _with_git_side(batch: Sequence[FileEdit]) -> Iterator[FileEdit]:
    """Add git's side and the hunks to some edits of one repository."""
    readable = [each.difference for each in batch if not each.unread]
    blobs, hunks = _from_git(readable) if readable else ({}, {})
    for edit in batch:
        difference = edit.difference
        if edit.unread:
            yield edit
            continue
        try:
            before, after = decode(blobs.get(difference.old, b""), difference.path), edit.after
            if ".." in difference.revision:
                after = decode(blobs.get(difference.new, b""), difference.path)
        except Unreadable as error:
            yield FileEdit(difference, unread=error.cause)
        else:
            found = hunks.get(difference.name)
            if is_notebook(difference.path):
                found = _hunks_between(before, after)
            yield FileEdit(difference, before, after, _verified_hunks(found, before, after))


def _hunks_between(before: str, after: str) -> list[Hunk]:
    """Compare two texts that git does not have, such as a notebook's cells."""
    from difflib import SequenceMatcher

    steps = SequenceMatcher(None, split_lines(before), split_lines(after)).get_opcodes()
    return [Hunk((a + 1, b), (c + 1, d)) for step, a, b, c, d in steps if step != "equal"]


def _from_git(differences: Sequence[Difference]) -> tuple[dict[str, bytes], dict[str, list[Hunk]]]:
    git = differences[0].repository
    edited = [each for each in differences if each.old and each.state != "D"]
    output = None
    if edited:
        names = [each.name for each in edited]
        revision = ("--end-of-options", edited[0].revision)
        output = git.begin("diff", "-U0", "--text", *FORM, *revision, "--", *names)
    blobs = changes.blobs(git, (blob for each in differences for blob in each.blobs))
    rows = os.fsdecode(output(b"") or b"").split("\n") if output else []
    return blobs, {file.path: file.hunks for file in parse_patch(rows)}


def _verified_hunks(hunks: list[Hunk] | None, before: str, after: str) -> list[Hunk]:
    """Return git's hunks if they turn one text into the other; else one that holds all changes.

    Git has none for a file that it was told to pass over, and it counts no CR as a line end.
    """
    old, new = split_lines(before), split_lines(after)
    if old == new:
        return []
    patched = list(old)
    for hunk in reversed(hunks or ()):
        patched[hunk.old[0] - 1 : hunk.old[1]] = new[hunk.new[0] - 1 : hunk.new[1]]
    if hunks and patched == new:
        return hunks
    head = _shared_lines(old, new)
    tail = _shared_lines(old[head:][::-1], new[head:][::-1])
    return [Hunk((head + 1, len(old) - tail), (head + 1, len(new) - tail))]


def _shared_lines(old: list[str], new: list[str]) -> int:
    """Count the lines that both start with."""
    for at, (one, other) in enumerate(zip(old, new, strict=False)):
        if one != other:
            return at
    return min(len(old), len(new))
