"""Find the best units of a file that ranking does not cover: a test or a note."""

from collections.abc import Container, Iterable, Mapping
from heapq import nlargest

from msgspec import Struct

from satchel.index.terms import flattened, opening, terms
from satchel.packet.rank.reader import Reader
from satchel.records.code import Unit

CHECKED = 8


class Match(Struct, frozen=True):
    unit: Unit
    size: int
    share: float  # Of the wanted terms, by weight.
    shared: tuple[str, ...]  # Those that the unit itself has.


def best_units(
    reader: Reader, path: str, wanted: Mapping[str, float], about: Iterable[str] = ()
) -> list[Match]:
    """Return the units with most of the wanted terms, best first. `about` counts for each."""
    units = (unit for unit in reader.units(path) if unit.kind != "imports")
    texts = {unit: reader.text(path, unit.span) for unit in units}
    # Plain searches narrow a long file down without splitting it.
    starts = {opening(term): weight for term, weight in wanted.items()}
    rough = {unit: share_of(starts, flattened(text)) for unit, text in texts.items()}
    found = []
    for unit in nlargest(CHECKED, rough, key=rough.__getitem__):
        held = set(terms(texts[unit]))
        shared = tuple(term for term in wanted if term in held)
        found.append(Match(unit, len(texts[unit]), share_of(wanted, held.union(about)), shared))
    # A long unit has more words by chance.
    return sorted(found, key=lambda each: -each.share / (1 + each.size / 4000) ** 0.5)


def share_of(wanted: Mapping[str, float], held: Container[str]) -> float:
    found = sum(weight for term, weight in wanted.items() if term in held)
    return found / (sum(wanted.values()) or 1)
