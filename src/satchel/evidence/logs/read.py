"""Read a log of any size in bounded memory, keeping the lines that an excerpt could use."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from satchel.evidence.logs.kinds import PROBLEM_KINDS, LineKind, kind_of, without_prefix

TAIL = 4000  # Lines kept at the end of the log,
CONTEXT = 120  # and on each side of an error-like line of a new template,
WINDOWS = 12  # for this many lines of each kind.
WIDTH = 1500  # Bytes kept of a line.
MOST_TEMPLATES = 100_000
# A long line is cut before it can be redacted, so each cut is marked for `without_cut_edges`.
CUT = "\ue002"
CUT_EDGE = 120  # Characters on each side of a cut that may hold part of a secret.

ESCAPES = re.compile(rb"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}|[()].|[=>78M\\])")
CONTROLS = bytes([*range(9), *range(11, 32), 127])
# A line that has none of these words is never a reason to keep its neighbours.
KEYWORDS = (
    *(b"error", b"fail", b"exception", b"panic", b"fatal", b"assert", b"traceback", b" fault"),
    *(b"not ", b"no such", b"undefined", b"denied", b"passed", b"\xe2\x9c", b"\xe2\x97\x8f"),
)
STRONG_KEYWORDS = (
    *(b"error:", b"error[", b"error]", b": error", b"- error", b"exception:", b"panic", b"fatal"),
    *(b"traceback", b"failed ", b" failed", b"fail:", b"not ok", b"\xe2\x9c\x95", b"\xe2\x97\x8f"),
)
MOST_CANDIDATES = 1000


def relevant_lines(chunks: Iterable[bytes]) -> dict[int, str]:
    """Return, by line number, the log's last lines and those around its first errors.

    The work on most lines is done in bulk, since a large log is mostly repeats.
    """
    kept: dict[int, bytes] = {}
    recent: list[bytes] = []
    summaries: dict[int, bytes] = {}
    seen: set[bytes] = set()
    windows: Counter[LineKind] = Counter()
    count = wanted_to = 0
    for block in clean_blocks(chunks):
        lines = block.split(b"\n")
        recent = recent[-TAIL:] + lines
        count += len(lines)
        first = count - len(recent)
        spans = [(count - len(lines), wanted_to)]
        templates = block.translate(None, b"0123456789").lower().split(b"\n")
        if len(seen) > MOST_TEMPLATES:
            seen.clear()
        new = set(templates) - seen
        seen |= new
        for index in _first_with_keywords(templates, new):
            number = count - len(lines) + index
            kind = kind_of(without_prefix(lines[index].decode(errors="replace")).strip())
            if kind is LineKind.SUMMARY:
                summaries = dict([*summaries.items(), (number, lines[index])][-WINDOWS:])
            elif kind in (*PROBLEM_KINDS, LineKind.TITLE) and windows[kind] < WINDOWS:
                windows[kind] += 1
                wanted_to = number + CONTEXT
                spans.append((max(number - CONTEXT, first), wanted_to))
            if windows[LineKind.ERROR] == WINDOWS and kind is LineKind.ERROR:
                break  # A flood of errors: the first ones are kept, and so is the end.
        for start, end in spans:
            kept |= {number: recent[number - first] for number in range(start, min(end, count))}
    kept |= summaries
    kept |= enumerate(recent[-TAIL:], count - len(recent[-TAIL:]))
    return {number: kept[number].decode("utf-8-sig", "replace") for number in sorted(kept)}


def clean_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield runs of whole lines, with no colours or controls, and none of them long."""
    rest = b""
    for chunk in chunks:
        data = (rest + chunk).replace(b"\0", b"")
        # A carriage return ends a line, so what a progress bar drew over is still there.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1))
        rest = _shortened(data[end + 1 :])
        if end >= 0:
            yield _cleaned(data[:end])
    if rest:
        yield _cleaned(rest)


def without_cut_edges(line: str) -> str:
    """Drop the text next to each cut in a long line. Call this once the line is redacted.

    A cut may split a secret, or part it from its name, and redaction cannot recognise the rest.
    """
    if CUT not in line:
        return line
    first, *middle, last = line.split(CUT)
    pieces = [first[:-CUT_EDGE], *(each[CUT_EDGE:-CUT_EDGE] for each in middle), last[CUT_EDGE:]]
    return " … ".join(pieces)


def _cleaned(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.rstrip(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\x1b" in block:
        block = ESCAPES.sub(b"", block)
    lines = block.translate(None, CONTROLS).split(b"\n")
    return b"\n".join(map(_shortened, lines) if max(map(len, lines)) > WIDTH else lines)


def _shortened(line: bytes) -> bytes:
    """Keep a long line's two ends, and its first keyword with what follows."""
    if len(line) <= WIDTH:
        return line
    third = WIDTH // 3 - 4
    lowered, hidden = line.lower(), third - CUT_EDGE
    found = [at for word in KEYWORDS[:5] if (at := lowered.find(word, hidden, -hidden)) >= 0]
    middle = line[min(found) - third // 2 :][:third] if found else b""
    return CUT.encode().join(filter(None, (line[:third], middle, line[-third:])))


def _first_with_keywords(templates: list[bytes], new: set[bytes]) -> list[int]:
    """Return where each new template that holds a keyword first stands."""
    hits = _containing(KEYWORDS, new)
    if len(hits) > MOST_CANDIDATES:  # Judging each would be slow, and so many are not all errors.
        hits = _containing(STRONG_KEYWORDS, hits)
    if not hits:
        return []
    firsts = dict(zip(reversed(templates), range(len(templates) - 1, -1, -1), strict=True))
    return sorted(firsts[template] for template in hits)


def _containing(words: Iterable[bytes], templates: set[bytes]) -> set[bytes]:
    joined = b"\n".join(templates)
    return {
        template for word in words if word in joined for template in templates if word in template
    }
