"""Rank a log's lines: the cause and its place first, then the summary, then what surrounds them.

A rank is a number, and the lowest is shown first: 0 is the first cause, up to 2 its frames and the
values that it compared, up to 3 titles and summaries, and above that, context and other incidents.
"""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from satchel.evidence.logs.shapes import (
    ALARMS,
    COMPARISON,
    HAS_PLACE,
    LIBRARY,
    Kind,
    kind_of,
    unstamped,
)

INCIDENTS = 4
FRAMES = 8
DETAILS = 14
CHATTER = 4  # Lines of one shape with no alarm between them.
NUMBERS = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+")
PARTICULARS = re.compile(r"""(?<!\S)\S*(?:[/\\]|\.\w+[:(])\S*|['"`‘][^'"`’]{0,80}['"`’]""")
BAD_COUNT = re.compile(
    r"(?i)(?<![\w.])[1-9]\d* (?:\w+ )?(?:fail|error|problem)|(?:fail|error)\w*[:= ]+"
    r"[1-9]\d*(?! pas)|(?-i:FAIL)"
)
VERDICTS = (Kind.PASS, Kind.FAILURE, Kind.ERROR, Kind.SUMMARY)
BOUNDARIES = (Kind.PASS, Kind.WARNING, Kind.ECHO)


class Line(Struct):
    number: int
    text: str
    bare: str  # Without its indent.
    kind: Kind
    shape: str  # Without its numbers.
    repeat: bool = False  # One of a run of like lines, and not the first.

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.bare)


def classify(kept: dict[int, str]) -> list[Line]:
    """Classify each line in its context, and leave out blank lines and noise."""
    lines: list[Line] = []
    warned: Line | None = None
    trace: Line | None = None
    for number, raw in kept.items():
        text = unstamped(raw).rstrip()
        bare = text.lstrip()
        line = Line(number, text, bare, kind_of(bare), NUMBERS.sub("0", bare))
        if line.kind in (Kind.BLANK, Kind.NOISE):
            continue
        last = lines[-1] if lines else line
        inside = line.indent > last.indent and last.number == number - 1
        if inside and last.kind is Kind.FRAME and re.search(r"\d[,:] in \S+$", last.bare):
            line.kind = Kind.SOURCE  # Whatever its words, this is the code that a frame ran.
        elif trace and line is not last and line.indent <= trace.indent:
            if last.indent > trace.indent:  # And this is the exception, whatever its name.
                line.kind = Kind.ERROR
            trace = None
        elif warned and (line.kind is Kind.SOURCE or line.indent > warned.indent):
            line.kind = line.kind if line.kind in VERDICTS else Kind.WARNING
        elif line.kind is Kind.WARNING and re.search(r"(?i)warn|note|console", bare):
            warned = line
        trace = line if bare.startswith("Traceback (") else trace
        warned = warned if line.kind is Kind.WARNING else None
        lines.append(line)
    _mark_repeats(lines)
    return lines


def _mark_repeats(lines: list[Line]) -> None:
    """Mark all but the first line of each shape that is mere chatter."""
    run: Counter[str] = Counter()
    chatter = set()
    for line in lines:
        if line.kind in (Kind.ERROR, Kind.FAILURE):
            run.clear()
        run[line.shape] += 1
        if run[line.shape] >= CHATTER:
            chatter.add(line.shape)
    seen = set()
    for line in lines:
        # Frames that differ only in their numbers are different places.
        key = re.sub(r"^#?\d+:? ", "", line.bare) if line.kind is Kind.FRAME else line.shape
        line.repeat = line.shape in chatter and key in seen and line.kind is not Kind.SUMMARY
        seen.add(key)


def looks_failed(lines: list[Line]) -> bool:
    """Tell from a log alone whether its command failed."""
    marks = [line for line in lines if line.kind in (Kind.SUMMARY, Kind.ERROR, Kind.FAILURE)]
    if not marks or marks[-1].kind is not Kind.SUMMARY:
        return bool(marks) or any(line.kind in (Kind.TROUBLE, Kind.ECHO) for line in lines[-5:])
    return any(BAD_COUNT.search(line.bare) for line in marks if line.kind is Kind.SUMMARY)


def rank_success(lines: list[Line]) -> list[Line]:
    """Return the line or two that say how a run went well."""
    summaries = [line for line in lines if line.kind is Kind.SUMMARY]
    counting = [line for line in summaries if not re.match(r"\D*0\b", line.bare)]
    quiet = [line for line in lines[-20:] if line.kind is not Kind.WARNING]
    return (counting or summaries)[::-1][:2] or (quiet or lines)[-1:]


