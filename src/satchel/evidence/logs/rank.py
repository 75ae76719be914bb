"""Rank a log's lines: the cause and its location first, then the summary, then the context.

A rank is a number, and the lowest is shown first:

    0        the first cause
    up to 2  its stack frames, and the values that it compared
    up to 3  titles and summaries
    above    context, and further causes

The fractions only order lines within those bands. A line is passed around as its position in the
list of lines. It may be ranked several times, and its lowest rank counts.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from satchel.evidence.logs.kinds import (
    COMPARISON,
    HAS_LOCATION,
    LIBRARY,
    LineKind,
)
from satchel.evidence.logs.lines import LogLine

MOST_CAUSES = 4
MOST_FRAMES = 8
MOST_DETAILS = 14  # Lines after a cause, its stack frames aside.
MOST_FAILED_TESTS = 4
LONGEST_BLOCK = 200  # Lines that may belong to one cause.
PATHS_AND_QUOTES = re.compile(r"""(?<!\S)\S*(?:[/\\]|\.\w+[:(])\S*|['"`‘][^'"`’]{0,80}['"`’]""")
BAD_COUNT = re.compile(
    r"(?i)(?<![\w.])[1-9]\d* (?:\w+ )?(?:fail|error|problem)|(?:fail|error)\w*[:= ]+"
    r"[1-9]\d*(?! pas)|(?-i:FAIL)"
)
Ranked = tuple[float, int]  # A rank, and the position of the line that has it.
CERTAIN_KINDS = (LineKind.FAILURE, LineKind.ERROR)
# Lines of these kinds are never part of an error's own output.
BOUNDARIES = (LineKind.PASS, LineKind.WARNING, LineKind.CONSEQUENCE)


def looks_failed(lines: list[LogLine]) -> bool:
    """Tell from a log alone whether its command failed.

    If a summary comes after every error, the summaries decide. With neither, a line near the end
    that only sounds like an error is enough.
    """
    results = [line for line in lines if line.kind in (LineKind.SUMMARY, *CERTAIN_KINDS)]
    if not results:
        hints = (LineKind.POSSIBLE_ERROR, LineKind.CONSEQUENCE)
        return any(line.kind in hints for line in lines[-5:])
    if results[-1].kind is not LineKind.SUMMARY:
        return True
    return any(BAD_COUNT.search(line.stripped) for line in results if line.kind is LineKind.SUMMARY)


def rank_success(lines: list[LogLine]) -> list[LogLine]:
    """Return the line or two that sum up a run that passed, best first.

    These are its last summaries, unless they count nothing while others do. With no summary, it is
    the last line that is no warning.
    """
    if summaries := [line for line in lines if line.kind is LineKind.SUMMARY]:
        not_zero = [line for line in summaries if not re.match(r"\D*0\b", line.stripped)]
        return (not_zero or summaries)[::-1][:2]
    not_warnings = [line for line in lines[-20:] if line.kind is not LineKind.WARNING]
    return (not_warnings or lines)[-1:]


def rank_failure(lines: list[LogLine]) -> list[LogLine]:
    """Return the lines worth showing, best first."""
    causes = _causes(lines)
    ranked = [
        *_rank_causes(lines, causes),
        *_rank_summaries(lines),
        *_rank_failed_tests(lines),
        *_rank_last_lines(lines, causes),
    ]
    best = dict.fromkeys(index for _, index in sorted(ranked))
    return [lines[index] for index in best] or lines[-1:]


def _rank_causes(lines: list[LogLine], causes: list[int]) -> Iterator[Ranked]:
    """Rank each cause and the lines around it. The first is explained before any other is named."""
    for order, cause in enumerate(causes):
        penalty = 3 if order else 0
        yield penalty, cause
        for rank, index in (*_rank_before(lines, cause), *_rank_after(lines, cause)):
            yield rank + penalty + order / 2, index


def _rank_summaries(lines: list[LogLine]) -> Iterator[Ranked]:
    """Rank the last summary that counts a failure, and the summaries next to it."""
    summaries = _positions(lines, LineKind.SUMMARY)
    if not summaries:
        return
    failing = [index for index in summaries if BAD_COUNT.search(lines[index].stripped)]
    last = (failing or summaries)[-1]
    yield 0.5, last
    near = [index for index in summaries if index != last and abs(index - last) <= 4]
    yield from ((2.5, index) for index in near[-3:])


def _rank_failed_tests(lines: list[LogLine]) -> Iterator[Ranked]:
    """Rank the first mention of each of the first few tests that failed."""
    first_mentions: dict[str, int] = {}
    for index in _positions(lines, LineKind.FAILURE):
        first_mentions.setdefault(lines[index].template[:40], index)
    for order, index in enumerate(list(first_mentions.values())[:MOST_FAILED_TESTS]):
        yield 2 + 2 * order, index


def _rank_last_lines(lines: list[LogLine], causes: list[int]) -> Iterator[Ranked]:
    """Rank the end of the log, which is the likeliest explanation where no cause is certain."""
    is_certain = any(lines[cause].kind in CERTAIN_KINDS for cause in causes)
    has_summary = bool(_positions(lines, LineKind.SUMMARY))
    base_rank = 2.9 if causes else 0
    ending = lines[-5:] if is_certain else lines[-10:]
    for order, line in enumerate(reversed(ending)):
        if order and line.kind in (LineKind.PASS, LineKind.SUMMARY):
            break
        if line.repeat or line.kind in (LineKind.WARNING, LineKind.ERROR):
            continue
        is_conclusion = order == 0 and (line.kind is LineKind.CONSEQUENCE or not has_summary)
        may_explain = not is_certain and line.kind not in BOUNDARIES
        if is_conclusion or may_explain or line.kind is LineKind.POSSIBLE_ERROR:
            yield base_rank + order, len(lines) - 1 - order


def _positions(lines: list[LogLine], kind: LineKind) -> list[int]:
    return [index for index, line in enumerate(lines) if line.kind is kind]


def _causes(lines: list[LogLine]) -> list[int]:
    """Choose the lines that the excerpt is built around: the first few causes, and the last."""
    if errors := _certain_causes(lines):
        causes = _distinct(lines, errors)
    else:
        causes = _possible_causes(lines)
    return _both_ends(causes, MOST_CAUSES, last=1)


def _certain_causes(lines: list[LogLine]) -> list[int]:
    """List the errors, and a failed test if no error explains it."""
    errors, failures = _positions(lines, LineKind.ERROR), _positions(lines, LineKind.FAILURE)
    if not failures:
        return errors
    # An error that a passing test logged is no cause, where another test failed.
    errors = [index for index in errors if not _test_passed_between(lines, index, failures[0])]
    if errors and _explains(lines, errors[0], failures):
        return errors
    best_explained = max(_same_test(lines, failures), key=lambda index: _detail_count(lines, index))
    return sorted([*errors, best_explained])


def _possible_causes(lines: list[LogLine]) -> list[int]:
    """Choose among lines that only sound like errors.

    Those are common in healthy output, so one with a location comes first, then those near the end.
    """
    possible = _distinct(lines, _positions(lines, LineKind.POSSIBLE_ERROR))
    located = [index for index in possible if _has_location(lines, index)]
    if not located:
        located = [
            index for index in range(len(lines)) if _has_location(lines, index, itself=False)
        ]
    if not located and any("warning" in line.stripped.lower() for line in lines[-3:]):
        warnings = _positions(lines, LineKind.WARNING)  # They may have been made fatal.
        located = [index for index in warnings if HAS_LOCATION.search(lines[index].stripped)]
    near_end = [index for index in possible if index >= len(lines) - 12]
    return list(dict.fromkeys([*located[:1], *near_end, *possible[-1:], *possible[:1]]))


def _distinct(lines: list[LogLine], positions: list[int]) -> list[int]:
    """Keep the first of the messages that differ only in their numbers, paths and quotes."""
    first: dict[str, int] = {}
    for previous, index in pairwise([-2, *positions]):
        if not (index == previous + 1 and _are_one_pytest_error(lines[previous], lines[index])):
            first.setdefault(PATHS_AND_QUOTES.sub("", lines[index].template), index)
    return list(first.values())


def _are_one_pytest_error(one: LogLine, other: LogLine) -> bool:
    """pytest starts every line of an error's message with `E`."""
    return one.stripped.startswith("E ") and other.stripped.startswith("E ")


def _both_ends(positions: list[int], most: int, *, last: int) -> list[int]:
    """Shorten a list to `most` entries, of which `last` come from its end."""
    if len(positions) <= most:
        return positions
    return positions[: most - last] + positions[-last:]


def _has_location(lines: list[LogLine], index: int, *, itself: bool = True) -> bool:
    """Tell whether a message has a source location.

    It may stand in an indented stack frame on the next line or, with `itself`, in the message.
    """
    line, below = lines[index], lines[min(index + 1, len(lines) - 1)]
    if line.kind not in (LineKind.TEXT, LineKind.POSSIBLE_ERROR) or line.repeat:
        return False
    framed = below.kind is LineKind.FRAME and below.indent > line.indent
    return framed or (itself and bool(HAS_LOCATION.search(line.stripped)))


def _test_passed_between(lines: list[LogLine], error: int, failure: int) -> bool:
    """Tell whether some test passed between an error and a failure."""
    return any(line.kind is LineKind.PASS for line in lines[max(error, failure - 50) : failure])


def _explains(lines: list[LogLine], error: int, failures: list[int]) -> bool:
    """Tell whether an error is the first failed test's own: no earlier failure has details."""
    return all(index > error or _detail_count(lines, index) < 2 for index in failures[:50])


def _same_test(lines: list[LogLine], failures: list[int]) -> list[int]:
    """Return the failure lines that may be about the first failed test.

    A runner often names a test once as it fails and again with its details. So these are the lines
    that repeat its name, and any that have details.
    """
    first = lines[failures[0]].stripped
    name = max(re.findall(r"\w[\w ]*", first) or [first], key=len).strip()
    return [
        index for index in failures if name in lines[index].stripped or _detail_count(lines, index)
    ][:20]


def _detail_count(lines: list[LogLine], failure: int) -> int:
    """Count the stack frames and the compared values that follow a failure."""
    return sum(rank < 3 for rank, _ in _rank_after(lines, failure))


def _rank_after(lines: list[LogLine], cause: int) -> Iterator[Ranked]:
    """Rank the frames and the details that follow a cause."""
    block = _block_after(lines, cause)
    yield from _rank_frames(lines, block)
    details = [index for index in block if lines[index].kind is not LineKind.FRAME][:MOST_DETAILS]
    for order, index in enumerate(details):
        if COMPARISON.search(lines[index].stripped):
            yield 1.5 + order / 5, index
        elif not LIBRARY.search(lines[index].stripped):
            base_rank = 5 if lines[index].kind is LineKind.SOURCE else 3
            yield base_rank + order / 2, index


def _block_after(lines: list[LogLine], cause: int) -> list[int]:
    """List the lines after a cause that belong to it, less those that repeat."""
    block: list[int] = []
    for index in range(cause + 1, len(lines)):
        line = lines[index]
        is_next = index == cause + 1
        if _starts_new_topic(line, lines[cause], is_next=is_next) or len(block) > LONGEST_BLOCK:
            break
        if not line.repeat:
            block.append(index)
        elif line.kind is LineKind.TEXT and not line.indent:
            break
    return block


def _starts_new_topic(line: LogLine, cause: LogLine, *, is_next: bool) -> bool:
    """Tell whether a line below a cause is about something else. `is_next` if it is adjacent."""
    if line.template == cause.template:
        return True
    if line.kind is LineKind.TITLE and not line.stripped.endswith(":"):
        return True
    is_nested = line.indent > cause.indent or _are_one_pytest_error(cause, line)
    if line.kind in (LineKind.ERROR, LineKind.TITLE):
        return not (is_nested or is_next)
    if is_nested and COMPARISON.search(line.stripped):
        return False
    return line.kind in (*BOUNDARIES, LineKind.SUMMARY, LineKind.FAILURE)


def _rank_before(lines: list[LogLine], cause: int) -> Iterator[Ranked]:
    """Rank what leads up to a cause: its title, the frames of its trace, the nearest lines."""
    if re.match(r"\d+:\d+", lines[cause].stripped):  # A list under the name of its file.
        yield 1, _heading_of(lines, cause)
    frames = []
    is_adjacent = True  # Until a traceback's title or repeated output lies between.
    for index in range(cause - 1, -1, -1):
        line = lines[index]
        names_test = line.kind is LineKind.FAILURE and lines[cause].kind is not LineKind.FAILURE
        if line.kind is LineKind.TITLE or names_test:
            yield 2, index
            if line.stripped.startswith("Traceback"):
                is_adjacent = False
                continue
        if _ends_earlier_topic(line):
            break
        if line.repeat:
            is_adjacent = is_adjacent and (line.kind is not LineKind.TEXT or line.indent > 0)
        elif line.kind is LineKind.FRAME:
            frames.append(index)
        elif rank := _context_rank(line, lines[cause], cause - index, is_adjacent=is_adjacent):
            yield rank, index
    yield from _rank_frames(lines, frames)


def _heading_of(lines: list[LogLine], position: int) -> int:
    """Return the nearest line above that is indented less; the line itself if there is none."""
    for index in range(position - 1, -1, -1):
        if lines[index].indent < lines[position].indent:
            return index
    return position


def _ends_earlier_topic(line: LogLine) -> bool:
    """Tell whether a line above a cause belongs to something that came before it."""
    if line.kind is LineKind.FRAME:
        return line.stripped.startswith("at ")  # Such frames follow their error.
    return line.kind in (*BOUNDARIES, *CERTAIN_KINDS, LineKind.TITLE, LineKind.SUMMARY)


def _context_rank(
    line: LogLine, cause: LogLine, distance: int, *, is_adjacent: bool
) -> float | None:
    """Rank a line that stands `distance` lines above a cause; None if it is not worth showing."""
    is_marked_by_pytest = line.text.startswith("> ")  # As the line that failed.
    if is_marked_by_pytest and distance < LONGEST_BLOCK:
        return 1.8 if distance < 4 else 6
    if not is_adjacent or distance > 3:
        return None
    is_heading = line.indent < cause.indent
    if is_heading or line.kind is LineKind.POSSIBLE_ERROR or COMPARISON.search(line.stripped):
        return 2
    if line.indent or distance == 1:
        return 4 + distance
    return None


def _rank_frames(lines: list[LogLine], block: list[int]) -> Iterator[Ranked]:
    """Rank the frames that lie in the project, nearest first, each with the code that it ran."""
    all_frames = [index for index in block if lines[index].kind is LineKind.FRAME]
    frames = list({lines[index].stripped: index for index in all_frames}.values())  # No repeats.
    in_project = [index for index in frames if not LIBRARY.search(lines[index].stripped)]
    shown = in_project or frames[:2]
    for order, index in enumerate(_both_ends(shown, MOST_FRAMES, last=2)):
        yield 1 + order * 0.7, index
        if index + 1 < len(lines) and lines[index + 1].kind is LineKind.SOURCE:
            yield 4 + order, index + 1
