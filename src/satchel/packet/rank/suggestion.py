"""What inference hands to gather: units that the work may need, each with its reason."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from satchel.records.code import Span, Unit
from satchel.records.packet import Tier

HEADING = 110  # Characters: about what an item's heading and fence take.
# What one more item is reckoned to cost its reader, in characters. It is more than a heading,
# since a few whole functions are of more use than many scraps.
ATTENTION = 300

Place = tuple[str, Span]


class Suggestion(Struct, frozen=True):
    """A unit that is worth quoting or listing."""

    path: str
    unit: Unit
    size: int  # Characters of what would be quoted.
    likelihood: float  # The share of what the work edits and reads that it may expect.
    reason: str  # A few words, for the heading.
    chain: tuple[str, ...]  # What a person can check.
    kind: Literal["code", "test", "interface", "note"] = "code"
    tier: Tier = Tier.NEARBY
    named: bool = False
    symbol: str = ""  # The task's own spelling, if it names this as a symbol.
    flags: tuple[str, ...] = ()
    outline: tuple[Span, ...] = ()  # If only these lines of it are to be quoted.
    serves: tuple[Place, ...] = ()  # If it is of use only beside one of these units.

    @property
    def place(self) -> Place:
        return self.path, self.unit.span

    @property
    def score(self) -> float:
        """Return its likelihood for each thousand characters, by which units compete for room."""
        return 1000 * self.likelihood / (self.size + ATTENTION)


def merged(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Return one suggestion for each unit, the likeliest first.

    That is the one which would get room first, or else the earliest, with all of their grounds.
    """
    found: dict[Place, Suggestion] = {}
    for other in suggestions:
        first = found.setdefault(other.place, other)
        if first is other:
            continue
        if (other.tier, bool(other.outline)) < (first.tier, bool(first.outline)):
            first, other = other, first
        stands_alone = any(each.tier < Tier.NEARBY and not each.serves for each in (first, other))
        found[first.place] = replace(
            first,
            likelihood=max(first.likelihood, other.likelihood),
            chain=tuple(dict.fromkeys((*first.chain, *other.chain))),
            serves=() if stands_alone else (*first.serves, *other.serves),
        )
    return sorted(found.values(), key=lambda each: (-each.likelihood, each.place))


def short_name(unit: Unit) -> str:
    """Return the last part of a symbol's name, or all of a title."""
    if unit.kind == "imports":
        return "imports"
    return unit.name if " " in unit.name else unit.name.rpartition(".")[2]
