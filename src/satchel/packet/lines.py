"""Runs of lines. A set of them is the bits of an int, so union and difference cost nothing."""

import re
from collections.abc import Iterable, Sequence

from satchel.records.code import Unit

ONES = re.compile("1+")


def text_of(lines: Sequence[str], start: int, end: int) -> str:
    return "".join(lines[start - 1 : end])


def between(start: int, end: int) -> int:
    return ((1 << (end - start + 1)) - 1) << start


def covered_by(units: Iterable[Unit]) -> int:
    lines = 0
    for unit in units:
        lines |= between(unit.start, unit.end)
    return lines


def runs_of(lines: int) -> list[tuple[int, int]]:
    """Return the first and last number of each unbroken run, in order."""
    return [(run.start(), run.end() - 1) for run in ONES.finditer(f"{lines:b}"[::-1])]
