"""Read a patch as git prints it, with `a/` and `b/` before the paths and no renames."""

import codecs
import os
from collections.abc import Sequence

from msgspec import Struct

from satchel.records.code import Span
from satchel.records.patterns import lazy_pattern

FILE_HEADER = "diff --git "
HUNK_HEADER = lazy_pattern(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# The options that make git print this form, whatever the settings say.
FORM = (
    *("--no-renames", "--relative", "--src-prefix=a/", "--dst-prefix=b/"),
    "--inter-hunk-context=0",
)


class Hunk(Struct):
    """One changed place, as spans of a first and a last line.

    An empty span ends just before it starts: `(5, 4)` is the gap between lines 4 and 5.
    """

    old: Span  # In the file as it was.
    new: Span  # In the file as it is.
    rows: Span = (1, 0)  # In the patch, from the `@@` line on.


class FilePatch(Struct):
    """The part of a patch that is about one file."""

    path: str
    rows: Span  # In the patch, from the `diff --git` line on.
    hunks: list[Hunk]


def parse_patch(rows: Sequence[str]) -> list[FilePatch]:
    """Find the files and hunks among a patch's lines, which may keep their line ends."""
    files: list[FilePatch] = []
    for number, row in enumerate(rows, 1):
        if row.startswith(FILE_HEADER):
            files.append(FilePatch(_path_in(row), (number, number), []))
        elif files:
            file = files[-1]
            file.rows = (file.rows[0], number)
            if row.startswith("@@") and (header := HUNK_HEADER.match(row)):
                old, new = _span(header[1], header[2]), _span(header[3], header[4])
                file.hunks.append(Hunk(old, new, (number, number)))
            elif file.hunks:
                file.hunks[-1].rows = (file.hunks[-1].rows[0], number)
    return files


def hunk_header(hunk: Hunk) -> str:
    """Write the `@@` line of a hunk."""
    return f"@@ -{_range(hunk.old)} +{_range(hunk.new)} @@"


def _range(span: Span) -> str:
    first, last = span
    count = last - first + 1
    return f"{first},{count}" if count else f"{last},0"


def _span(start: str, count: str | None) -> Span:
    if count == "0":  # Git gives the line before the place.
        return int(start) + 1, int(start)
    return int(start), int(start) + int(count or 1) - 1


def _path_in(header: str) -> str:
    """Return the path in a `diff --git a/PATH b/PATH` header.

    The path may hold spaces, so the header cannot be split at one. Without renames, both paths are
    the same, and the second starts in the middle.
    """
    both = header.removeprefix(FILE_HEADER).removesuffix("\n")
    second = both[len(both) // 2 + 1 :]
    if second.startswith('"'):
        second = os.fsdecode(codecs.escape_decode(os.fsencode(second[1:-1]))[0])
    return second.removeprefix("b/")
