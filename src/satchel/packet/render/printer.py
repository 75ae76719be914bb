"""Print the chosen lines of a candidate as a block of the packet, and count what it costs.

Each cut is marked. A set of lines is an `int` with one bit for each line: see `packet.lines`.
"""

from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from satchel.graph.refs import lines_ref
from satchel.packet.lines import between, covered_by, is_blank, runs_of, spelled_lines, text_of
from satchel.packet.render.formats import SPELLINGS
from satchel.packet.render.meter import Meter
from satchel.records.code import Span
from satchel.records.packet import SECTION_OF, Candidate, Detail, Format
from satchel.records.text import one_line
from satchel.sources.secrets import MARK, redact
from satchel.sources.text_files import is_notebook

NOTEBOOK_LINES = "lines count its cells, as in `satchel show`"
REMEMBERED = 20_000  # Blocks. A workbench left open must not grow without end.


class Block(Struct, frozen=True):
    """One item as it is printed. `lines` is the set of its candidate's lines that it quotes."""

    detail: Detail
    lines: int
    text: str
    cost: int
    flags: tuple[str, ...]


class Printer:
    """Prints in one format and counts with one meter.

    It caches what it prints and counts by candidate, so fitting the same candidates again is cheap.
    """

    def __init__(self, spelling: Format, meter: Meter) -> None:
        self.format, self.spelling, self.meter = spelling, SPELLINGS[spelling], meter
        self._blocks: dict[tuple[Candidate, Detail, int, int], Block] = {}
        self._offsets: dict[Candidate, list[int]] = {}
        self._full_costs: dict[Candidate, int] = {}

    def block(self, candidate: Candidate, detail: Detail, lines: int, elsewhere: int = 0) -> Block:
        """Print a set of a candidate's lines. `elsewhere` has those that other items quote.

        The block may differ from what was asked for. Blank lines are filled in, and an excerpt that
        lacks nothing, or only what an earlier item says, is whole.
        """
        key = (candidate, detail, lines, elsewhere if lines else 0)
        if key not in self._blocks:
            if len(self._blocks) > REMEMBERED:
                self._blocks.clear()
            self._blocks[key] = self._print(*key)
        return self._blocks[key]

    def size(self, candidate: Candidate, start: int, end: int) -> int:
        """Count a run of lines, without heading or marks."""
        first, last = candidate.span
        if candidate not in self._offsets:
            sizes = map(self.meter.count, candidate.lines[first - 1 : last])
            self._offsets[candidate] = [0, *accumulate(sizes)]
        offsets = self._offsets[candidate]
        return offsets[end - first + 1] - offsets[start - first]

    def full_cost(self, candidate: Candidate) -> int:
        """Estimate a candidate's cost at its fullest detail, without printing it."""
        if candidate not in self._full_costs:
            runs = [candidate.span]
            marks = f"### {candidate.ref} — {candidate.reason}\n```\n```\n\n"
            if candidate.max_detail in ("excerpt", "outline"):
                units = candidate.outline if candidate.max_detail == "outline" else candidate.units
                runs = runs_of(covered_by(units))
                marks += f"[cut: {candidate.ref}:100-200]\n" * len(runs)
            text = "".join(text_of(candidate.lines, *run) for run in runs)
            self._full_costs[candidate] = self.meter.count(text + marks)
        return self._full_costs[candidate]

    def _print(self, candidate: Candidate, detail: Detail, lines: int, elsewhere: int) -> Block:
        cuts = _cuts(candidate, lines)
        if detail == "outline":
            body = _outline(candidate, lines)
        elif lines:
            only_repeats = all(_holders(candidate, *cut) for cut in cuts)
            detail = "whole" if only_repeats else "excerpt"
            # A gap of blank lines is quoted, and not marked.
            lines = between(*candidate.span) & ~sum(between(*cut) for cut in cuts)
            body = _quote(candidate, lines, cuts, elsewhere)
        else:
            body = ""
        flags = (*candidate.flags, "redacted") if MARK in body else candidate.flags
        labels = _labels(candidate, detail, lines, flags)
        reason = _reason(candidate, detail, lines)
        text = self.spelling.item(candidate, detail, labels, reason, body)
        return Block(detail, lines, text, self.meter.count(text), flags)


def _cuts(candidate: Candidate, lines: int) -> list[Span]:
    """Return the runs of a candidate's lines that are outside a set, and are not all blank."""
    missing = between(*candidate.span) & ~lines
    return [run for run in runs_of(missing) if not is_blank(candidate.lines, *run)]


def _reason(candidate: Candidate, detail: Detail, lines: int) -> str:
    """Return the reason for a heading. That of a rule file which was cut asks for it to be read."""
    if candidate.kind == "rule" and detail != "whole" and candidate.max_detail != "pointer":
        unread = "the rest" if lines else "it"
        return f"{candidate.reason}; read {unread} before you start"
    return candidate.reason


