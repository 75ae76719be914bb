"""What inference hands to gather."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from satchel.records.code import Piece

Kind = Literal["code", "test", "interface", "note"]


@dataclass(frozen=True, slots=True)
class Lead:
    """A file worth packing. Its pieces are best first, and their worth compares across leads."""

    path: str
    kind: Kind
    reason: str  # A few words, for the heading.
    chain: tuple[str, ...]  # What a person can check.
    pieces: tuple[Piece, ...]
    most: Literal["excerpt", "outline"] = "excerpt"  # An outline's pieces are signatures.


def merged(leads: Iterable[Lead]) -> list[Lead]:
    """Return one lead for each file, best first. A file's first lead gives the reason."""
    found: dict[str, Lead] = {}
    for lead in leads:
        first = found.get(lead.path, replace(lead, pieces=()))
        best: dict[tuple[int, int], Piece] = {}
        for piece in sorted((*first.pieces, *lead.pieces), key=lambda each: -each.worth):
            best.setdefault((piece.start, piece.end), piece)
        chain = tuple(dict.fromkeys((*first.chain, *lead.chain)))
        found[lead.path] = replace(first, chain=chain, pieces=tuple(best.values()))
    kept = (lead for lead in found.values() if lead.pieces)
    return sorted(kept, key=lambda lead: (-lead.pieces[0].worth, lead.path))
