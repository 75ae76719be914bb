"""Find a saved range of lines again after its file has changed."""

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
EDGE = 3  # So many rewritten lines at either end of a range are still taken to be part of it.


def anchor_of(lines: Sequence[str], span: Span) -> Anchor:
    """Return the checksums of some lines. Indentation is no part of them, and no text is kept."""
    return tuple(zlib.crc32(line.strip().encode()) for line in lines[span[0] - 1 : span[1]])


def find_anchor(lines: Sequence[str], anchor: Anchor, was_at: int) -> Span | None:
    """Return where the anchored lines are now. None if over half of them are gone.

    Of several copies, the nearest to the line that they started at counts.
    """
    now = anchor_of(lines, (1, len(lines)))
    starts = (at for at, checksum in enumerate(now) if checksum == anchor[0])
    copies = [at + 1 for at in starts if now[at : at + len(anchor)] == anchor]
    if copies:
        start = min(copies, key=lambda line: abs(line - was_at))
        return start, start + len(anchor) - 1
    return _find_edited(anchor, now)


def _find_edited(anchor: Anchor, now: Anchor) -> Span | None:
    """Find a range that was edited, given the checksums of all the file's lines.

    Those of its lines that the file has just once say where the rest must be.
    """
    counts, line_of = Counter(now), {checksum: at for at, checksum in enumerate(now, 1)}
    kept = [(at, line_of[each]) for at, each in enumerate(anchor) if each and counts[each] == 1]
    written = [each for each in anchor if each != BLANK]
    if not kept or 2 * sum(each in counts for each in written) <= len(written):
        return None
    (first_at, first), (last_at, last) = kept[0], kept[-1]
    if not 0 <= last - first <= 2 * len(anchor) + 10:
        return None
    first -= _margin(anchor[:first_at][::-1], now[: first - 1][::-1])
    last += _margin(anchor[last_at + 1 :], now[last:])
    return first, last


def anchored(tree: Tree, choice: Choice) -> Choice:
    """Give a choice of lines the anchor of those lines as they are now."""
    found = None if choice.anchor else _range_in(tree, choice.ref)
    return replace(choice, anchor=anchor_of(*found[1:])) if found else choice


def current_ref(tree: Tree, choice: Choice) -> str:
    """Return the ref of what a choice named when it was saved; empty if those lines are gone."""
    found = _range_in(tree, choice.ref) if choice.anchor else None
    if not found:
        return choice.ref
    path, lines, span = found
    now = find_anchor(lines, choice.anchor, span[0])
    return lines_ref(path, now) if now else ""


def _margin(then: Anchor, now: Anchor) -> int:
    """Count how many lines beyond the outermost known line still belong to the range.

    `then` is the rest of the anchor and `now` the rest of the file, each read away from that line.
    """
    same = 0
    while same < min(len(then), len(now)) and then[same] == now[same]:
        same += 1
    return min(len(then), len(now)) if len(then) - same <= EDGE else same


def _range_in(tree: Tree, ref: str) -> tuple[str, list[str], Span] | None:
    """Return the path, the file's lines and the span of a ref such as `a.py:10-40`."""
    within = WITHIN.fullmatch(ref)
    if not within or not within[3]:
        return None
    try:
        lines = split_lines(tree.read(within[1], ignored_too=True))
    except Unreadable:
        return None
    return within[1], lines, (int(within[3]), int(within[4] or within[3]))
