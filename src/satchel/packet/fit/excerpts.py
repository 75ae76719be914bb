"""Choose as many of a candidate's units as fit within a limit."""

from collections.abc import Sequence

from satchel.packet.lines import between, is_blank, runs_of
from satchel.packet.render.printer import Block, Printer
from satchel.records.code import Unit
from satchel.records.packet import Candidate, Detail

CUT_MARK, LINE_NUMBER = 30, 6  # Characters: about what each takes.
MOST_MISSES = 100  # Give up after so many in a row did not fit: a file may have 100,000 units.


def excerpt(
    printer: Printer,
    candidate: Candidate,
    detail: Detail,
    units: Sequence[Unit],
    limit: int,
    held: Block | None,
    free: int,
    elsewhere: int,
) -> Block | None:
    """Add to the block that is `held` each unit that fits, in order. None if none does.

    Only `free` lines are taken. Estimates guide the choice, and the printed cost decides.
    """
    lines = held.lines if held else 0
    spent = held.cost if held else printer.block(candidate, "pointer", 0).cost
    mark = (LINE_NUMBER if detail == "outline" else CUT_MARK) // printer.meter.chars
    steps = []  # After each unit that was taken: all lines so far, and that unit's size.
    misses = 0
    for unit in units:
        new = between(unit.start, unit.end) & free & ~lines
        if not new:
            continue
        # A unit that stands alone needs one more cut mark, and one that closes a gap saves one.
        neighbours = bool(new & (lines << 1)) + bool(new & (lines >> 1))
        size = printer.size(candidate, unit.start, unit.end) + mark * (1 - neighbours)
        if spent + size <= limit:
            spent, lines, misses = spent + size, lines | new, 0
            steps.append((lines, size))
        elif misses < MOST_MISSES:
            misses += 1
        else:
            break

    # The estimates may have been low, so give back the last units until the printed block fits.
    over = 0  # How far the last block that was printed went past the limit.
    for lines, size in reversed(steps):
        if over <= 0:
            shown = lines
            if detail == "excerpt" and candidate.kind not in ("map", "terms"):
                shown |= _short_gaps(printer, candidate, lines) & free
            block = printer.block(candidate, detail, shown, elsewhere)
            over = block.cost - limit
            if over <= 0:
                return block if has_text(candidate, lines) else None
        over -= size
    return None


def has_text(candidate: Candidate, lines: int) -> bool:
    """Tell whether any of some lines is not blank."""
    return not all(is_blank(candidate.lines, *run) for run in runs_of(lines))


def _short_gaps(printer: Printer, candidate: Candidate, lines: int) -> int:
    """Return the lines of each gap that is shorter than the mark that would stand for it."""
    most = (len(candidate.short or candidate.ref) + 12) // printer.meter.chars
    found = 0
    for start, end in runs_of(between(*candidate.span) & ~lines):
        if end - start < most and printer.size(candidate, start, end) <= most:
            found |= between(start, end)
    return found
