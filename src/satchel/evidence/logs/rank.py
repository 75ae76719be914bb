"""Rank a log's lines: the cause and its place first, then the summary, then what surrounds them.

A rank is a number, and the lowest is shown first: 0 is the first cause, up to 2 its frames and the
values that it compared, up to 3 titles and summaries, and above that, context and other incidents.
"""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from satchel.evidence.logs.kinds import (
    COMPARISON,
    HAS_LOCATION,
    LIBRARY,
    PROBLEM_KINDS,
    LineKind,
    kind_of,
    without_prefix,
)

MOST_CAUSES = 4
MOST_FRAMES = 8
MOST_DETAILS = 14
REPEATS = 4  # Lines of one shape with no alarm between them.
NUMBERS = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+")
PATHS_AND_QUOTES = re.compile(r"""(?<!\S)\S*(?:[/\\]|\.\w+[:(])\S*|['"`‘][^'"`’]{0,80}['"`’]""")
BAD_COUNT = re.compile(
    r"(?i)(?<![\w.])[1-9]\d* (?:\w+ )?(?:fail|error|problem)|(?:fail|error)\w*[:= ]+"
    r"[1-9]\d*(?! pas)|(?-i:FAIL)"
)
RESULT_KINDS = (LineKind.PASS, LineKind.FAILURE, LineKind.ERROR, LineKind.SUMMARY)
BOUNDARIES = (LineKind.PASS, LineKind.WARNING, LineKind.CONSEQUENCE)


class LogLine(Struct):
    number: int
    text: str
    bare: str  # Without its indent.
    kind: LineKind
    shape: str  # Without its numbers.
    repeat: bool = False  # One of a run of like lines, and not the first.

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.bare)


def classify(kept: dict[int, str]) -> list[LogLine]:
    """Classify each line in its context, and leave out blank lines and noise."""
    lines: list[LogLine] = []
    warned: LogLine | None = None
    trace: LogLine | None = None
    for number, raw in kept.items():
        text = without_prefix(raw).rstrip()
        bare = text.lstrip()
        line = LogLine(number, text, bare, kind_of(bare), NUMBERS.sub("0", bare))
        if line.kind in (LineKind.BLANK, LineKind.NOISE):
            continue
        last = lines[-1] if lines else line
        inside = line.indent > last.indent and last.number == number - 1
        if inside and last.kind is LineKind.FRAME and re.search(r"\d[,:] in \S+$", last.bare):
            line.kind = LineKind.SOURCE  # Whatever its words, this is the code that a frame ran.
        elif trace and line is not last and line.indent <= trace.indent:
            if last.indent > trace.indent:  # And this is the exception, whatever its name.
                line.kind = LineKind.ERROR
            trace = None
        elif warned and (line.kind is LineKind.SOURCE or line.indent > warned.indent):
            line.kind = line.kind if line.kind in RESULT_KINDS else LineKind.WARNING
        elif line.kind is LineKind.WARNING and re.search(r"(?i)warn|note|console", bare):
            warned = line
        trace = line if bare.startswith("Traceback (") else trace
        warned = warned if line.kind is LineKind.WARNING else None
        lines.append(line)
    _mark_repeats(lines)
    return lines


def _mark_repeats(lines: list[LogLine]) -> None:
    """Mark all but the first line of each shape that is mere chatter."""
    run: Counter[str] = Counter()
    chatter = set()
    for line in lines:
        if line.kind in (LineKind.ERROR, LineKind.FAILURE):
            run.clear()
        run[line.shape] += 1
        if run[line.shape] >= REPEATS:
            chatter.add(line.shape)
    seen = set()
    for line in lines:
        # Frames that differ only in their numbers are different places.
        key = re.sub(r"^#?\d+:? ", "", line.bare) if line.kind is LineKind.FRAME else line.shape
        line.repeat = line.shape in chatter and key in seen and line.kind is not LineKind.SUMMARY
        seen.add(key)


def looks_failed(lines: list[LogLine]) -> bool:
    """Tell from a log alone whether its command failed."""
    marks = [
        line for line in lines if line.kind in (LineKind.SUMMARY, LineKind.ERROR, LineKind.FAILURE)
    ]
    if not marks or marks[-1].kind is not LineKind.SUMMARY:
        return bool(marks) or any(
            line.kind in (LineKind.POSSIBLE_ERROR, LineKind.CONSEQUENCE) for line in lines[-5:]
        )
    return any(BAD_COUNT.search(line.bare) for line in marks if line.kind is LineKind.SUMMARY)


def rank_success(lines: list[LogLine]) -> list[LogLine]:
    """Return the line or two that say how a run went well."""
    summaries = [line for line in lines if line.kind is LineKind.SUMMARY]
    counting = [line for line in summaries if not re.match(r"\D*0\b", line.bare)]
    quiet = [line for line in lines[-20:] if line.kind is not LineKind.WARNING]
    return (counting or summaries)[::-1][:2] or (quiet or lines)[-1:]


