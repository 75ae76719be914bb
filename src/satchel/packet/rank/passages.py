"""Find the units of one file that have the task's terms.

This is for files that are not on the shortlist and so have no ranking, such as tests and notes.
"""

from collections.abc import Container, Iterable, Mapping
from heapq import nlargest

from msgspec import Struct

from satchel.index.terms import common_prefix, flattened, terms
from satchel.packet.rank.reader import Reader
from satchel.records.code import Unit

CHECKED = 8  # Units of a file that are split into terms, after a rough search of all of them.


class Match(Struct, frozen=True):
    """A unit, and how well it matches the wanted terms."""

    unit: Unit
    size: int
    share: float  # Of the wanted terms, by weight.
    shared: tuple[str, ...]  # Those that the unit itself has.


def best_units(
    reader: Reader, path: str, wanted: Mapping[str, float], about: Iterable[str] = ()
) -> list[Match]:
    """Return the few units of a file with most of the wanted terms, best first.

    Every unit is credited with the terms in `about`, such as those of the file's name.
    """
    units = (unit for unit in reader.units(path) if unit.kind != "imports")
    texts = {unit: reader.text(path, unit.span) for unit in units}
    # Splitting text into terms is slow, so substring searches first narrow the file down.
    prefixes = {common_prefix(term): weight for term, weight in wanted.items()}
    rough_shares = {unit: share_of(prefixes, flattened(text)) for unit, text in texts.items()}
    matches = []
    for unit in nlargest(CHECKED, rough_shares, key=rough_shares.__getitem__):
        held = set(terms(texts[unit]))
        shared = tuple(term for term in wanted if term in held)
        matches.append(Match(unit, len(texts[unit]), share_of(wanted, held.union(about)), shared))
    # A long unit has more words by chance.
    return sorted(matches, key=lambda match: -match.share / (1 + match.size / 4000) ** 0.5)


def share_of(wanted: Mapping[str, float], held: Container[str]) -> float:
    """Return what part of the wanted terms, by weight, is in `held`: a set of terms, or a text."""
    held_weight = sum(weight for term, weight in wanted.items() if term in held)
    return held_weight / (sum(wanted.values()) or 1)