def rank_failure(lines: list[Line]) -> list[Line]:
    """Return the lines worth showing, best first."""
    ranked: list[tuple[float, int]] = []
    anchors = _anchors(lines)
    for order, anchor in enumerate(anchors):
        behind = 3 if order else 0  # The first incident is told before any other.
        ranked.append((behind, anchor))
        around = (*_before(lines, anchor), *_after(lines, anchor))
        ranked += [(rank + behind + order / 2, index) for rank, index in around]

    summaries = [index for index, line in enumerate(lines) if line.kind is Kind.SUMMARY]
    if summaries:
        last = ([at for at in summaries if BAD_COUNT.search(lines[at].bare)] or summaries)[-1]
        near = [at for at in summaries if at != last and abs(at - last) <= 4]
        ranked += [(0.5, last), *((2.5, at) for at in near[-3:])]
    failures = {line.shape[:40]: at for at, line in _backwards(lines) if line.kind is Kind.FAILURE}
    ranked += [(2 + 2 * order, at) for order, at in enumerate(sorted(failures.values())[:4])]

    # With no sure cause, the last words of a log are its likeliest explanation.
    sure = any(lines[anchor].kind in (Kind.ERROR, Kind.FAILURE) for anchor in anchors)
    for order, (at, line) in enumerate(_backwards(lines)):
        if order >= (5 if sure else 10) or (order and line.kind in (Kind.PASS, Kind.SUMMARY)):
            break
        final = not order and (line.kind is Kind.ECHO or not summaries)
        telling = line.kind is Kind.TROUBLE or not (sure or line.kind in BOUNDARIES)
        if not line.repeat and (final or telling) and line.kind not in (Kind.WARNING, Kind.ERROR):
            ranked.append((2.9 + order if anchors else order, at))
    best = dict.fromkeys(index for _, index in sorted(ranked))
    return [lines[index] for index in best] or lines[-1:]


def _backwards(lines: list[Line]) -> Iterator[tuple[int, Line]]:
    return zip(range(len(lines) - 1, -1, -1), reversed(lines), strict=True)


def _anchors(lines: list[Line]) -> list[int]:
    """Choose the lines that incidents are told from: the first cause, others, and the last."""
    found = {kind: [at for at, line in enumerate(lines) if line.kind is kind] for kind in ALARMS}
    errors, failures = found[Kind.ERROR], found[Kind.FAILURE]
    # An error that a passing test logged is no cause, where another test failed.
    errors = [at for at in errors if not (failures and _survived(lines, at, failures[0]))]
    if failures and not (errors and _explains(lines, errors[0], failures)):
        errors = sorted(
            [*errors, max(_same_test(lines, failures), key=lambda at: _told(lines, at))]
        )
    chosen = errors or found[Kind.TROUBLE]
    distinct: dict[str, int] = {}
    for previous, at in zip([-2, *chosen], chosen, strict=False):
        continued = at == previous + 1 and lines[at].bare[:2] == lines[previous].bare[:2] == "E "
        if not continued:
            distinct.setdefault(PARTICULARS.sub("", lines[at].shape), at)
    anchors = list(distinct.values())
    if not errors:  # Vague alarms are common in healthy output, so those near the end count most.
        placed = [at for at in anchors if _placed(lines, at)]
        placed = placed or [at for at in range(len(lines)) if _placed(lines, at, itself=False)]
        # Where nothing else has a place, warnings may have been made fatal.
        warnings = (at for at, line in enumerate(lines) if line.kind is Kind.WARNING)
        if not placed and any("warning" in line.bare.lower() for line in lines[-3:]):
            placed = [at for at in warnings if HAS_PLACE.search(lines[at].bare)]
        closing = [at for at in anchors if at >= len(lines) - 12]
        anchors = list(dict.fromkeys([*placed[:1], *closing, *anchors[-1:], *anchors[:1]]))
    return _both_ends(anchors, INCIDENTS, last=1)


def _both_ends(found: list[int], most: int, *, last: int) -> list[int]:
    """Shorten a list to `most` entries: its first ones, and its `last` ones."""
    return found if len(found) <= most else found[: most - last] + found[-last:]


def _placed(lines: list[Line], at: int, *, itself: bool = True) -> bool:
    """Tell whether a message comes with a place, in its own line or indented below it."""
    line, below = lines[at], lines[min(at + 1, len(lines) - 1)]
    if line.kind not in (Kind.TEXT, Kind.TROUBLE) or line.repeat:
        return False
    framed = below.kind is Kind.FRAME and below.indent > line.indent
    return framed or (itself and bool(HAS_PLACE.search(line.bare)))


