"""A spec's numbered requirements, and the pointers by which tasks cite them.

A Kiro task ends with a line such as `_Requirements: 1.2, 3.1-3.4_`. `cited` reads that line, and
`Requirements` finds and quotes the criteria that its keys name.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Link, Part
from satchel.sources.markdown import Heading, headings, prose
from satchel.sources.trackers.parts import borrowed, part
from satchel.sources.trackers.specs import LONGEST_QUOTE, expand_range

KEY = r"(?:[A-Z]{1,5}-?)?\d{1,4}(?:\.\d{1,4}){0,3}"
WORD = r"(?:Requirements?|Requisitos?|Exigences?|Anforderung(?:en)?|要件|要求|需求|요구사항)"
POINTER = lazy_pattern(
    rf"(?:Validates[*_]*:[*_ ]*{WORD}:?|{WORD}[*_]*[:：])([^\n]*)", re.IGNORECASE
)
CITED = lazy_pattern(rf"(?<![A-Za-z\d.])({KEY})(?: ?[-–—~〜] ?({KEY}))?(?![A-Za-z\d])")
NUMBERED_HEADING = lazy_pattern(rf"\W*(?:[^\W\d]+ ?)??({KEY})(?!\w)")
KEYED_LINE = lazy_pattern(
    rf"\s*(?:[-*+] +)?(?:\[.\] +)?\**((?=[A-Z]|\d+\.\d){KEY})(?!\w)[*.:： ]*(.*)"
)
NUMBERED_ITEM = lazy_pattern(r" {0,1}(\d{1,4})[.)] +(.*)")


class Criterion(Struct, frozen=True):
    """One criterion, or a requirement that has none of its own. Lines count from 1."""

    start: int
    end: int
    text: str
    under: Heading | None


def cited(text: str) -> list[tuple[str, str]]:
    """List the ranges that `_Requirements: 1.2, 3.1-3.4_` points at, as first and last keys.

    The last is empty for a single key, so this gives `("1.2", "")` and `("3.1", "3.4")`.
    """
    ranges = []
    for pointer in POINTER.findall(text):
        without_remarks = re.sub(r"\([^()]*\)", "", pointer)
        ranges += CITED.findall(without_remarks)
    return ranges


class Requirements:
    """The criteria of a requirements document, by key.

    The key `1.2` means the line that starts with 1.2, or else item 2 under the heading of
    requirement 1.
    """

    def __init__(self, path: str, text: str) -> None:
        self._path, self._lines = path, text.split("\n")
        self._criteria: dict[str, Criterion] = {}
        self._members: dict[str, list[str]] = {}  # By a requirement's key, those of its criteria.
        self._read()

    def resolve(self, pointers: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
        """Return the criteria that pointers lead to, and the pointers that lead nowhere."""
        keys, missing = [], []
        for first, last in pointers:
            for key in expand_range(first, last):
                if key in self._members:  # A whole requirement stands for its criteria.
                    keys += self._members[key]
                elif key in self._criteria:
                    keys.append(key)
                else:
                    missing.append(key)
        return list(dict.fromkeys(keys)), missing

    def texts(self, keys: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._criteria[key].text for key in keys)

    def quote(self, keys: Sequence[str]) -> tuple[tuple[Part, ...], tuple[Link, ...]]:
        """Return parts that quote the criteria or, if those would be too long, links to them."""
        criteria = [self._criteria[key] for key in keys]
        criteria.sort(key=lambda criterion: criterion.start)
        parts: list[Part] = []
        links = []
        for heading, under_heading in groupby(criteria, lambda criterion: criterion.under):
            group = list(under_heading)
            parts += self._quoted(heading, group)
            ref = f"{self._path}:{group[0].start}-{group[-1].end}"
            links.append(Link("note", ref, "it cites this"))
        if sum(len(quoted.text) for quoted in parts) <= LONGEST_QUOTE:
            return borrowed(parts), ()
        return (), tuple(links)

    def _quoted(self, under: Heading | None, criteria: Sequence[Criterion]) -> tuple[Part, ...]:
        """Quote some criteria of one requirement, after its `**User Story:**` line."""
        lines = []
        for criterion in criteria:
            lines += self._lines[criterion.start - 1 : criterion.end]
        if not under:
            return part("criteria", "", "\n".join(lines))
        opening = self._lines[under.start : criteria[0].start - 1][:3]
        story = [f"{line}\n" for line in opening if line.startswith("**") and line[-1] != "*"]
        return part("criteria", under.title, "\n".join(story + lines))

    def _read(self) -> None:
        """Index the criteria: lines that start with a key, and items under a numbered heading."""
        heading_at = {heading.start: heading for heading in headings(self._lines)}
        numbered: list[tuple[str, Heading]] = []
        nearest = None  # The last heading of any kind.
        owner = None  # The numbered heading that the line is under; `key` is its number.
        key = ""
        for number, line in prose(self._lines):
            if owner and number > owner.end:
                owner = None
            if heading := heading_at.get(number):
                nearest = heading
                if title := NUMBERED_HEADING.match(heading.title[:80]):
                    key, owner = title[1], heading
                    numbered.append((key, heading))
            elif keyed := KEYED_LINE.match(line):
                self._add(keyed[1], number, keyed[2], owner or nearest)
            elif owner and (item := NUMBERED_ITEM.match(line)):
                self._add(f"{key}.{item[1]}", number, item[2], owner)
        self._add_bare_requirements(numbered)

    def _add_bare_requirements(self, numbered: Sequence[tuple[str, Heading]]) -> None:
        """Let each requirement that has no criteria stand as one criterion.

        Of two headings with one number, the one that says "Requirement" is preferred.
        """
        bare: dict[str, Criterion] = {}
        for key, heading in numbered:
            if key in self._members or key in self._criteria:
                continue
            if key not in bare or re.search(WORD, heading.title[:40]):
                bare[key] = Criterion(heading.start + 1, heading.end, heading.title, heading)
        self._criteria |= bare

    def _add(self, key: str, start: int, text: str, under: Heading | None) -> None:
        """Record the criterion that starts at a line, unless its key is taken."""
        if key not in self._criteria:
            rest = list(self._continuation(start))
            text = " ".join(" ".join([text, *rest]).split())
            self._criteria[key] = Criterion(start, start + len(rest), text, under)
            self._members.setdefault(key.rpartition(".")[0], []).append(key)

    def _continuation(self, start: int) -> Iterator[str]:
        """Yield the lines after line `start` that continue its criterion."""
        for number in range(start, len(self._lines)):
            line = self._lines[number]
            if (
                not line.strip()
                or line[0] in "#`"
                or KEYED_LINE.match(line)
                or NUMBERED_ITEM.match(line)
            ):
                return
            yield line
