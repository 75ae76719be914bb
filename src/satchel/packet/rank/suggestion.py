"""A suggestion: a unit that the work may need, with its likelihood and its reason.

Every source of inference yields these, and `gather.units` turns them into candidates.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from satchel.index.kinds import is_document
from satchel.records.code import Span, Unit
from satchel.records.packet import Tier

HEADING = 110  # Characters: about what an item's heading and fence take.
# What one more item is reckoned to cost its reader, in characters. It is more than a heading,
# since a few whole functions are of more use than many scraps.
ATTENTION = 300

Place = tuple[str, Span]  # A path, and some lines of that file.


class Suggestion(Struct, frozen=True):
    """A unit that is worth quoting or listing.

    Its tier says which. One of `Tier.NEARBY` is at most listed, and any other is offered for
    quoting.
    """

    path: str
    unit: Unit
    size: int  # Characters of what would be quoted.
    likelihood: float  # The share of what the work edits and reads that it may expect.
    reason: str  # A few words, for the heading.
    chain: tuple[str, ...]  # What a person can check.
    kind: Literal["code", "test", "interface", "note"] = "code"
    tier: Tier = Tier.NEARBY
    named: bool = False  # The task names or quotes it, so it gets room before the guesses.
    symbol: str = ""  # The task's own spelling, if it names this as a symbol.
    flags: tuple[str, ...] = ()
    outline: tuple[Span, ...] = ()  # If only these lines of it are to be quoted.
    serves: tuple[Place, ...] = ()  # If it is of use only beside one of these units.

    @property
    def place(self) -> Place:
        return self.path, self.unit.span

    @property
    def is_quoted(self) -> bool:
        """Whether it is offered for quoting. Fit may still find no room for it."""
        return self.tier < Tier.NEARBY

    @property
    def score(self) -> float:
        """Return its likelihood for each thousand characters, by which units compete for room."""
        return 1000 * self.likelihood / (self.size + ATTENTION)


def merged(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Combine the suggestions that are for the same lines, and return all, the likeliest first."""
    by_place: dict[Place, Suggestion] = {}
    for suggestion in suggestions:
        earlier = by_place.setdefault(suggestion.place, suggestion)
        if earlier is not suggestion:
            by_place[suggestion.place] = _combined(earlier, suggestion)
    return sorted(by_place.values(), key=lambda one: (-one.likelihood, one.place))


def _combined(earlier: Suggestion, later: Suggestion) -> Suggestion:
    """Keep the suggestion that would get room first, with the higher likelihood and both chains.

    Within one tier, a whole unit is preferred to an outline, and then the earlier to the later.
    """
    kept, other = earlier, later
    if (later.tier, bool(later.outline)) < (earlier.tier, bool(earlier.outline)):
        kept, other = later, earlier
    stands_alone = any(one.is_quoted and not one.serves for one in (kept, other))
    serves = () if stands_alone else (*kept.serves, *other.serves)
    return replace(
        kept,
        likelihood=max(kept.likelihood, other.likelihood),
        chain=tuple(dict.fromkeys((*kept.chain, *other.chain))),
        serves=serves,
    )


def kind_of(path: str) -> Literal["code", "note"]:
    return "note" if is_document(path) else "code"


def short_name(unit: Unit) -> str:
    """Return a unit's name without its class, as `total` for `Cart.total`. A title stays whole."""
    if unit.kind == "imports":
        return "imports"
    return unit.name if " " in unit.name else unit.name.rpartition(".")[2]
