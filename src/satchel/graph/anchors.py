"""Find a saved range of lines again after its file has changed.

A choice such as `cart.py:10-40` is saved with an anchor, which is a checksum of each of those
lines. Searching for the checksums finds the lines after they have moved, or after some were edited.
"""

import zlib
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from satchel.graph.refs import WITHIN, lines_ref
from satchel.records.code import Anchor, Span
from satchel.records.errors import Unreadable
from satchel.records.packet import Choice
from satchel.sources.files import Tree
from satchel.sources.text_files import split_lines

BLANK = 0  # The checksum of a blank line.
EDGE = 3  # Up to this many rewritten lines at either end of a range are still part of it.
SLACK = 10  # An edited range may have grown to twice its length, plus this many lines.


def anchor_of(lines: Sequence[str], span: Span) -> Anchor:
    """Return the checksums of some lines. Indentation is no part of them, and no text is kept."""
    return tuple(zlib.crc32(line.strip().encode()) for line in lines[span[0] - 1 : span[1]])


def find_anchor(lines: Sequence[str], anchor: Anchor, was_at: int) -> Span | None:
    """Return where the anchored lines are now, or None if they cannot be recognised.

    If there are several exact copies, the one nearest to `was_at`, their former first line, is
    taken.
    """
    checksums = anchor_of(lines, (1, len(lines)))
    starts = (index for index, checksum in enumerate(checksums) if checksum == anchor[0])
    copies = [index + 1 for index in starts if checksums[index : index + len(anchor)] == anchor]
    if copies:
        start = min(copies, key=lambda line: abs(line - was_at))
        return start, start + len(anchor) - 1
    return _find_edited(anchor, checksums)


def _find_edited(anchor: Anchor, checksums: Anchor) -> Span | None:
    """Find a range that was edited, given the checksums of all the file's lines.

    More than half of its non-blank lines must still be in the file. Those that occur just once
    there are landmarks: the range runs from the first to the last, plus a margin on each side.
    """
    counts = Counter(checksums)
    non_blank = [checksum for checksum in anchor if checksum != BLANK]
    surviving = sum(checksum in counts for checksum in non_blank)
    if 2 * surviving <= len(non_blank):
        return None
    landmarks = [
        index
        for index, checksum in enumerate(anchor)
        if checksum != BLANK and counts[checksum] == 1
    ]
    if not landmarks:
        return None
    first_index, last_index = landmarks[0], landmarks[-1]
    first = checksums.index(anchor[first_index]) + 1
    last = checksums.index(anchor[last_index]) + 1
    if not 0 <= last - first <= 2 * len(anchor) + SLACK:
        return None
    first -= _margin(anchor[:first_index][::-1], checksums[: first - 1][::-1])
    last += _margin(anchor[last_index + 1 :], checksums[last:])
    return first, last


def anchored(tree: Tree, choice: Choice) -> Choice:
    """Add an anchor to a choice of a range of lines, unless it has one already."""
    if choice.anchor:
        return choice
    line_range = _range_in(tree, choice.ref)
    if not line_range:
        return choice
    _, lines, span = line_range
    return replace(choice, anchor=anchor_of(lines, span))


def current_ref(tree: Tree, choice: Choice) -> str:
    """Return a choice's ref with its lines' current numbers; empty if those lines are gone."""
    if not choice.anchor:
        return choice.ref
    line_range = _range_in(tree, choice.ref)
    if not line_range:
        return choice.ref
    path, lines, (first, _) = line_range
    span = find_anchor(lines, choice.anchor, was_at=first)
    return lines_ref(path, span) if span else ""


def _margin(then: Anchor, now: Anchor) -> int:
    """Count how many lines beyond the outermost landmark still belong to the range.

    `then` is the rest of the anchor and `now` the rest of the file, each read away from the
    landmark.
    """
    longest = min(len(then), len(now))
    same = 0
    while same < longest and then[same] == now[same]:
        same += 1
    return longest if len(then) - same <= EDGE else same


def _range_in(tree: Tree, ref: str) -> tuple[str, list[str], Span] | None:
    """Return the path, the file's lines and the span of a ref such as `a.py:10-40`."""
    within = WITHIN.fullmatch(ref)
    if not within or not within["first"]:
        return None
    path, first, last = within.group("path", "first", "last")
    try:
        lines = split_lines(tree.read(path, ignored_too=True))
    except Unreadable:
        return None
    return path, lines, (int(first), int(last or first))
