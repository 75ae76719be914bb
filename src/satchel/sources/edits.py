"""The files that differ from a revision, each with its text before and after.

`changed_files` lists them, and `read_edits` reads them. The work tree's side is read through
`Tree`, and git's side is read only if the same access policy allows the file.
"""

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

BYTES_AT_ONCE = 8_000_000  # A batch of files is closed once their texts take more than this.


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
    """List what differs between a revision and the work tree, or between the ends of a range.

    New files in the work tree are included, and a renamed file is a deletion and an addition.
    `remedy` is the advice in the error for a project that has no git history.
    """
    git = tree.git
    if absence := _why_no_history(tree):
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


def _why_no_history(tree: Tree) -> str:
    """Say why git knows nothing about a project's files; empty if it does."""
    git = tree.git
    if not git.absence and git.prefix and tree.paths and not git.files():
        return f"the repository at {git.top} ignores it"
    return git.absence


def read_edits(tree: Tree, differences: Sequence[Difference], limit: int) -> Iterator[FileEdit]:
    """Yield an edit for each difference, in order, with the text of both sides.

    A file that is refused, is not text or has more than `limit` bytes gives an edit whose `unread`
    says so. Files are read in batches, which bounds both memory and the number of git processes.
    """
    for git, in_repository in groupby(differences, key=lambda difference: difference.repository):
        group = list(in_repository)
        sizes = changes.sizes(git, _text_blobs(group))
        batch: list[FileEdit] = []
        batch_bytes = 0
        for difference in group:
            edit = _with_work_tree_side(tree, difference, sizes, limit)
            batch.append(edit)
            if not edit.unread:
                batch_bytes += len(edit.after) + sum(sizes[blob] for blob in difference.blobs)
            if batch_bytes > BYTES_AT_ONCE or len(batch) == AT_ONCE:
                yield from _with_git_sides(batch)
                batch, batch_bytes = [], 0
        yield from _with_git_sides(batch)


def _text_blobs(differences: Sequence[Difference]) -> Iterator[str]:
    """Yield the ids of both sides of each difference that may be between two texts."""
    for difference in differences:
        if not _why_not_text(difference):
            yield from difference.blobs


def _why_not_text(difference: Difference) -> str:
    if difference.is_submodule:
        return NotText.SUBMODULE
    if difference.path.endswith("/"):
        return NotText.NESTED
    if changes.LINK in difference.modes:
        return NotText.LINK
    if difference.is_filtered:
        return NotText.FILTERED
    return ""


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
        if difference.state == "D" or changes.is_range(difference.revision):
            return FileEdit(difference)
        return FileEdit(difference, after=tree.read(path, limit=limit))
    except Unreadable as error:
        return FileEdit(difference, unread=error.cause)


def _with_git_sides(batch: Sequence[FileEdit]) -> Iterator[FileEdit]:
    """Complete a batch of edits, all of one repository, with what git holds."""
    blobs, hunks = _from_git([edit.difference for edit in batch if not edit.unread])
    for edit in batch:
        if edit.unread:
            yield edit
        else:
            yield _with_git_side(edit, blobs, hunks.get(edit.difference.name, []))


def _with_git_side(edit: FileEdit, blobs: dict[str, bytes], hunks: list[Hunk]) -> FileEdit:
    """Add the old text and the hunks to an edit. In a range, the new text is git's too."""
    difference, after = edit.difference, edit.after
    try:
        before = decode(blobs.get(difference.old, b""), difference.path)
        if changes.is_range(difference.revision):
            after = decode(blobs.get(difference.new, b""), difference.path)
    except Unreadable as error:
        return FileEdit(difference, unread=error.cause)
    if is_notebook(difference.path):
        hunks = _hunks_between(before, after)
    return FileEdit(difference, before, after, _verified_hunks(hunks, before, after))


def _hunks_between(before: str, after: str) -> list[Hunk]:
    """Compare two texts that git does not have, such as a notebook's cells."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, split_lines(before), split_lines(after))
    hunks = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            hunks.append(Hunk(old=(old_start + 1, old_end), new=(new_start + 1, new_end)))
    return hunks


def _from_git(differences: Sequence[Difference]) -> tuple[dict[str, bytes], dict[str, list[Hunk]]]:
    """Return the differences' blobs by id, and their hunks by path in the repository."""
    if not differences:
        return {}, {}
    git = differences[0].repository
    edited = [change for change in differences if change.old and change.state != "D"]
    if not edited:
        return changes.blobs(git, _text_blobs(differences)), {}
    names = [change.name for change in edited]
    revision = ("--end-of-options", edited[0].revision)
    # Git works on the patch while the blobs are read.
    finish_patch = git.begin("diff", "-U0", "--text", *FORM, *revision, "--", *names)
    blobs = changes.blobs(git, _text_blobs(differences))
    rows = os.fsdecode(finish_patch(b"") or b"").split("\n")
    return blobs, {file.path: file.hunks for file in parse_patch(rows)}


def _verified_hunks(hunks: list[Hunk], before: str, after: str) -> list[Hunk]:
    """Return `hunks` if they turn one text into the other, or else one hunk for all the changes.

    Git's hunks do not always fit. There are none for a file that is marked `assume-unchanged`, and
    their line numbers are off in a file whose lines end in a lone CR.
    """
    old, new = split_lines(before), split_lines(after)
    if old == new:
        return []
    patched = list(old)
    for hunk in reversed(hunks):
        old_first, old_last = hunk.old
        new_first, new_last = hunk.new
        patched[old_first - 1 : old_last] = new[new_first - 1 : new_last]
    if patched == new:
        return hunks
    head = _shared_lines(old, new)
    tail = _shared_lines(old[head:][::-1], new[head:][::-1])
    return [Hunk(old=(head + 1, len(old) - tail), new=(head + 1, len(new) - tail))]


def _shared_lines(old: list[str], new: list[str]) -> int:
    """Count the lines that both start with."""
    for index, (old_line, new_line) in enumerate(zip(old, new, strict=False)):
        if old_line != new_line:
            return index
    return min(len(old), len(new))