def rank_failure(lines: list[LogLine]) -> list[LogLine]:
    """Return the lines worth showing, best first."""
    ranked: list[tuple[float, int]] = []
    anchors = _causes(lines)
    for order, anchor in enumerate(anchors):
        behind = 3 if order else 0  # The first incident is told before any other.
        ranked.append((behind, anchor))
        around = (*_rank_before(lines, anchor), *_rank_after(lines, anchor))
        ranked += [(rank + behind + order / 2, index) for rank, index in around]

    summaries = [index for index, line in enumerate(lines) if line.kind is LineKind.SUMMARY]
    if summaries:
        last = ([at for at in summaries if BAD_COUNT.search(lines[at].bare)] or summaries)[-1]
        near = [at for at in summaries if at != last and abs(at - last) <= 4]
        ranked += [(0.5, last), *((2.5, at) for at in near[-3:])]
    failures = {
        line.shape[:40]: at for at, line in _backwards(lines) if line.kind is LineKind.FAILURE
    }
    ranked += [(2 + 2 * order, at) for order, at in enumerate(sorted(failures.values())[:4])]

    # With no sure cause, the last words of a log are its likeliest explanation.
    sure = any(lines[anchor].kind in (LineKind.ERROR, LineKind.FAILURE) for anchor in anchors)
    for order, (at, line) in enumerate(_backwards(lines)):
        if order >= (5 if sure else 10) or (
            order and line.kind in (LineKind.PASS, LineKind.SUMMARY)
        ):
            break
        final = not order and (line.kind is LineKind.CONSEQUENCE or not summaries)
        telling = line.kind is LineKind.POSSIBLE_ERROR or not (sure or line.kind in BOUNDARIES)
        if (
            not line.repeat
            and (final or telling)
            and line.kind not in (LineKind.WARNING, LineKind.ERROR)
        ):
            ranked.append((2.9 + order if anchors else order, at))
    best = dict.fromkeys(index for _, index in sorted(ranked))
    return [lines[index] for index in best] or lines[-1:]


def _backwards(lines: list[LogLine]) -> Iterator[tuple[int, LogLine]]:
    return zip(range(len(lines) - 1, -1, -1), reversed(lines), strict=True)


def _causes(lines: list[LogLine]) -> list[int]:
    """Choose the lines that incidents are told from: the first cause, others, and the last."""
    found = {
        kind: [at for at, line in enumerate(lines) if line.kind is kind] for kind in PROBLEM_KINDS
    }
    errors, failures = found[LineKind.ERROR], found[LineKind.FAILURE]
    # An error that a passing test logged is no cause, where another test failed.
    errors = [
        at for at in errors if not (failures and _test_passed_between(lines, at, failures[0]))
    ]
    if failures and not (errors and _explains(lines, errors[0], failures)):
        errors = sorted(
            [*errors, max(_same_test(lines, failures), key=lambda at: _detail_count(lines, at))]
        )
    chosen = errors or found[LineKind.POSSIBLE_ERROR]
    distinct: dict[str, int] = {}
    for previous, at in zip([-2, *chosen], chosen, strict=False):
        continued = at == previous + 1 and lines[at].bare[:2] == lines[previous].bare[:2] == "E "
        if not continued:
            distinct.setdefault(PATHS_AND_QUOTES.sub("", lines[at].shape), at)
    anchors = list(distinct.values())
    if not errors:  # Vague alarms are common in healthy output, so those near the end count most.
        placed = [at for at in anchors if _has_location(lines, at)]
        placed = placed or [
            at for at in range(len(lines)) if _has_location(lines, at, itself=False)
        ]
        # Where nothing else has a place, warnings may have been made fatal.
        warnings = (at for at, line in enumerate(lines) if line.kind is LineKind.WARNING)
        if not placed and any("warning" in line.bare.lower() for line in lines[-3:]):
            placed = [at for at in warnings if HAS_LOCATION.search(lines[at].bare)]
        closing = [at for at in anchors if at >= len(lines) - 12]
        anchors = list(dict.fromkeys([*placed[:1], *closing, *anchors[-1:], *anchors[:1]]))
    return _both_ends(anchors, MOST_CAUSES, last=1)


def _both_ends(found: list[int], most: int, *, last: int) -> list[int]:
    """Shorten a list to `most` entries: its first ones, and its `last` ones."""
    return found if len(found) <= most else found[: most - last] + found[-last:]


def _has_location(lines: list[LogLine], at: int, *, itself: bool = True) -> bool:
    """Tell whether a message comes with a place, in its own line or indented below it."""
    line, below = lines[at], lines[min(at + 1, len(lines) - 1)]
    if line.kind not in (LineKind.TEXT, LineKind.POSSIBLE_ERROR) or line.repeat:
        return False
    framed = below.kind is LineKind.FRAME and below.indent > line.indent
    return framed or (itself and bool(HAS_LOCATION.search(line.bare)))


