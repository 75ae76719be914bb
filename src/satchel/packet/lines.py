"""Spans and sets of line numbers. Lines count from 1, and a span includes both its ends.

A set of lines is an `int` in which bit N stands for line N. Fit compares thousands of such sets on
one key press, and in this form each comparison is one operation:

    between(2, 4) | between(7, 7)   # Union: lines 2, 3, 4 and 7.
    a & b                           # The lines that are in both.
    a & ~b                          # The lines of `a` that are not in `b`.

`runs_of` turns a set back into spans.
"""

import re
from collections.abc import Iterable, Sequence

from satchel.records.code import Span, Unit

ONES = re.compile("1+")


def text_of(lines: Sequence[str], start: int, end: int) -> str:
    return "".join(lines[start - 1 : end])


def is_blank(lines: Sequence[str], start: int, end: int) -> bool:
    return not any(lines[index].strip() for index in range(start - 1, end))


def spelled_range(span: Span) -> str:
    """Write a run as `20-31`, or a single line as `20`."""
    first, last = span
    return str(first) if first == last else f"{first}-{last}"


def spelled_lines(runs: Sequence[Span]) -> str:
    """Write runs for a reader: `line 4`, or `lines 1-9, 20-31`."""
    ranges = ", ".join(map(spelled_range, runs))
    return f"line {ranges}" if ranges.isdigit() else f"lines {ranges}"


def between(start: int, end: int) -> int:
    """Return the set of the lines from `start` to `end`, both included."""
    return ((1 << (end - start + 1)) - 1) << start


def covered_by(units: Iterable[Unit]) -> int:
    """Return the set of the lines that any of some units has."""
    lines = 0
    for unit in units:
        lines |= between(unit.start, unit.end)
    return lines


def runs_of(lines: int) -> list[Span]:
    """Return the first and last line of each unbroken run in a set, in order."""
    if not lines:
        return []
    # The runs are found as text, with the lowest bit first. Shifting the zeros below the first
    # line away spares a unit late in a long file a scan of all that is above it.
    first = (lines & -lines).bit_length() - 1
    bits = f"{lines >> first:b}"[::-1]
    return [(first + run.start(), first + run.end() - 1) for run in ONES.finditer(bits)]


def has_line(lines: int, number: int) -> bool:
    return bool(lines >> number & 1)


def has_text(text_lines: Sequence[str], lines: int) -> bool:
    """Tell whether a set of lines includes one that is not blank in `text_lines`."""
    return not all(is_blank(text_lines, *run) for run in runs_of(lines))
