"""The diff that a packet quotes: how the work tree differs from a revision.

Git only says which lines changed. Their text comes from each side of the file, redacted whole,
since a line in the middle of a key cannot be told from any other.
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
STATES = {"A": "new file\n", "D": "deleted file\n"}


def diff_text(tree: Tree, revision: str) -> tuple[str, list[str]]:
    """Return the redacted diff, and each file whose change it lacks, as `path (cause)`."""
    if ".." in revision:
        raise SatchelError(
            f"{revision} is a range, and a packet compares the work tree with one revision.",
            remedy="Name a commit or a branch, as in `--diff main`.",
        )
    differences = changed_files(tree, revision, remedy="Leave out --diff.")
    parts, lacking, size = [], [], 0
    for edit in read_edits(tree, differences, limits.FILE_BYTES):
        cause = edit.unread
        if cause == Cause.EARLIER_PACKET:
            continue
        if not cause and (size > limits.FILE_BYTES or _changed_lines(edit) > MOST_LINES):
            cause = TOO_LONG
        if cause and cause != NotText.SUBMODULE:
            lacking.append(f"{one_line(edit.difference.path)} ({cause})")
        if cause not in WITHHELD:
            body = f"({cause})\n" if cause else "".join(_hunks(edit))
            parts.append(_header(edit.difference) + body)
            size += len(parts[-1])
    return "".join(parts), lacking


def _changed_lines(edit: FileEdit) -> int:
    return sum(end - start + 1 for each in edit.hunks for start, end in (each.old, each.new))


def _header(difference: Difference) -> str:
    path = one_line(difference.path)
    header = f"{FILE_HEADER}a/{path} b/{path}\n{STATES.get(difference.state, '')}"
    old_mode, new_mode = difference.modes
    if difference.state not in STATES and old_mode != new_mode:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if difference.is_submodule:
        header += f"commit {difference.old[:12] or 'none'}..{difference.new[:12]}\n"
    return header


def _hunks(edit: FileEdit) -> Iterator[str]:
    if not edit.hunks:
        if edit.difference.state == "M" and len(set(edit.difference.modes)) == 1:
            yield "(the same text, saved or tracked in another way)\n"
        return
    path = edit.difference.path
    old, new = split_lines(redact(edit.before, path)), split_lines(redact(edit.after, path))
    written = split_lines(edit.after)

    def context(old_at: int, new_at: int, count: int) -> Iterator[str]:
        """Give unchanged lines from whichever side redacts them."""
        for offset in range(count):
            line = new[new_at + offset - 1]
            yield f" {old[old_at + offset - 1] if line == written[new_at + offset - 1] else line}"

    for group in _near_one_another(edit.hunks):
        first, last = group[0], group[-1]
        above = min(CONTEXT, first.new[0] - 1)
        below = min(CONTEXT, len(new) - last.new[1])
        old_at, new_at = first.old[0] - above, first.new[0] - above
        whole = Hunk((old_at, last.old[1] + below), (new_at, last.new[1] + below))
        yield f"{hunk_header(whole)}{_heading(new, new_at)}\n"
        for hunk in group:
            yield from context(old_at, new_at, hunk.new[0] - new_at)
            yield from (f"-{line}" for line in old[hunk.old[0] - 1 : hunk.old[1]])
            yield from (f"+{line}" for line in new[hunk.new[0] - 1 : hunk.new[1]])
            old_at, new_at = hunk.old[1] + 1, hunk.new[1] + 1
        yield from context(old_at, new_at, below)


def _near_one_another(hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    """Group the hunks whose lines of context would touch."""
    groups: list[list[Hunk]] = []
    for hunk in hunks:
        if groups and hunk.new[0] - groups[-1][-1].new[1] <= 2 * CONTEXT + 1:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def _heading(lines: Sequence[str], start: int) -> str:
    """Find the definition that a hunk lies in: the last line above it with a name at the margin."""
    for line in reversed(lines[max(start - 1000, 0) : start - 1]):
        if line[0].isalpha() and "(" in line:
            return f" {one_line(line.strip(), 80)}"
    return ""
