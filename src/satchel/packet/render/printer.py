"""Chosen lines of a candidate as a block of the packet, with every cut marked and its cost."""

from itertools import accumulate

from msgspec import Struct

from satchel.packet.lines import between, covered_by, runs_of, text_of
from satchel.packet.render.formats import SPELLINGS
from satchel.packet.render.meter import Meter
from satchel.records.packet import Candidate, Detail, Format
from satchel.records.text import one_line
from satchel.sources.secrets import MARK

REMEMBERED = 20_000  # Blocks. A workbench left open must not grow without end.


class Block(Struct, frozen=True):
    detail: Detail
    lines: int
    text: str
    cost: int
    flags: tuple[str, ...]


class Printer:
    """Prints in one format and counts with one meter. It remembers, so a refit is cheap."""

    def __init__(self, spelling: Format, meter: Meter) -> None:
        self.format, self.spelling, self.meter = spelling, SPELLINGS[spelling], meter
        self._blocks: dict[tuple[Candidate, Detail, int], Block] = {}
        self._offsets: dict[Candidate, list[int]] = {}
        self._wanted: dict[Candidate, int] = {}

    def block(self, candidate: Candidate, detail: Detail, lines: int) -> Block:
        key = (candidate, detail, lines)
        if key not in self._blocks:
            if len(self._blocks) > REMEMBERED:
                self._blocks.clear()
            self._blocks[key] = self._print(candidate, detail, lines)
        return self._blocks[key]

    def size(self, candidate: Candidate, start: int, end: int) -> int:
        """Count a run of lines, without heading or marks."""
        if candidate not in self._offsets:
            self._offsets[candidate] = [0, *accumulate(map(self.meter.count, candidate.lines))]
        offsets = self._offsets[candidate]
        return offsets[end] - offsets[start - 1]

    def wanted(self, candidate: Candidate) -> int:
        """Say about what a candidate would take with room to spare, without printing it."""
        if candidate not in self._wanted:
            pieces = candidate.outline if candidate.most == "outline" else candidate.pieces
            partial = candidate.most in ("excerpt", "outline")
            runs = runs_of(covered_by(pieces)) if partial else [candidate.span]
            text = "".join(text_of(candidate.lines, *run) for run in runs)
            marks = f"### {candidate.ref} — {candidate.reason}\n```\n```\n\n"
            if partial:
                marks += f"[cut: {candidate.ref}:100-200]\n" * len(runs)
            self._wanted[candidate] = self.meter.count(text + marks)
        return self._wanted[candidate]

    def _print(self, candidate: Candidate, detail: Detail, lines: int) -> Block:
        first, last = candidate.span
        cuts = [
            (start, end)
            for start, end in runs_of(between(first, last) & ~lines)
            if any(candidate.lines[at].strip() for at in range(start - 1, end))
        ]
        if lines and detail != "outline":
            detail = "whole" if all(_is_repeat(candidate, *cut) for cut in cuts) else "excerpt"
            lines = between(first, last) & ~sum(between(*cut) for cut in cuts)  # With the blanks.
        body = _outline(candidate, lines) if detail == "outline" else _quote(candidate, lines, cuts)
        flags = (*candidate.flags, "redacted") if MARK in body else candidate.flags
        labels = list(flags)
        if candidate.origin == "inferred":
            labels.insert(0, "inferred")
        if place := _place(candidate, detail, lines):
            labels.append(place)
        reason = candidate.reason
        if candidate.kind == "rule" and detail != "whole" and candidate.most != "pointer":
            reason += f"; read {'the rest' if lines else 'it'} before you start"
        text = self.spelling.item(candidate, detail, labels, reason, body)
        return Block(detail, lines, text, self.meter.count(text), flags)


def _place(candidate: Candidate, detail: Detail, lines: int) -> str:
    """Say how much is shown, and from which line, where the ref alone does not."""
    start = (lines & -lines).bit_length() - 1
    if detail in ("outline", "pointer") or not candidate.path or start <= 1:
        return "" if detail == "whole" else detail
    if detail == "whole":
        return f"from line {start}" if "::" in candidate.ref else ""
    if candidate.kind == "rule":
        return detail
    return f"excerpt from line {start}{_inside(candidate, 1, start, ' in ')}"


def _quote(candidate: Candidate, lines: int, cuts: list[tuple[int, int]]) -> str:
    if not lines:
        return ""
    parts = {start: text_of(candidate.lines, start, end) for start, end in runs_of(lines)}
    for start, end in cuts:
        if start == candidate.span[0] and candidate.path and candidate.kind != "rule":
            continue  # The heading says where it starts.
        path = candidate.short or candidate.path
        place = f"{path}:{start}-{end}" if path else f"rest in {candidate.ref}"
        about = _titles(candidate, start, end) or _inside(candidate, start, end + 1, "; next in ")
        mark = "as above" if _is_repeat(candidate, start, end) else f"cut: {place}{about}"
        parts[start] = f"[{mark}]\n"
    return "".join(text if text[-1] == "\n" else f"{text}\n" for _, text in sorted(parts.items()))


def _is_repeat(candidate: Candidate, start: int, end: int) -> bool:
    return not between(start, end) & ~covered_by(candidate.repeats)


def _outline(candidate: Candidate, lines: int) -> str:
    numbers = (number for start, end in runs_of(lines) for number in range(start, end + 1))
    rows = [
        f"{f'{number}: ' if candidate.path else ''}{candidate.lines[number - 1].rstrip()}\n"
        for number in numbers
    ]
    if covered_by(candidate.outline) & ~lines:
        rows.append(f"[cut: more in {candidate.short or candidate.ref}]\n")
    return "".join(rows)


def _inside(candidate: Candidate, cut: int, line: int, lead: str) -> str:
    """Name the innermost symbol that goes on at `line`, if its start is hidden in the cut."""
    around = [each for each in candidate.symbols if each.signature[0] < line <= each.end]
    return (
        f"{lead}{one_line(around[-1].name, 60)}"
        if around and around[-1].signature[0] >= cut
        else ""
    )


def _titles(candidate: Candidate, start: int, end: int) -> str:
    """Name the rules that a cut hides, so that an agent knows when it needs them."""
    if candidate.kind != "rule":
        return ""
    found = [piece.start for piece in candidate.outline if start <= piece.start <= end]
    titles = ", ".join(candidate.lines[line - 1].strip("# \n") for line in found[:12])
    return f"; {one_line(titles, 90)}" if titles else ""