def _survived(lines: list[Line], error: int, failure: int) -> bool:
    """Tell whether some test passed between an error and a failure."""
    return any(line.kind is Kind.PASS for line in lines[error:failure][-50:])


def _explains(lines: list[Line], error: int, failures: list[int]) -> bool:
    """Tell whether an error is the first failed test's own, or comes before any is told."""
    return all(at > error or _told(lines, at) < 2 for at in failures[:50])


def _same_test(lines: list[Line], failures: list[int]) -> list[int]:
    """Return the first failure, and the later lines that bring it up again."""
    first = lines[failures[0]].bare
    name = max(re.findall(r"\w[\w ]*", first) or [first], key=len).strip()
    return [at for at in failures if name in lines[at].bare or _told(lines, at)][:20]


def _told(lines: list[Line], failure: int) -> int:
    """Count the places and comparisons that follow a failure."""
    return sum(rank < 3 for rank, _ in _after(lines, failure))


def _after(lines: list[Line], anchor: int) -> Iterator[tuple[float, int]]:
    """Rank what follows an alarm, up to the next thing that the log turns to."""
    block: list[int] = []
    head = lines[anchor]
    for at in range(anchor + 1, len(lines)):
        line = lines[at]
        deeper = line.indent > head.indent or line.bare[:2] == head.bare[:2] == "E "
        if line.kind is Kind.TITLE and not line.bare.endswith(":"):
            ends = True
        elif line.kind in (Kind.ERROR, Kind.TITLE):
            ends = not deeper and at > anchor + 1
        elif deeper and COMPARISON.search(line.bare):
            ends = False
        else:
            ends = line.kind in (*BOUNDARIES, Kind.SUMMARY, Kind.FAILURE)
        if ends or line.shape == head.shape or len(block) > 200:
            break
        if not line.repeat:
            block.append(at)
        elif line.kind is Kind.TEXT and not line.indent:
            break
    yield from _frames(lines, block)
    details = [at for at in block if lines[at].kind is not Kind.FRAME][:DETAILS]
    for order, at in enumerate(details):
        if COMPARISON.search(lines[at].bare):
            yield 1.5 + order / 5, at
        elif not LIBRARY.search(lines[at].bare):
            yield (5 if lines[at].kind is Kind.SOURCE else 3) + order / 2, at


def _before(lines: list[Line], anchor: int) -> Iterator[tuple[float, int]]:
    """Rank what leads up to an alarm: its title, the frames of its trace, the nearest lines."""
    if re.match(r"\d+:\d+", lines[anchor].bare):  # A list under the name of its file.
        above = (at for at in range(anchor, -1, -1) if lines[at].indent < lines[anchor].indent)
        yield 1, next(above, anchor)
    block = []
    near = True
    for at in range(anchor - 1, -1, -1):
        line = lines[at]
        own = line.kind is Kind.FAILURE and lines[anchor].kind is not Kind.FAILURE
        if line.kind is Kind.TITLE or own:
            yield 2, at
            if line.bare.startswith("Traceback"):
                near = False
                continue
        trailing = line.kind is Kind.FRAME and line.bare.startswith("at ")  # An earlier trace's.
        if trailing or line.kind in (*BOUNDARIES, Kind.TITLE, Kind.SUMMARY, *ALARMS[:2]):
            break
        if line.repeat and line.kind is Kind.TEXT and not line.indent:
            near = False
        if line.repeat:
            continue
        if line.kind is Kind.FRAME:
            block.append(at)
        elif anchor - at < 200 and line.bare.startswith("> ") and line.indent == 0:
            yield 1.8 if anchor - at < 4 else 6, at
        elif near and anchor - at <= 3:
            telling = COMPARISON.search(line.bare) or line.kind is Kind.TROUBLE
            heading = line.indent < lines[anchor].indent
            if telling or heading or line.indent or at == anchor - 1:
                yield 2 if telling or heading else 4 + anchor - at, at
    yield from _frames(lines, block)


def _frames(lines: list[Line], block: list[int]) -> Iterator[tuple[float, int]]:
    """Rank a trace's own frames, nearest first, each with the code that it ran."""
    frames = {lines[at].bare: at for at in block if lines[at].kind is Kind.FRAME}.values()
    own = [at for at in frames if not LIBRARY.search(lines[at].bare)] or list(frames)[:2]
    for order, at in enumerate(_both_ends(own, FRAMES, last=2)):
        yield 1 + order * 0.7, at
        if at + 1 < len(lines) and lines[at + 1].kind is Kind.SOURCE:
            yield 4 + order, at + 1
