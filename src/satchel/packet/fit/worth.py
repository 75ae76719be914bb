"""Hand out room piece by piece across items, the worthiest first."""

from collections.abc import Sequence

from msgspec.structs import replace

from satchel.packet.fit.allocator import ENDLESS, MARK, Room
from satchel.records.code import Piece
from satchel.records.packet import Detail, Item

SMALL = 800  # Characters. An item this small is never cut to leave room for a lower one.
FILLER = 0.15  # Of the worth of a piece that did not fit: what another needs to take its place.
BULK = 0.9  # Of the room for code. Nested rules may come with it, at a cost not known in advance.

Offer = tuple[Piece, Item, Detail]


def by_worth(room: Room, items: Sequence[Item], pool: int) -> None:
    """Take pieces across items, the worthiest first, until `pool` is spent.

    A smaller piece may use a gap that a worthier one cannot. Of code, a far weaker one may not.
    """
    floor, least = max(0, room.left - pool), 0.0
    offers = [] if room.full else _with_rules_costed(room, _offers(items))
    _in_bulk(room, offers, int(BULK * (room.left - floor)))
    for piece, item, detail in offers:
        of, spare = item.candidate, room.left - floor
        if piece.worth < least or room.full:
            break
        if not room.holds(item, piece):
            grew = room.printer.size(of, piece.start, piece.end) < spare and room.grow(
                item, item.cost + spare, "excerpt" if item.detail == "excerpt" else detail, [piece]
            )
            if not grew and of.kind != "rule" and spare * room.printer.meter.chars < SMALL:
                least = max(least, piece.worth * FILLER)


def _in_bulk(room: Room, offers: Sequence[Offer], pool: int) -> None:
    """Take the leading code that is sure to fit with one printing of each item, and not many."""
    chosen: dict[str, tuple[Item, list[Piece]]] = {}
    for piece, item, detail in offers:
        of = item.candidate
        pool -= room.printer.size(of, piece.start, piece.end) + MARK
        if of.ref not in chosen:
            pool -= room.printer.block(of, "pointer", 0).cost
        if pool < 0 or of.kind == "rule":
            break
        if detail == "excerpt":
            chosen.setdefault(of.ref, (item, []))[1].append(piece)
    for item, pieces in chosen.values():
        room.grow(item, ENDLESS, "excerpt", pieces)


def _offers(items: Sequence[Item]) -> list[Offer]:
    """List the pieces and signatures that have a worth, best first, with the detail of each."""
    offers: list[Offer] = []
    for item in items:
        if item.detail != "whole" and item.candidate.most not in ("pointer", "omitted"):
            pieces = () if richest(item) == "outline" else item.candidate.pieces
            offers += [(piece, item, "excerpt") for piece in pieces if piece.worth > 0]
            offers += [(line, item, "outline") for line in item.candidate.outline if line.worth > 0]
    return sorted(offers, key=lambda offer: -offer[0].worth)


def _with_rules_costed(room: Room, offers: list[Offer]) -> list[Offer]:
    """Lower what brings a nested rule to the most that all such pieces are worth with its cost."""
    bringing = {item.ref: item for _, item, _ in offers if item.candidate.rules}
    for rule, cost in room.rule_costs(bringing.values()).items():
        gain, spent, most = 0.0, cost, 0.0
        own = [at for at, offer in enumerate(offers) if rule in offer[1].candidate.rules]
        for piece, item, _ in (offers[at] for at in own):
            size = room.printer.size(item.candidate, piece.start, piece.end)
            gain, spent = gain + piece.worth * size, spent + size
            most = max(most, gain / spent)
        for at in own:
            piece, item, detail = offers[at]
            offers[at] = replace(piece, worth=min(piece.worth, most)), item, detail
    return sorted(offers, key=lambda offer: -offer[0].worth)


def richest(item: Item) -> Detail:
    return "whole" if item.choice else item.candidate.most