def _test_passed_between(lines: list[LogLine], error: int, failure: int) -> bool:
    """Tell whether some test passed between an error and a failure."""
    return any(line.kind is LineKind.PASS for line in lines[error:failure][-50:])


def _explains(lines: list[LogLine], error: int, failures: list[int]) -> bool:
    """Tell whether an error is the first failed test's own, or comes before any is told."""
    return all(at > error or _detail_count(lines, at) < 2 for at in failures[:50])


def _same_test(lines: list[LogLine], failures: list[int]) -> list[int]:
    """Return the first failure, and the later lines that bring it up again."""
    first = lines[failures[0]].bare
    name = max(re.findall(r"\w[\w ]*", first) or [first], key=len).strip()
    return [at for at in failures if name in lines[at].bare or _detail_count(lines, at)][:20]


def _detail_count(lines: list[LogLine], failure: int) -> int:
    """Count the places and comparisons that follow a failure."""
    return sum(rank < 3 for rank, _ in _rank_after(lines, failure))


def _rank_after(lines: list[LogLine], anchor: int) -> Iterator[tuple[float, int]]:
    """Rank what follows an alarm, up to the next thing that the log turns to."""
    block: list[int] = []
    head = lines[anchor]
    for at in range(anchor + 1, len(lines)):
        line = lines[at]
        deeper = line.indent > head.indent or line.bare[:2] == head.bare[:2] == "E "
        if line.kind is LineKind.TITLE and not line.bare.endswith(":"):
            ends = True
        elif line.kind in (LineKind.ERROR, LineKind.TITLE):
            ends = not deeper and at > anchor + 1
        elif deeper and COMPARISON.search(line.bare):
            ends = False
        else:
            ends = line.kind in (*BOUNDARIES, LineKind.SUMMARY, LineKind.FAILURE)
        if ends or line.shape == head.shape or len(block) > 200:
            break
        if not line.repeat:
            block.append(at)
        elif line.kind is LineKind.TEXT and not line.indent:
            break
    yield from _rank_frames(lines, block)
    details = [at for at in block if lines[at].kind is not LineKind.FRAME][:MOST_DETAILS]
    for order, at in enumerate(details):
        if COMPARISON.search(lines[at].bare):
            yield 1.5 + order / 5, at
        elif not LIBRARY.search(lines[at].bare):
            yield (5 if lines[at].kind is LineKind.SOURCE else 3) + order / 2, at


def _rank_before(lines: list[LogLine], anchor: int) -> Iterator[tuple[float, int]]:
    """Rank what leads up to an alarm: its title, the frames of its trace, the nearest lines."""
    if re.match(r"\d+:\d+", lines[anchor].bare):  # A list under the name of its file.
        above = (at for at in range(anchor, -1, -1) if lines[at].indent < lines[anchor].indent)
        yield 1, next(above, anchor)
    block = []
    near = True
    for at in range(anchor - 1, -1, -1):
        line = lines[at]
        own = line.kind is LineKind.FAILURE and lines[anchor].kind is not LineKind.FAILURE
        if line.kind is LineKind.TITLE or own:
            yield 2, at
            if line.bare.startswith("Traceback"):
                near = False
                continue
        trailing = line.kind is LineKind.FRAME and line.bare.startswith(
            "at "
        )  # An earlier trace's.
        if trailing or line.kind in (
            *BOUNDARIES,
            LineKind.TITLE,
            LineKind.SUMMARY,
            *PROBLEM_KINDS[:2],
        ):
            break
        if line.repeat and line.kind is LineKind.TEXT and not line.indent:
            near = False
        if line.repeat:
            continue
        if line.kind is LineKind.FRAME:
            block.append(at)
        elif anchor - at < 200 and line.bare.startswith("> ") and line.indent == 0:
            yield 1.8 if anchor - at < 4 else 6, at
        elif near and anchor - at <= 3:
            telling = COMPARISON.search(line.bare) or line.kind is LineKind.POSSIBLE_ERROR
            heading = line.indent < lines[anchor].indent
            if telling or heading or line.indent or at == anchor - 1:
                yield 2 if telling or heading else 4 + anchor - at, at
    yield from _rank_frames(lines, block)


def _rank_frames(lines: list[LogLine], block: list[int]) -> Iterator[tuple[float, int]]:
    """Rank a trace's own frames, nearest first, each with the code that it ran."""
    frames = {lines[at].bare: at for at in block if lines[at].kind is LineKind.FRAME}.values()
    own = [at for at in frames if not LIBRARY.search(lines[at].bare)] or list(frames)[:2]
    for order, at in enumerate(_both_ends(own, MOST_FRAMES, last=2)):
        yield 1 + order * 0.7, at
        if at + 1 < len(lines) and lines[at + 1].kind is LineKind.SOURCE:
            yield 4 + order, at + 1