def _labels(candidate: Candidate, detail: Detail, lines: int, flags: Sequence[str]) -> list[str]:
    """Return what a heading says in brackets: origin, flags, the unit's name and its lines."""
    labels = list(flags)
    if candidate.origin in ("scouted", "inferred"):
        labels.insert(0, candidate.origin)
    ref_is_a_range = candidate.ref != candidate.path and "::" not in candidate.ref
    if candidate.likelihood and ref_is_a_range:  # Only a suggested unit has a likelihood.
        unit = candidate.units[0]
        if unit.name:
            labels.append(unit.name if unit.kind == "imports" else f"in {unit.name}")
    if place := _place(candidate, detail, lines):
        labels.append(place)
    if lines and is_notebook(candidate.path):
        labels.append(NOTEBOOK_LINES)
    return labels


def _place(candidate: Candidate, detail: Detail, lines: int) -> str:
    """Return the label that says how much is shown, such as `excerpt, lines 4-9`; or nothing."""
    if not candidate.path or not candidate.lines:
        return "" if detail == "whole" else detail
    if detail == "excerpt":
        return f"excerpt, {spelled_lines(runs_of(lines))}"
    if detail not in ("outline", "pointer"):
        return _lines_of_whole(candidate, lines)
    if candidate.kind == "rule" or _ref_gives_lines(candidate) or _is_whole_file(candidate):
        return detail
    return f"{detail} of {spelled_lines([candidate.span])}"


def _lines_of_whole(candidate: Candidate, lines: int) -> str:
    """Spell the lines of a whole item, unless its ref already says which they are.

    A whole source file still gets its range, since an agent edits by line number.
    """
    first, last = candidate.span
    is_long_code = SECTION_OF[candidate.kind] == "source" and first < last
    is_obvious = _ref_gives_lines(candidate) or (_is_whole_file(candidate) and not is_long_code)
    if not lines or (is_obvious and lines == between(first, last)):
        return ""
    return spelled_lines(runs_of(lines))


def _ref_gives_lines(candidate: Candidate) -> bool:
    return candidate.ref == lines_ref(candidate.path, candidate.span)


def _is_whole_file(candidate: Candidate) -> bool:
    return candidate.span == (1, len(candidate.lines))


def _quote(candidate: Candidate, lines: int, cuts: Sequence[Span], elsewhere: int) -> str:
    """Join the runs of lines, with a mark for each cut."""
    if not lines:
        return ""
    parts = {start: text_of(candidate.lines, start, end) for start, end in runs_of(lines)}
    heading_gives_start = candidate.path and candidate.kind != "rule"
    for start, end in cuts:
        if not (start == candidate.span[0] and heading_gives_start):
            parts[start] = _cut_mark(candidate, start, end, elsewhere)
    # A file's last line may have no line end, and nor has a piece of a long line.
    return "".join(parts[start].removesuffix("\n") + "\n" for start in sorted(parts))


def _cut_mark(candidate: Candidate, start: int, end: int, elsewhere: int) -> str:
    """Return the line that stands for some cut lines, and says where to find them."""
    if holders := _holders(candidate, start, end):
        return f"[as in {holders}]\n"
    path = candidate.short or candidate.path
    place = lines_ref(path, (start, end)) if path else f"rest in {candidate.ref}"
    if not between(start, end) & ~elsewhere:
        return f"[in another item: {place}]\n"
    about = _titles(candidate, start, end) or _function_after(candidate, start, end)
    return f"[cut: {place}{about}]\n"


def _holders(candidate: Candidate, start: int, end: int) -> str:
    """Name the earlier items that say all of some lines; nothing if any of the lines is new."""
    if not candidate.repeats or between(start, end) & ~covered_by(candidate.repeats):
        return ""
    names = (
        repeat.name for repeat in candidate.repeats if repeat.start <= end and start <= repeat.end
    )
    return ", ".join(dict.fromkeys(names))


def _outline(candidate: Candidate, lines: int) -> str:
    """Print a set of lines one by one, each with its number if they are a file's."""
    rows = []
    for start, end in runs_of(lines):
        for number in range(start, end + 1):
            prefix = f"{number}: " if candidate.path else ""
            rows.append(f"{prefix}{candidate.lines[number - 1].rstrip()}\n")
    if covered_by(candidate.outline) & ~lines:
        rows.append(f"[cut: more in {candidate.short or candidate.ref}]\n")
    return "".join(rows)


def _function_after(candidate: Candidate, start: int, end: int) -> str:
    """Name the innermost symbol that goes on after a cut, if the cut hides its start."""
    around = [symbol for symbol in candidate.symbols if symbol.signature[0] <= end < symbol.end]
    if not around:
        return ""
    innermost = around[-1]
    if innermost.signature[0] < start:
        return ""
    return f"; next in {one_line(redact(innermost.name), 60)}"


def _titles(candidate: Candidate, start: int, end: int) -> str:
    """Name the rules that a cut hides, so that an agent knows when it needs them."""
    if candidate.kind != "rule":
        return ""
    heading_lines = [unit.start for unit in candidate.outline if start <= unit.start <= end]
    titles = ", ".join(candidate.lines[line - 1].strip("# \n") for line in heading_lines[:12])
    return f"; {one_line(titles, 90)}" if titles else ""
