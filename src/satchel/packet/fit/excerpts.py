"""Choose as many of a candidate's units as fit within a limit."""

from collections.abc import Sequence
from typing import NamedTuple

from satchel.packet.lines import between, has_text, runs_of
from satchel.packet.render.printer import Block, Printer
from satchel.records.code import Unit
from satchel.records.packet import Candidate, Detail

CUT_MARK, LINE_NUMBER = 30, 6  # Characters: about what each takes.
BESIDE_REF = 12  # Characters: about what a cut mark takes besides the name of its file.
MOST_MISSES = 100  # Give up after so many in a row did not fit: a file may have 100,000 units.


class _Step(NamedTuple):
    """An excerpt after one more unit was taken."""

    lines: int  # All of its lines so far.
    size: int  # What that unit was estimated to add.


def excerpt(
    printer: Printer,
    candidate: Candidate,
    detail: Detail,
    units: Sequence[Unit],
    *,
    limit: int,
    held: Block | None,
    free: int,
    elsewhere: int,
) -> Block | None:
    """Return the `held` block with each of `units` that fits added to it; None if none fits.

    The block costs at most `limit`, and takes only lines in the set `free`. `elsewhere` is the set
    of the candidate's lines that other items quote.

    Printing is too slow to do for each unit, so units are taken by their estimated sizes. If the
    printed block is then over the limit, the last ones are given back until it fits.
    """
    steps = _take_by_estimate(printer, candidate, detail, units, limit=limit, held=held, free=free)
    # The entries of a map or glossary were picked one by one, so those between them stay out.
    fills_gaps = detail == "excerpt" and candidate.kind not in ("map", "terms")
    excess = 0  # About how far the current step is over the limit.
    for lines, size in reversed(steps):
        if excess <= 0:
            shown = lines
            if fills_gaps:
                shown |= _short_gaps(printer, candidate, lines) & free
            block = printer.block(candidate, detail, shown, elsewhere)
            excess = block.cost - limit
            if excess <= 0:
                return block if has_text(candidate.lines, lines) else None
        excess -= size
    return None


def _take_by_estimate(
    printer: Printer,
    candidate: Candidate,
    detail: Detail,
    units: Sequence[Unit],
    *,
    limit: int,
    held: Block | None,
    free: int,
) -> list[_Step]:
    """Go through the units in order, and take each one that seems to fit."""
    start = held or printer.block(candidate, "pointer", 0)
    lines, spent = start.lines, start.cost
    mark = (LINE_NUMBER if detail == "outline" else CUT_MARK) // printer.meter.chars
    steps = []
    misses = 0
    for unit in units:
        new = between(unit.start, unit.end) & free & ~lines
        if not new:
            continue
        # A unit that stands alone needs one more cut mark, and one that closes a gap saves one.
        neighbours = bool(new & (lines << 1)) + bool(new & (lines >> 1))
        size = printer.size(candidate, unit.start, unit.end) + mark * (1 - neighbours)
        if spent + size <= limit:
            spent += size
            lines |= new
            misses = 0
            steps.append(_Step(lines, size))
        elif misses < MOST_MISSES:
            misses += 1
        else:
            break
    return steps


def _short_gaps(printer: Printer, candidate: Candidate, lines: int) -> int:
    """Return the lines of each gap that is shorter than the mark that would stand for it."""
    mark_size = (len(candidate.short or candidate.ref) + BESIDE_REF) // printer.meter.chars
    gaps = 0
    for start, end in runs_of(between(*candidate.span) & ~lines):
        if end - start < mark_size and printer.size(candidate, start, end) <= mark_size:
            gaps |= between(start, end)
    return gaps
