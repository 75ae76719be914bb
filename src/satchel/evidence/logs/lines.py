"""Classify a log's lines, each in the context of those before it.

`kinds` judges a line by its own text. That is wrong for the code that a traceback quotes, for an
exception with an unusual name and for the later lines of a warning, which are corrected here.
"""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from satchel.evidence.logs.kinds import LineKind, kind_of, without_prefix

REPEATS = 4  # This many lines of one template, with no error between them, are mere repetition.
NUMBERS = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+")
RESULT_KINDS = (LineKind.PASS, LineKind.FAILURE, LineKind.ERROR, LineKind.SUMMARY)


class LogLine(Struct):
    """One line of a log, without any time stamp in front of it."""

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
    """Classify some lines, given by their numbers, and leave out blank lines and noise."""
    lines: list[LogLine] = []
    warning: LogLine | None = None  # The first line of a warning that may still go on.
    trace: LogLine | None = None  # The first line of a Python traceback that has not ended.
    for line in _meaningful_lines(kept):
        last = lines[-1] if lines else line
        if _is_code_of_frame(line, last):
            line.kind = LineKind.SOURCE
        elif trace and line.indent <= trace.indent:
            if last.indent > trace.indent:  # This is the exception, whatever its name.
                line.kind = LineKind.ERROR
            trace = None
        elif warning and (line.kind is LineKind.SOURCE or line.indent > warning.indent):
            if line.kind not in RESULT_KINDS:
                line.kind = LineKind.WARNING
        elif line.kind is LineKind.WARNING and re.search(r"(?i)warn|note|console", line.stripped):
            warning = line
        if line.stripped.startswith("Traceback ("):
            trace = line
        if line.kind is not LineKind.WARNING:
            warning = None
        lines.append(line)
    _mark_repeats(lines)
    return lines


def _meaningful_lines(kept: dict[int, str]) -> Iterator[LogLine]:
    """Classify each line by its own text, and yield those that are neither blank nor noise."""
    for number, raw in kept.items():
        text = without_prefix(raw).rstrip()
        stripped = text.lstrip()
        kind = kind_of(stripped)
        if kind not in (LineKind.BLANK, LineKind.NOISE):
            yield LogLine(number, text, stripped, kind, NUMBERS.sub("0", stripped))


def _is_code_of_frame(line: LogLine, last: LogLine) -> bool:
    """Tell whether a line is the code that a stack frame ran, whatever words it holds."""
    is_inside = line.indent > last.indent and last.number == line.number - 1
    is_frame = last.kind is LineKind.FRAME
    return is_inside and is_frame and bool(re.search(r"\d[,:] in \S+$", last.stripped))


def _mark_repeats(lines: list[LogLine]) -> None:
    """Mark the lines that only repeat an earlier one with other numbers, as progress does."""
    repeated = _repeated_templates(lines)
    seen = set()
    for line in lines:
        key = line.template
        if line.kind is LineKind.FRAME:  # Frames with other line numbers are different places.
            key = re.sub(r"^#?\d+:? ", "", line.stripped)
        if line.kind is not LineKind.SUMMARY:
            line.repeat = line.template in repeated and key in seen
        seen.add(key)


def _repeated_templates(lines: list[LogLine]) -> set[str]:
    """Return the templates that occur `REPEATS` times with no error or failure between."""
    since_error: Counter[str] = Counter()
    repeated = set()
    for line in lines:
        if line.kind in (LineKind.ERROR, LineKind.FAILURE):
            since_error.clear()
        since_error[line.template] += 1
        if since_error[line.template] >= REPEATS:
            repeated.add(line.template)
    return repeated
