"""Checklists: the `tasks.md` in which a spec lists its tasks."""

import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Part
from satchel.sources.markdown import FENCE, HEADING, ITEM, Heading, headings, prose
from satchel.sources.trackers.parts import borrowed, heading_key, part

BOX = lazy_pattern(r"([ \t]*)(?:[-*+]|\d{1,9}[.)])\s*\[ ?([^\]]?) ?\](?!\()(\\?\*(?!\*))?(.*)")
HEADING_BOX = lazy_pattern(r"(?:[-*+] +)?\[([^\]]?)\]\*? *")
CLOSES_LIST = lazy_pattern(r"([-*_])\1\1+\s*$|\*\*Checkpoint")
GENERIC = ("tasks", "task list", "implementation tasks", "implementation plan")
LONGEST_PREAMBLE = 1500

Naming = Callable[[str], tuple[str, str] | None]  # A box's text, as its id and the rest.


class Box(Struct, frozen=True):
    """A checkbox that is a task. Its lines run from `start` to `end`, counted from 1."""

    id: str
    title: str
    mark: str  # What stands in the box, in lower case.
    start: int
    head: str  # Its first line, as written.
    end: int = 0
    body: str = ""
    indent: int = 0
    starred: bool = False
    under: tuple[Heading, ...] = ()  # The headings above it, outermost first.

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"


class Checklist:
    """The boxes to which `naming` gives an id; other boxes are just text."""

    def __init__(self, text: str, naming: Naming) -> None:
        self.lines = text.split("\n")
        self._prose = dict(prose(self.lines))
        self.headings = headings(self.lines)
        found = list(self._boxes(naming)) or list(self._numbered_headings(naming))
        self._stops = sorted({each.start for each in found} | {h.start for h in self.headings})
        self.boxes = list(self._filled(found))

    def strays(self) -> list[int]:
        """Return the lines of the checkboxes, if none of them was taken for a task."""
        return [] if self.boxes else [n for n, line in self._prose.items() if BOX.match(line)]

    def prose(self) -> Iterator[str]:
        return iter(self._prose.values())

    def setting(self, box: Box) -> tuple[Part, ...]:
        """Quote the headings that a box is listed under, each with its opening words."""
        quoted = []
        for heading in box.under:
            if heading_key(heading.title) not in GENERIC:
                lines = self.lines[heading.start - 1 : self._next_stop(heading.start) - 1]
                text = "\n".join(line for line in lines if not CLOSES_LIST.match(line)).strip()
                # A heading with nothing below it would read as a card that was cut short.
                has_words = "\n" in text and len(text) <= LONGEST_PREAMBLE
                quoted.append(text if has_words else f"Listed under: {heading.title}")
        return borrowed(part("body", "", "\n\n".join(quoted)))

    def _boxes(self, naming: Naming) -> Iterator[Box]:
        for number, line in self._prose.items():
            if (found := BOX.match(line)) and (named := naming(found[4].strip())):
                mark, indent = found[2].strip().lower(), len(found[1].expandtabs(4))
                yield Box(*named, mark, number, line, indent=indent, starred=bool(found[3]))

    def _numbered_headings(self, naming: Naming) -> Iterator[Box]:
        """Read a list whose tasks are its numbered headings. Their boxes only give the status."""
        for heading in self.headings:
            own = HEADING_BOX.match(heading.title)
            if (named := naming(heading.title[own.end() if own else 0 :])) and named[0]:
                below = (self._prose.get(n, "") for n in range(heading.start + 1, heading.end + 1))
                ticks = {found[2].lower() == "x" for found in map(BOX.match, below) if found}
                mark = ""
                if own:
                    mark = own[1].strip().lower()
                elif True in ticks:
                    mark = "-" if False in ticks else "x"
                yield Box(
                    *named, mark, heading.start, heading.title, heading.end, indent=heading.level
                )

    def _filled(self, boxes: Sequence[Box]) -> Iterator[Box]:
        """Give each box its text and its headings."""
        starts = [each.start for each in boxes] + [len(self.lines) + 1]
        heading_starts = [each.start for each in self.headings]
        under: tuple[Heading, ...] = ()
        seen = 0
        for box, following in zip(boxes, starts[1:], strict=True):
            passed, seen = seen, bisect_left(heading_starts, box.start)
            above = (*under, *self.headings[passed:seen])
            under = tuple(each for each in above if each.level > 1 and each.end >= box.start)
            title, first = box.title, box.start
            if box.end:
                end = min(box.end, following - 1)
            else:
                end = self._item_end(box.start)
                while first < end and _wraps(self.lines[first]):
                    first += 1
                title = " ".join([title, *self.lines[box.start : first]])
            body = textwrap.dedent("\n".join(self.lines[first:end])).strip("\n")
            yield replace(box, title=" ".join(title.split()), end=end, body=body, under=under)

    def _item_end(self, start: int) -> int:
        """Find where an item ends: at the next task or heading, or where the whole list does."""
        stop = self._next_stop(start)
        ends = (n for n in range(start + 1, stop) if CLOSES_LIST.match(self._prose.get(n, "")))
        return next(ends, stop) - 1

    def _next_stop(self, line: int) -> int:
        at = bisect_right(self._stops, line)
        return self._stops[at] if at < len(self._stops) else len(self.lines) + 1


def _wraps(line: str) -> bool:
    """Tell whether a line carries on the paragraph above it."""
    starts_block = any(pattern.match(line.lstrip()) for pattern in (ITEM, FENCE, HEADING))
    return bool(line.strip()) and not starts_block and not line.lstrip().startswith((">", "|"))
