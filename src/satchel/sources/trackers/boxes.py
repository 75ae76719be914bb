"""Parses a Markdown checklist, such as a spec's `tasks.md`, into boxes.

A `Box` is one checkbox with the text below it and the headings above it. Formats differ in how a
box gives its id, so each passes its own `Naming` function, and makes tasks of the result.
"""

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
GENERIC_HEADINGS = ("tasks", "task list", "implementation tasks", "implementation plan")
LONGEST_PREAMBLE = 1500  # Characters. Past this, a heading is quoted without the text below it.

# Splits a box's text into its id, which may be empty, and its title. None means it is no task.
Naming = Callable[[str], tuple[str, str] | None]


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
    starred: bool = False  # `- [ ]*` marks an optional task.
    under: tuple[Heading, ...] = ()  # The headings above it, outermost first.

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    def encloses(self, later: "Box") -> bool:
        """Tell whether a later box is indented further than this one, under the same headings."""
        return self.indent < later.indent and self.under == later.under


def count_boxes(text: str) -> int:
    """Estimate the number of boxes without parsing, to refuse a huge list early."""
    return text.count("[ ]") + text.lower().count("[x]")


class Checklist:
    """A Markdown file's tasks: the checkboxes that `naming` accepts. Other boxes are just text.

    If it accepts none, the headings to which it gives an id are the tasks.
    """

    def __init__(self, text: str, naming: Naming) -> None:
        self.lines = text.split("\n")
        self._prose = dict(prose(self.lines))
        self.headings = headings(self.lines)
        boxes = list(self._boxes(naming)) or list(self._numbered_headings(naming))
        # The lines at which the text of the box or heading before them ends.
        stops = {box.start for box in boxes} | {heading.start for heading in self.headings}
        self._stops = sorted(stops)
        self.boxes = list(self._with_bodies(boxes))

    def unnamed_box_lines(self) -> list[int]:
        """Return the lines of the checkboxes, if none of them was taken for a task."""
        if self.boxes:
            return []
        return [number for number, line in self._prose.items() if BOX.match(line)]

    def prose(self) -> Iterator[str]:
        return iter(self._prose.values())

    def heading_context(self, box: Box) -> tuple[Part, ...]:
        """Quote the headings that a box is listed under, each with the text that directly follows.

        A phase's heading often states the goal that its tasks share.
        """
        quoted = []
        for heading in box.under:
            if heading_key(heading.title) not in GENERIC_HEADINGS:
                lines = self.lines[heading.start - 1 : self._next_stop(heading.start) - 1]
                text = "\n".join(line for line in lines if not CLOSES_LIST.match(line)).strip()
                # A heading with nothing below it would read as a card that was cut short.
                has_words = "\n" in text and len(text) <= LONGEST_PREAMBLE
                quoted.append(text if has_words else f"Listed under: {heading.title}")
        return borrowed(part("body", "", "\n\n".join(quoted)))

    def _boxes(self, naming: Naming) -> Iterator[Box]:
        for number, line in self._prose.items():
            checkbox = BOX.match(line)
            if not checkbox:
                continue
            margin, mark, star, text = checkbox.groups()
            if named := naming(text.strip()):
                id, title = named
                yield Box(
                    id=id,
                    title=title,
                    mark=mark.strip().lower(),
                    start=number,
                    head=line,
                    indent=len(margin.expandtabs(4)),
                    starred=bool(star),
                )

    def _numbered_headings(self, naming: Naming) -> Iterator[Box]:
        """Read a list whose tasks are its numbered headings. Their boxes only give the status."""
        for heading in self.headings:
            checkbox = HEADING_BOX.match(heading.title)
            text = heading.title[checkbox.end() :] if checkbox else heading.title
            id, title = naming(text) or ("", "")
            if not id:
                continue
            mark = checkbox[1].strip().lower() if checkbox else self._mark_of_section(heading)
            yield Box(
                id=id,
                title=title,
                mark=mark,
                start=heading.start,
                head=heading.title,
                end=heading.end,
                indent=heading.level,
            )

    def _mark_of_section(self, heading: Heading) -> str:
        """Sum up the boxes under a heading: `x` if all are ticked, and `-` if only some are."""
        ticked = []
        for number in range(heading.start + 1, heading.end + 1):
            if checkbox := BOX.match(self._prose.get(number, "")):
                ticked.append(checkbox[2].lower() == "x")
        if not any(ticked):
            return ""
        return "x" if all(ticked) else "-"

    def _with_bodies(self, boxes: Sequence[Box]) -> Iterator[Box]:
        """Complete each box with its last line, its body and the headings above it."""
        starts = [box.start for box in boxes] + [len(self.lines) + 1]
        heading_starts = [heading.start for heading in self.headings]
        under: tuple[Heading, ...] = ()
        headings_seen = 0
        for box, next_start in zip(boxes, starts[1:], strict=True):
            # Only the previous box's headings and those since can be above this one.
            headings_before = bisect_left(heading_starts, box.start)
            candidates = (*under, *self.headings[headings_seen:headings_before])
            headings_seen = headings_before
            under = tuple(
                above for above in candidates if above.level > 1 and above.end >= box.start
            )
            title, title_end = box.title, box.start
            if box.end:  # It is a heading.
                end = min(box.end, next_start - 1)
            else:
                end = self._item_end(box.start)
                while title_end < end and _continues_paragraph(self.lines[title_end]):
                    title_end += 1
                title = " ".join([title, *self.lines[box.start : title_end]])
            body = textwrap.dedent("\n".join(self.lines[title_end:end])).strip("\n")
            yield replace(box, title=" ".join(title.split()), end=end, body=body, under=under)

    def _item_end(self, start: int) -> int:
        """Find where an item ends: at the next task or heading, or where the whole list does."""
        stop = self._next_stop(start)
        for number in range(start + 1, stop):
            if CLOSES_LIST.match(self._prose.get(number, "")):
                return number - 1
        return stop - 1

    def _next_stop(self, line: int) -> int:
        """Return the line of the next task or heading, or else the line after the last."""
        index = bisect_right(self._stops, line)
        return self._stops[index] if index < len(self._stops) else len(self.lines) + 1


def _continues_paragraph(line: str) -> bool:
    """Tell whether a line carries on the paragraph above it."""
    starts_block = any(pattern.match(line.lstrip()) for pattern in (ITEM, FENCE, HEADING))
    return bool(line.strip()) and not starts_block and not line.lstrip().startswith((">", "|"))
