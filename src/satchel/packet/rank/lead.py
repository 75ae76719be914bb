"""What inference hands to gather."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from satchel.packet.rank.parts import HEADING, MARK
from satchel.records.code import Piece
from satchel.sources.files import split_lines


class Lead(Struct, frozen=True):
    """A file worth packing. The worth of its pieces and signatures compares across leads."""

    path: str
    kind: Literal["code", "test", "interface", "note"]
    reason: str  # A few words, for the heading.
    chain: tuple[str, ...]  # What a person can check.
    pieces: tuple[Piece, ...] = ()  # Best first.
    outline: tuple[Piece, ...] = ()  # Signatures, which are worth packing without their bodies.

    @property
    def worth(self) -> float:
        return max((piece.worth for piece in (*self.pieces[:1], *self.outline)), default=0)


def merged(leads: Iterable[Lead]) -> list[Lead]:
    """Return one lead for each file, best first. A file's first lead gives its reason."""
    found: dict[str, Lead] = {}
    for lead in leads:
        first = found.setdefault(lead.path, lead)
        if first is not lead:
            found[lead.path] = replace(
                first,
                kind="code" if lead.kind == "code" else first.kind,
                chain=tuple(dict.fromkeys((*first.chain, *lead.chain))),
                pieces=_best_first((*first.pieces, *lead.pieces)),
                outline=_best_first((*first.outline, *lead.outline)),
            )
    kept = (lead for lead in found.values() if lead.worth)
    return sorted(kept, key=lambda lead: (-lead.worth, lead.path))


def worthiest(leads: Sequence[Lead], room: int, texts: Mapping[str, str]) -> list[Lead]:
    """Keep the worthiest pieces and signatures that about fill `room` characters."""
    lines = {lead.path: split_lines(texts[lead.path]) for lead in leads}
    offers = [(piece, lead.path) for lead in leads for piece in (*lead.pieces, *lead.outline)]
    opened, least = set(), 0.0
    for piece, path in sorted(offers, key=lambda offer: -offer[0].worth):
        room -= sum(map(len, lines[path][piece.start - 1 : piece.end]))
        room -= MARK if path in opened else MARK + HEADING
        opened.add(path)
        if room < 0:
            least = piece.worth
            break
    return merged(
        replace(
            lead,
            pieces=tuple(piece for piece in lead.pieces if piece.worth > least),
            outline=tuple(piece for piece in lead.outline if piece.worth > least),
        )
        for lead in leads
    )


def _best_first(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    best: dict[tuple[int, int], Piece] = {}
    for piece in sorted(pieces, key=lambda each: -each.worth):
        best.setdefault((piece.start, piece.end), piece)
    return tuple(best.values())
