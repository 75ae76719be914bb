"""A spec's numbered requirements, and the pointers by which tasks cite them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Link, Part
from satchel.sources.markdown import Heading, headings, prose
from satchel.sources.trackers.parts import borrowed, part
from satchel.sources.trackers.specs import LONGEST_QUOTE, between

KEY = r"(?:[A-Z]{1,5}-?)?\d{1,4}(?:\.\d{1,4}){0,3}"
WORD = r"(?:Requirements?|Requisitos?|Exigences?|Anforderung(?:en)?|要件|要求|需求|요구사항)"
POINTER = lazy_pattern(
    rf"(?:Validates[*_]*:[*_ ]*{WORD}:?|{WORD}[*_]*[:：])([^\n]*)", re.IGNORECASE
)
CITED = lazy_pattern(rf"(?<![A-Za-z\d.])({KEY})(?: ?[-–—~〜] ?({KEY}))?(?![A-Za-z\d])")
TITLED = lazy_pattern(rf"\W*(?:[^\W\d]+ ?)??({KEY})(?!\w)")
LABELLED = lazy_pattern(
    rf"\s*(?:[-*+] +)?(?:\[.\] +)?\**((?=[A-Z]|\d+\.\d){KEY})(?!\w)[*.:： ]*(.*)"
)
COUNTED = lazy_pattern(r" {0,1}(\d{1,4})[.)] +(.*)")


class Criterion(Struct, frozen=True):
    """One criterion, or a requirement that has none of its own. Lines count from 1."""

    start: int
    end: int
    text: str
    under: Heading | None


def cited(text: str) -> list[tuple[str, str]]:
    """List what `_Requirements: 1.2, 3.1-3.4_` points at: a key, and the end of a range."""
    pointers = (re.sub(r"\([^()]*\)", "", each) for each in POINTER.findall(text))
    return [pair for pointer in pointers for pair in CITED.findall(pointer)]


class Requirements:
    """The criteria of a requirements document, by key.

    The key `1.2` means the line that starts with 1.2, or else item 2 under the heading of
    requirement 1.
    """

    def __init__(self, path: str, text: str) -> None:
        self._path, self._lines = path, text.split("\n")
        self._entries: dict[str, Criterion] = {}
        self._members: dict[str, list[str]] = {}  # By a requirement's key, those of its criteria.
        self._read()

    def resolve(self, pointers: Iterable[tuple[str, str]]) -> tuple[list[str], list[str]]:
        """Return the criteria that pointers lead to, and the pointers that lead nowhere."""
        keys, missing = [], []
        for first, last in pointers:
            for key in between(first, last):
                if key in self._members:  # A whole requirement stands for its criteria.
                    keys += self._members[key]
                elif key in self._entries:
                    keys.append(key)
                else:
                    missing.append(key)
        return list(dict.fromkeys(keys)), missing

    def texts(self, keys: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._entries[key].text for key in keys)

    def quote(self, keys: Sequence[str]) -> tuple[tuple[Part, ...], tuple[Link, ...]]:
        """Quote the criteria under their requirements' headings; if they are many, link them."""
        entries = sorted((self._entries[key] for key in keys), key=lambda entry: entry.start)
        parts: list[Part] = []
        links = []
        for under, group in groupby(entries, lambda entry: entry.under):
            own = list(group)
            parts += self._quoted(under, own)
            links.append(
                Link("note", f"{self._path}:{own[0].start}-{own[-1].end}", "it cites this")
            )
        fits = sum(len(each.text) for each in parts) <= LONGEST_QUOTE
        return (borrowed(parts), ()) if fits else ((), tuple(links))

    def _quoted(self, under: Heading | None, criteria: Sequence[Criterion]) -> tuple[Part, ...]:
        """Quote some criteria of one requirement, after its `**User Story:**` line."""
        lines = [line for each in criteria for line in self._lines[each.start - 1 : each.end]]
        if not under:
            return part("criteria", "", "\n".join(lines))
        opening = self._lines[under.start : criteria[0].start - 1][:3]
        story = [f"{line}\n" for line in opening if line.startswith("**") and line[-1] != "*"]
        return part("criteria", under.title, "\n".join(story + lines))

    def _read(self) -> None:
        found = {each.start: each for each in headings(self._lines)}
        numbered: dict[str, Heading] = {}
        nearest = None  # The last heading of any kind.
        owner = None  # The numbered heading that the line is under; `key` is its number.
        key = ""
        for number, line in prose(self._lines):
            if owner and number > owner.end:
                owner = None
            if heading := found.get(number):
                nearest = heading
                if titled := TITLED.match(heading.title[:80]):
                    key, owner = titled[1], heading
                    if key not in numbered or re.search(WORD, heading.title[:40]):
                        numbered[key] = heading
            elif labelled := LABELLED.match(line):
                self._add(labelled[1], number, labelled[2], owner or nearest)
            elif owner and (counted := COUNTED.match(line)):
                self._add(f"{key}.{counted[1]}", number, counted[2], owner)
        for key, heading in numbered.items():
            self._add_if_bare(key, heading)

    def _add_if_bare(self, key: str, heading: Heading) -> None:
        """Let a requirement that has no criteria stand as one criterion."""
        if key not in self._members and key not in self._entries:
            self._entries[key] = Criterion(heading.start + 1, heading.end, heading.title, heading)

    def _add(self, key: str, start: int, text: str, under: Heading | None) -> None:
        if key not in self._entries:
            rest = list(self._continuation(start))
            text = " ".join(" ".join([text, *rest]).split())
            self._entries[key] = Criterion(start, start + len(rest), text, under)
            self._members.setdefault(key.rpartition(".")[0], []).append(key)

    def _continuation(self, start: int) -> Iterator[str]:
        for number in range(start, len(self._lines)):
            line = self._lines[number]
            if not line.strip() or line[0] in "#`" or LABELLED.match(line) or COUNTED.match(line):
                return
            yield line
