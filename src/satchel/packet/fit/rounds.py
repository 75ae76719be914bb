"""Who gets room first, and how much, so that no long item starves those below it."""

from collections import defaultdict
from collections.abc import Sequence

from satchel.packet.fit.allocator import ENDLESS, Room
from satchel.packet.fit.worth import SMALL, by_worth, richest
from satchel.packet.lines import covered_by
from satchel.records.packet import Item, Tier

BODY = 4000  # Characters of a task's body that stay whole at any budget that holds them.


def give_minimum(room: Room, items: Sequence[Item]) -> None:
    """Place what no budget can take away: required items, and details set by hand."""
    for item in items:
        of, detail = item.candidate, item.choice and item.choice.detail
        if detail == "whole" or (item.required and of.kind == "task" and not of.pieces):
            room.force(item, "whole")
        elif detail == "excerpt":
            room.force(item, "excerpt", (*of.core, *of.pieces[:1]))
        elif item.required and of.core:
            room.force(item, "excerpt", of.core)
        elif detail == "outline":
            room.force(item, "outline", of.outline)
        elif detail or item.required:
            room.force(item, "pointer")


def give_rest(room: Room, items: Sequence[Item], budget: int) -> None:
    """Hand out the remaining room, tier by tier, and then what is left in the same order."""
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[_group(item)].append(item)
    pins, declared = groups["pins"], groups["declared"]
    urgent = [item for item in declared if item.candidate.tier == Tier.REQUIRED]
    in_scope = [item for item in declared if item.candidate.tier == Tier.SCOPE]

    # What is required: blockers and failures, the task's body, then the rules.
    _share(room, urgent, min(room.left // 2, budget // 4))
    whole_body = max(BODY // room.printer.meter.chars, budget // 2)
    body_limits = [(item, item.cost + whole_body) for item in groups["task"]]
    for item in groups["task"]:
        if room.size(item, room.free(item) & ~covered_by(item.candidate.core)) <= whole_body:
            room.grow(item, ENDLESS, "whole", ())
        room.grow(item, item.cost + budget // 2, "excerpt", item.candidate.pieces)
    _rules(room, groups["rules"], budget // 3)

    _pins(room, pins)

    # What is declared: each item gets a start, then grows, but leaves a floor for ranked code.
    growing = [item for item in declared if not _competes(item)]
    code = in_scope + groups["inferred"]
    competing = sum(room.printer.wanted(item.candidate) for item in code if _competes(item))
    floor = _openings(room, growing, budget // 5, competing)
    _named(room, list(filter(_competes, declared)), room.left // 2)
    for item in growing:
        if item.candidate.most == "whole":
            room.grow(item, item.cost + room.left - floor, "whole", ())
    _share(room, [i for i in growing if i.candidate.tier < Tier.SCOPE], (room.left - floor) // 3)

    by_worth(room, code, ENDLESS)

    # What is still left goes round once more.
    for item, limit in body_limits:
        room.grow(item, limit, "excerpt", item.candidate.pieces)
    _share(room, [item for item in pins if not _is_fixed(item)], room.left)
    _share(room, growing, room.left)


def _group(item: Item) -> str:
    of = item.candidate
    if item.choice or of.tier == Tier.PINNED:
        return "pins"
    if of.kind == "task":
        return "task"
    if of.kind == "rule" and (item.required or of.tier == Tier.INFERRED):
        return "rules" if item.required else "brought by other items"
    return "inferred" if of.tier == Tier.INFERRED else "declared"


def _competes(item: Item) -> bool:
    """Tell whether an item is only some pieces of code, which take their chances by worth."""
    return item.candidate.tier >= Tier.SCOPE and item.candidate.most != "whole"


def _is_fixed(item: Item) -> bool:
    return bool(item.choice and item.choice.detail)


def _openings(room: Room, declared: Sequence[Item], share: int, competing: int) -> int:
    """Give each declared item a start. Long notes and files wait until the small ones are in.

    Returns the floor that they leave to competing code: up to a third of the room at that point.
    """
    small = SMALL // room.printer.meter.chars
    for item in declared:
        if item.candidate.tier <= Tier.DECISIONS:
            room.grow(item, max(small, min(share, room.left // 2)), item.candidate.most)
        elif room.printer.wanted(item.candidate) <= small:
            room.grow(item, small, item.candidate.most)
        elif item.candidate.tier == Tier.NOTES:
            room.grow(item, small, "pointer")
    floor = min(room.left // 3, competing)
    for item in declared:
        spare = room.left - floor
        limit = min(max(small, min(share, spare // 2)), item.cost + spare)
        room.grow(item, limit, item.candidate.most)
    for item in declared:  # A link is at least named before any guess gets room.
        room.grow(item, item.cost + room.left - floor // 2, "pointer")
    return min(floor, room.left)


def _named(room: Room, named: Sequence[Item], pool: int) -> None:
    """Give long files that the text names their best piece, or an outline, while `pool` lasts."""
    floor, small = room.left - pool, SMALL // room.printer.meter.chars
    for item in named:
        spare = room.left - floor
        if item.candidate.most == "excerpt":
            room.grow(item, spare, "excerpt", item.candidate.pieces[:1])
        else:
            room.grow(item, min(small, spare // 4), item.candidate.most)


def _rules(room: Room, rules: Sequence[Item], share: int) -> None:
    """Rule files are whole within their share. Past it, the weightiest sections go in."""
    rules = [item for item in rules if item.candidate.most != "pointer"]
    if sum(_size(room, item) for item in rules) <= share:
        for item in rules:
            room.grow(item, ENDLESS, "whole", ())
    by_worth(room, rules, share - sum(item.cost for item in rules))


def _pins(room: Room, pins: Sequence[Item]) -> None:
    """Name every pin, make as many whole as fit, and give the rest half of what remains."""
    loose = [item for item in pins if not _is_fixed(item)]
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
        room.grow(item, item.cost + portion, richest(item))


def _size(room: Room, item: Item) -> int:
    return room.size(item, room.free(item))
