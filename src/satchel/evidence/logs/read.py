"""Read a log of any size in bounded memory, keeping the lines that an excerpt could use.

Those are its last lines, its last summaries, and a window around each of its first errors. A large
log is mostly repeats, so each line is reduced to a *template*, its text in lower case without
digits. Only the first line of a template is looked at, and only if it holds a keyword.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from satchel.evidence.logs.kinds import PROBLEM_KINDS, LineKind, kind_of, without_prefix

TAIL = 4000  # Lines kept at the end of the log,
CONTEXT = 120  # and on each side of an error-like line of a new template,
WINDOWS = 12  # for this many lines of each kind.
WIDTH = 1500  # Bytes kept of a line.
MOST_TEMPLATES = 100_000  # That are remembered. Past this, all are forgotten.
# A long line is cut before it can be redacted, so each cut is marked for `without_cut_edges`.
CUT = "\ue002"
CUT_EDGE = 120  # Characters on each side of a cut that may hold part of a secret.

ESCAPES = re.compile(rb"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}|[()].|[=>78M\\])")
CONTROLS = bytes([*range(9), *range(11, 32), 127])
# A line that has none of these words is never a reason to keep its neighbours.
ERROR_WORDS = (b"error", b"fail", b"exception", b"panic", b"fatal")
KEYWORDS = (
    *ERROR_WORDS,
    *(b"assert", b"traceback", b" fault"),
    *(b"not ", b"no such", b"undefined", b"denied", b"passed", b"\xe2\x9c", b"\xe2\x97\x8f"),
)
STRONG_KEYWORDS = (
    *(b"error:", b"error[", b"error]", b": error", b"- error", b"exception:", b"panic", b"fatal"),
    *(b"traceback", b"failed ", b" failed", b"fail:", b"not ok", b"\xe2\x9c\x95", b"\xe2\x97\x8f"),
)
MOST_CANDIDATES = 1000  # Templates of one block. With more, only the strong keywords count.


def relevant_lines(chunks: Iterable[bytes]) -> dict[int, str]:
    """Return, by line number from 0, the log's last lines and those around its first errors."""
    scanner = _Scanner()
    for block in clean_blocks(chunks):
        scanner.read(block)
    return scanner.result()


class _Scanner:
    """Reads a log one block of lines at a time, and holds on to the relevant ones."""

    def __init__(self) -> None:
        self._count = 0  # Of the lines read so far.
        self._recent: list[bytes] = []  # The last of them: a block, and the TAIL before it.
        self._kept: dict[int, bytes] = {}  # The lines in windows.
        self._summaries: dict[int, bytes] = {}
        self._seen: set[bytes] = set()  # Templates.
        self._windows: Counter[LineKind] = Counter()
        self._window_end = 0  # Of the latest window, which may reach into the next block.

    def read(self, block: bytes) -> None:
        lines = block.split(b"\n")
        block_start = self._count
        self._count += len(lines)
        self._recent = self._recent[-TAIL:] + lines
        self._keep(block_start, self._window_end)
        for index in self._lines_to_judge(block):
            number, line = block_start + index, lines[index]
            kind = kind_of(without_prefix(line.decode(errors="replace")).strip())
            if kind is LineKind.SUMMARY:
                self._summaries = dict([*self._summaries.items(), (number, line)][-WINDOWS:])
            elif kind in (*PROBLEM_KINDS, LineKind.TITLE) and self._windows[kind] < WINDOWS:
                self._windows[kind] += 1
                self._window_end = number + CONTEXT
                self._keep(number - CONTEXT, self._window_end)
            if kind is LineKind.ERROR and self._windows[kind] == WINDOWS:
                break  # A flood of errors: the first ones are kept, and so is the end.

    def result(self) -> dict[int, str]:
        self._keep(self._count - TAIL, self._count)
        kept = self._kept | self._summaries
        return {number: kept[number].decode("utf-8-sig", "replace") for number in sorted(kept)}

    def _lines_to_judge(self, block: bytes) -> list[int]:
        """Return the positions in a block of the lines that have a keyword and a new template."""
        # This works on the whole block at once, which is far quicker than a loop over its lines.
        templates = block.translate(None, b"0123456789").lower().split(b"\n")
        if len(self._seen) > MOST_TEMPLATES:
            self._seen.clear()
        new = set(templates) - self._seen
        self._seen |= new
        return _first_with_keywords(templates, new)

    def _keep(self, start: int, end: int) -> None:
        """Keep the lines from `start` to just before `end`, as far as they are at hand."""
        first = self._count - len(self._recent)
        for number in range(max(start, first), min(end, self._count)):
            self._kept[number] = self._recent[number - first]


def clean_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a log in blocks of whole lines, without colours or control characters.

    A line of more than `WIDTH` bytes is shortened, with `CUT` in place of what was taken out.
    """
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
    inner = [piece[CUT_EDGE:-CUT_EDGE] for piece in middle]
    return " … ".join([first[:-CUT_EDGE], *inner, last[CUT_EDGE:]])


def _cleaned(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.rstrip(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\x1b" in block:
        block = ESCAPES.sub(b"", block)
    lines = block.translate(None, CONTROLS).split(b"\n")
    if max(map(len, lines)) > WIDTH:
        return b"\n".join(map(_shortened, lines))
    return b"\n".join(lines)


def _shortened(line: bytes) -> bytes:
    """Cut a long line to its two ends, and the text around the first error word between them."""
    if len(line) <= WIDTH:
        return line
    third = WIDTH // 3 - 4  # This leaves room for the two marks.
    shown = third - CUT_EDGE  # Of each end, once `without_cut_edges` has trimmed it.
    lowered = line.lower()
    positions = [lowered.find(word, shown, -shown) for word in ERROR_WORDS]
    pieces = [line[:third], line[-third:]]
    if hits := [position for position in positions if position >= 0]:
        start = min(hits) - third // 2
        pieces.insert(1, line[start : start + third])
    return CUT.encode().join(pieces)


def _first_with_keywords(templates: list[bytes], new: set[bytes]) -> list[int]:
    """Return where each new template that holds a keyword first stands."""
    hits = _containing(KEYWORDS, new)
    if len(hits) > MOST_CANDIDATES:  # Judging each would be slow, and so many are not all errors.
        hits = _containing(STRONG_KEYWORDS, hits)
    if not hits:
        return []
    # Going backwards, the first position of each template is the one that stays.
    firsts = dict(zip(reversed(templates), range(len(templates) - 1, -1, -1), strict=True))
    return sorted(firsts[template] for template in hits)


def _containing(words: Iterable[bytes], templates: set[bytes]) -> set[bytes]:
    """Return the templates that hold one of `words`. A word that none holds costs one search."""
    joined = b"\n".join(templates)
    return {
        template for word in words if word in joined for template in templates if word in template
    }
