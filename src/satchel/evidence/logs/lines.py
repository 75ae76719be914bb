"""Classify a log's lines, each in the context of those before it."""

import re
from collections import Counter

from msgspec import Struct

from satchel.evidence.logs.kinds import LineKind, kind_of, without_prefix

REPEATS = 4  # This many lines of one template, with no error between them, are mere repetition.
NUMBERS = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+")
RESULT_KINDS = (LineKind.PASS, LineKind.FAILURE, LineKind.ERROR, LineKind.SUMMARY)


class LogLine(Struct):
    number: int
    text: str
    stripped: str  # Without its indent.
    kind: LineKind
    template: str  # With 0 for each number, so that like lines compare equal.
    repeat: bool = False  # One of a run of like lines, and not the first.

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.stripped)


def classify(kept: dict[int, str]) -> list[LogLine]:
    """Classify each line in its context, and leave out blank lines and noise."""
    lines: list[LogLine] = []
    warning: LogLine | None = None
    trace: LogLine | None = None
    for number, raw in kept.items():
        text = without_prefix(raw).rstrip()
        stripped = text.lstrip()
        line = LogLine(number, text, stripped, kind_of(stripped), NUMBERS.sub("0", stripped))
        if line.kind in (LineKind.BLANK, LineKind.NOISE):
            continue
        last = lines[-1] if lines else line
        inside = line.indent > last.indent and last.number == number - 1
        if inside and last.kind is LineKind.FRAME and re.search(r"\d[,:] in \S+$", last.stripped):
            line.kind = LineKind.SOURCE  # Whatever its words, this is the code that a frame ran.
        elif trace and line is not last and line.indent <= trace.indent:
            if last.indent > trace.indent:  # And this is the exception, whatever its name.
                line.kind = LineKind.ERROR
            trace = None
        elif warning and (line.kind is LineKind.SOURCE or line.indent > warning.indent):
            line.kind = line.kind if line.kind in RESULT_KINDS else LineKind.WARNING
        elif line.kind is LineKind.WARNING and re.search(r"(?i)warn|note|console", stripped):
            warning = line
        trace = line if stripped.startswith("Traceback (") else trace
        warning = warning if line.kind is LineKind.WARNING else None
        lines.append(line)
    _mark_repeats(lines)
    return lines


def _mark_repeats(lines: list[LogLine]) -> None:
    """Mark the lines that only repeat an earlier one with other numbers, as progress does."""
    run: Counter[str] = Counter()
    repeated = set()
    for line in lines:
        if line.kind in (LineKind.ERROR, LineKind.FAILURE):
            run.clear()
        run[line.template] += 1
        if run[line.template] >= REPEATS:
            repeated.add(line.template)
    seen = set()
    for line in lines:
        # Frames that differ only in their numbers are different places.
        key = (
            re.sub(r"^#?\d+:? ", "", line.stripped)
            if line.kind is LineKind.FRAME
            else line.template
        )
        line.repeat = (
            line.template in repeated and key in seen and line.kind is not LineKind.SUMMARY
        )
        seen.add(key)
