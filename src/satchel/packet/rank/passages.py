"""Find the best pieces of a file that the index keeps no sheet of: a test or a document."""

from collections.abc import Container, Iterable, Mapping, Sequence
from heapq import nlargest

from msgspec import Struct

from satchel.index.terms import flattened, opening, terms
from satchel.packet.lines import text_of
from satchel.records.code import Piece

CHECKED = 8


class Passage(Struct, frozen=True):
    piece: Piece
    share: float  # Of the key terms, by weight.
    shared: tuple[str, ...]


def best_passages(
    lines: Sequence[str],
    pieces: Sequence[Piece],
    key: Mapping[str, float],
    about: Iterable[str] = (),
) -> list[Passage]:
    """Return the pieces with most of the key terms, best first. `about` counts for each."""
    bodies = {piece: text_of(lines, piece.start, piece.end) for piece in pieces}
    # Plain searches narrow a long file down without splitting it.
    starts = {opening(term): weight for term, weight in key.items()}
    rough = {p: share_of(starts, flattened(body)) for p, body in bodies.items()}
    found = []
    for piece in nlargest(CHECKED, rough, key=rough.__getitem__):
        held = {*terms(bodies[piece]), *about}
        found.append(Passage(piece, share_of(key, held), tuple(t for t in key if t in held)))
    return sorted(found, key=lambda each: -each.share)


def share_of(key: Mapping[str, float], held: Container[str]) -> float:
    return sum(weight for term, weight in key.items() if term in held) / (sum(key.values()) or 1)
