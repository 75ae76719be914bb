"""Writes the diff that a packet quotes: how the work tree differs from a revision.

Git's own patch cannot be redacted safely, because a line from the middle of a private key looks
like any other. So git only says which lines changed. Both versions of each file are redacted whole,
and the patch is put together from those.
"""

from collections.abc import Iterator, Sequence

from satchel.records import limits
from satchel.records.errors import Cause, SatchelError
from satchel.records.text import one_line
from satchel.sources.edits import FileEdit, NotText, changed_files, read_edits
from satchel.sources.files import Tree
from satchel.sources.git.changes import Difference
from satchel.sources.git.patch import FILE_HEADER, Hunk, hunk_header
from satchel.sources.secrets import redact
from satchel.sources.text_files import split_lines

CONTEXT = 3  # Lines on each side of a change.
MOST_LINES = 20_000  # Changed lines that are shown of one file.
# The diff has no entry for these. Any other file that cannot be shown has one, with the cause.
WITHHELD = (Cause.OUTSIDE, Cause.PRIVATE, Cause.CLOSED, Cause.IGNORED, Cause.MISNAMED)
TOO_LONG = "too many lines to show"
HEADING_REACH = 1000  # Lines above a hunk in which its definition is looked for.
STATES = {"A": "new file\n", "D": "deleted file\n"}


def diff_text(tree: Tree, revision: str) -> tuple[str, list[str]]:
    """Return the redacted diff, and a list of the files whose changes it does not show.

    Each entry of the list reads `path (cause)`. Once the diff has grown past the size limit of a
    file, the remaining files are only named.
    """
    if ".." in revision:
        raise SatchelError(
            f"{revision} is a range, and a packet compares the work tree with one revision.",
            remedy="Name a commit or a branch, as in `--diff main`.",
        )
    differences = changed_files(tree, revision, remedy="Leave out --diff.")
    parts, not_shown, size = [], [], 0
    for edit in read_edits(tree, differences, limits.FILE_BYTES):
        cause = edit.unread
        if cause == Cause.EARLIER_PACKET:
            continue
        if not cause and (size > limits.FILE_BYTES or _changed_lines(edit) > MOST_LINES):
            cause = TOO_LONG
        if cause and cause != NotText.SUBMODULE:
            not_shown.append(f"{one_line(edit.difference.path)} ({cause})")
        if cause in WITHHELD:
            continue
        entry = _entry(edit, cause)
        parts.append(entry)
        size += len(entry)
    return "".join(parts), not_shown


def _changed_lines(edit: FileEdit) -> int:
    """Count the lines that an edit removes and adds."""
    count = 0
    for hunk in edit.hunks:
        for first, last in (hunk.old, hunk.new):
            count += last - first + 1
    return count


def _entry(edit: FileEdit, cause: str) -> str:
    """Write one file's part of the diff. If there is a `cause`, it replaces the changed lines."""
    header = _header(edit.difference)
    if cause:
        return f"{header}({cause})\n"
    return header + "".join(_body(edit))


def _header(difference: Difference) -> str:
    path = one_line(difference.path)
    header = f"{FILE_HEADER}a/{path} b/{path}\n{STATES.get(difference.state, '')}"
    old_mode, new_mode = difference.modes
    if difference.state not in STATES and old_mode != new_mode:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if difference.is_submodule:
        header += f"commit {difference.old[:12] or 'none'}..{difference.new[:12]}\n"
    return header


def _body(edit: FileEdit) -> Iterator[str]:
    """Yield the lines that follow the header of a file that could be read."""
    if edit.hunks:
        sides = _RedactedSides(edit)
        for group in _group_nearby(edit.hunks):
            yield from sides.hunk_lines(group)
        return
    old_mode, new_mode = edit.difference.modes
    if edit.difference.state == "M" and old_mode == new_mode:
        yield "(the same text, saved or tracked in another way)\n"


class _RedactedSides:
    """A file's redacted lines before and after an edit. Line numbers count from 1."""

    def __init__(self, edit: FileEdit) -> None:
        path = edit.difference.path
        self._old = split_lines(redact(edit.before, path))
        self._new = split_lines(redact(edit.after, path))
        self._unredacted = split_lines(edit.after)

    def hunk_lines(self, group: Sequence[Hunk]) -> Iterator[str]:
        """Yield a group of nearby changes as one hunk, with its `@@` line and its context."""
        old_start, new_start = group[0].old[0], group[0].new[0]
        old_end, new_end = group[-1].old[1], group[-1].new[1]
        above = min(CONTEXT, new_start - 1)
        below = min(CONTEXT, len(self._new) - new_end)
        old_line, new_line = old_start - above, new_start - above
        whole = Hunk(old=(old_line, old_end + below), new=(new_line, new_end + below))
        yield f"{hunk_header(whole)}{_heading(self._new, new_line)}\n"
        for hunk in group:
            old_first, old_last = hunk.old
            new_first, new_last = hunk.new
            yield from self._context(old_line, new_line, new_first - new_line)
            for line in self._old[old_first - 1 : old_last]:
                yield f"-{line}"
            for line in self._new[new_first - 1 : new_last]:
                yield f"+{line}"
            old_line, new_line = old_last + 1, new_last + 1
        yield from self._context(old_line, new_line, below)

    def _context(self, old_line: int, new_line: int, count: int) -> Iterator[str]:
        """Yield `count` unchanged lines, each from whichever side redacts it.

        An edit can remove what marked a line as secret, such as the opening of a private key. The
        line is then redacted only on the old side.
        """
        for offset in range(count):
            line = self._new[new_line + offset - 1]
            if line == self._unredacted[new_line + offset - 1]:
                line = self._old[old_line + offset - 1]
            yield f" {line}"


def _group_nearby(hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    """Group the hunks whose lines of context would touch."""
    groups: list[list[Hunk]] = []
    previous_last = 0
    for hunk in hunks:
        first, last = hunk.new
        lines_between = first - previous_last - 1
        if groups and lines_between <= 2 * CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
        previous_last = last
    return groups


def _heading(lines: Sequence[str], start: int) -> str:
    """Return what follows a hunk's `@@`: the definition that it seems to lie in, if any.

    That is the nearest line above `start` that begins with a letter and holds a `(`.
    """
    for line in reversed(lines[max(start - HEADING_REACH, 0) : start - 1]):
        if line[0].isalpha() and "(" in line:
            return f" {one_line(line.strip(), 80)}"
    return ""
