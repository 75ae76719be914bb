"""Who gets room first, and how much, so that no long item starves those below it."""

from collections.abc import Sequence

from satchel.packet.room import ENDLESS, Room
from satchel.records.packet import Detail, Item, Tier

BODY = 4000  # Characters of a task's body that stay whole at any budget that holds them.
SMALL = 700  # Characters. An item this small is never cut to leave room for a lower one.


def give_minimum(room: Room, items: Sequence[Item]) -> None:
    """Place what no budget can take away: required items, and details set by hand."""
    for item in items:
        of, detail = item.candidate, item.choice and item.choice.detail
        if detail == "whole" or (item.required and of.kind == "task" and not of.pieces):
            room.force(item, "whole")
        elif detail == "excerpt" or (item.required and of.core):
            room.force(item, "excerpt", (*of.core, *of.pieces[: detail == "excerpt"]))
        elif detail == "outline":
            room.force(item, "outline", of.outline)
        elif detail or item.required:
            room.force(item, "pointer")


def give_rest(room: Room, items: Sequence[Item], budget: int) -> None:
    """Hand out the remaining room, tier by tier."""
    chars = room.printer.meter.chars
    pins = [item for item in items if item.choice or item.candidate.tier == Tier.PINNED]
    others = [item for item in items if not (item.choice or item.candidate.tier == Tier.PINNED)]
    task = [item for item in others if item.candidate.kind == "task"]
    rules = [item for item in others if item.required and item.candidate.kind == "rule"]
    declared = [
        item
        for item in others
        if item.candidate.tier < Tier.INFERRED and item.candidate.kind != "task"
        if not (item.required and item.candidate.kind == "rule")
    ]
    code = [item for item in others if item.candidate.tier >= Tier.SCOPE]
    code = [item for item in code if item.candidate.kind != "rule"]

    urgent = [item for item in declared if item.candidate.tier == Tier.REQUIRED]
    _share(room, urgent, min(room.left // 2, budget // 4))
    # What the task's core takes does not count against its body.
    body_limits = [item.cost + max(BODY // chars, budget // 2) for item in task]
    for item, limit in zip(task, body_limits, strict=True):
        if _size(room, item) - _core(room, item) <= max(BODY // chars, budget // 2):
            room.grow(item, ENDLESS, "whole", ())
        room.grow(item, min(limit, item.cost + budget // 2), "excerpt", item.candidate.pieces)
    _rules(room, rules, budget // 3)
    _pins(room, pins)

    for item in declared:
        of = item.candidate
        limit = max(SMALL // chars, min(budget // 5, room.left // 2))
        if of.tier == Tier.SCOPE and of.most == "excerpt":  # Its other pieces compete by worth.
            room.grow(item, limit, "excerpt", of.pieces[:1])
            room.grow(item, limit, "pointer")
        else:
            room.grow(item, limit, of.most)
    declared = [i for i in declared if i.candidate.tier < Tier.SCOPE or i.candidate.most == "whole"]
    inferred = sum(room.printer.wanted(i.candidate) for i in code if i.candidate.most != "whole")
    floor = min(inferred, room.left // 3)
    for item in declared:
        if item.candidate.most == "whole":
            room.grow(item, item.cost + room.left - floor, "whole", ())
    _share(room, [i for i in declared if i.candidate.tier < Tier.SCOPE], (room.left - floor) // 3)
    _by_worth(room, code, ENDLESS)

    for item, limit in zip(task, body_limits, strict=True):
        room.grow(item, limit, "excerpt", item.candidate.pieces)
    _share(room, [item for item in pins if not (item.choice and item.choice.detail)], room.left)
    _share(room, declared, room.left)


def _rules(room: Room, rules: Sequence[Item], share: int) -> None:
    """Rule files are whole within their share. Past it, the weightiest sections go in."""
    rules = [item for item in rules if item.candidate.most != "pointer"]
    if sum(_size(room, item) for item in rules) <= share:
        for item in rules:
            room.grow(item, ENDLESS, "whole", ())
    _by_worth(room, rules, share - sum(item.cost for item in rules))


def _pins(room: Room, pins: Sequence[Item]) -> None:
    """Name every pin, make as many whole as fit, and give the rest half of what remains."""
    loose = [item for item in pins if not (item.choice and item.choice.detail)]
    floor = room.left // 2
    for item in loose:
        room.grow(item, item.cost + room.left - floor, "pointer")
    for item in sorted(loose, key=lambda each: room.printer.wanted(each.candidate)):
        room.grow(item, ENDLESS, "whole", ())
    for item in pins:
        if item.choice and item.choice.detail == "excerpt":
            room.grow(item, _size(room, item) // 2, "excerpt", item.candidate.pieces)
    _share(room, loose, room.left // 2)


def _share(room: Room, items: Sequence[Item], pool: int) -> None:
    """Split `pool` evenly. What a small item does not need goes to the larger ones."""
    if room.full:
        return
    waiting = [item for item in items if item.detail != "whole"]
    waiting.sort(key=lambda item: room.printer.wanted(item.candidate) - item.cost)
    floor = room.left - pool
    for done, item in enumerate(waiting):
        spare = room.left - floor
        # Among hundreds, an even split would buy nothing for any of them.
        portion = max(spare // (len(waiting) - done), min(spare, SMALL // room.printer.meter.chars))
        room.grow(item, item.cost + portion, _most(item))


def _by_worth(room: Room, items: Sequence[Item], pool: int) -> None:
    """Take pieces across items, the worthiest first, until `pool` is spent."""
    if room.full:
        return
    floor = max(0, room.left - pool)
    offers = [
        (piece, item)
        for item in items
        if item.detail != "whole" and item.candidate.most not in ("pointer", "omitted")
        for piece in (item.candidate.outline if _most(item) == "outline" else item.candidate.pieces)
        if piece.worth > 0
    ]
    for piece, item in sorted(offers, key=lambda offer: -offer[0].worth):
        spare = room.left - floor
        if room.printer.size(item.candidate, piece.start, piece.end) < spare:
            most: Detail = "outline" if _most(item) == "outline" else "excerpt"
            room.grow(item, item.cost + spare, most, [piece])


def _most(item: Item) -> Detail:
    return "whole" if item.choice else item.candidate.most


def _size(room: Room, item: Item) -> int:
    return room.size(item, room.free(item))


def _core(room: Room, item: Item) -> int:
    return sum(
        room.printer.size(item.candidate, each.start, each.end) for each in item.candidate.core
    )
