"""Runs of lines. A set of them is the bits of an int, so union and difference cost nothing."""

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
    lines = 0
    for unit in units:
        lines |= between(unit.start, unit.end)
    return lines


def runs_of(lines: int) -> list[tuple[int, int]]:
    """Return the first and last number of each unbroken run, in order."""
    # Starting at the first line spares a unit late in a long file a scan of all that is above it.
    first = (lines & -lines).bit_length() - 1 if lines else 0
    runs = ONES.finditer(f"{lines >> first:b}"[::-1])
    return [(first + run.start(), first + run.end() - 1) for run in runs]
