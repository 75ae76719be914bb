"""The ways in which one round shares a pool of room among some items.

Each public function takes the allocator, the round's items in order of urgency, and the `pool` that
it may spend. Most work out a `floor`, the room that is left once the pool is spent. What remains of
the pool is then always `room.left - floor`, whatever the items have taken.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from satchel.packet.fit.allocator import Allocator
from satchel.packet.lines import between, covered_by
from satchel.packet.render import nearby
from satchel.records.code import Unit
from satchel.records.packet import Item

BODY = 4_000  # Characters of a task's body that stay whole at any budget that holds them.
NEARBY = 2_000  # Characters that the Nearby section may take.


class _Offer(NamedTuple):
    unit: Unit
    item: Item


def name_each(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Give each item at least its heading."""
    floor = room.left - pool
    for item in _until_full(room, items):
        room.grow(item, room.left - floor, "pointer")


def whole_if_small(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Give each small item all that it offers."""
    floor = room.left - pool
    for item in _until_full(room, items):
        if room.printer.full_cost(item.candidate) <= room.small:
            room.grow(item, room.left - floor, item.candidate.max_detail)


def whole_in_order(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make each item whole if that fits, and otherwise leave it as it is."""
    floor = room.left - pool
    for item in _until_full(room, items):
        candidate = item.candidate
        is_named_excerpt = candidate.named and candidate.max_detail == "excerpt"
        if item.choice or candidate.max_detail == "whole" or is_named_excerpt:
            room.grow(item, room.left - floor, "whole", units=())


def whole_smallest_first(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make as many items whole as fit."""
    whole_in_order(room, sorted(items, key=lambda item: _size(room, item)), pool)


def whole_if_short_body(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make the task whole if its body is within BODY or half the budget, whichever is more."""
    longest = max(BODY // room.printer.meter.chars, room.budget // 2)
    for item in items:
        body = room.free(item) & ~covered_by(item.candidate.core)
        if room.size(item, body) <= longest:
            room.grow(item, pool, "whole", units=())


def whole_if_all_fit(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make all items whole, or none."""
    quoted = [item for item in items if item.candidate.max_detail != "pointer"]
    missing = sum(_size(room, item) - room.size(item, room.held(item)) for item in quoted)
    if missing <= pool:
        whole_in_order(room, quoted, room.left)


def half_of_each(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Let each excerpt grow to half of the whole."""
    floor = room.left - pool
    for item in _until_full(room, items):
        extra = min(_size(room, item) // 2 - item.cost, room.left - floor)
        room.grow(item, extra, "excerpt", item.candidate.units)


def share_evenly(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Split the pool evenly. What a small item does not need goes to the larger ones."""
    floor = room.left - pool
    waiting = [item for item in _until_full(room, items) if item.detail != "whole"]
    waiting.sort(key=lambda item: room.printer.full_cost(item.candidate) - item.cost)
    for done, item in enumerate(_until_full(room, waiting)):
        spare = room.left - floor
        # Among hundreds, an even split would buy nothing for any of them.
        portion = max(spare // (len(waiting) - done), min(spare, room.small))
        max_detail = "whole" if item.choice else item.candidate.max_detail
        room.grow(item, portion, max_detail)


def best_first(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Take scored units and signatures across all items, the highest score first."""
    floor = room.left - pool
    for unit, item in sorted(_offers(items), key=lambda offer: -offer.unit.score):
        if room.full:
            break
        candidate, spare = item.candidate, room.left - floor
        is_new = between(unit.start, unit.end) & room.free(item) & ~room.held(item)
        if is_new and room.is_of_use(item) and room.printer.size(candidate, *unit.span) < spare:
            if candidate.max_detail == "outline":
                room.grow(item, spare, "outline", candidate.outline)
            else:
                room.grow(item, spare, "excerpt", [unit])


def list_nearby(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """List the likeliest units that are not quoted. An earlier list gives its room to this one."""
    printer = room.printer
    old_cost = printer.meter.count(nearby.section(room.nearby, printer))
    listable = [item for item in items if _may_be_listed(room, item)]
    listable.sort(key=lambda item: -item.candidate.likelihood)
    limit = min(old_cost + pool, NEARBY // printer.meter.chars)
    room.nearby = nearby.leading(listable, printer, limit)
    room.left += old_cost - printer.meter.count(nearby.section(room.nearby, printer))


def _may_be_listed(room: Allocator, item: Item) -> bool:
    if not item.candidate.likelihood or item.detail not in ("outline", "omitted"):
        return False
    return room.is_of_use(item) and not room.is_quoted(item)


def _until_full(room: Allocator, items: Iterable[Item]) -> Iterable[Item]:
    return takewhile(lambda _: not room.full, items)


def _offers(items: Iterable[Item]) -> Iterable[_Offer]:
    """Yield each scored unit of the items that could still grow.

    An outline is offered as one thing, at the score of its first unit.
    """
    for item in items:
        candidate = item.candidate
        if item.detail == "whole" or candidate.max_detail in ("pointer", "omitted"):
            continue
        units = candidate.outline[:1] if candidate.max_detail == "outline" else candidate.units
        for unit in units:
            if unit.score > 0:
                yield _Offer(unit, item)


def _size(room: Allocator, item: Item) -> int:
    return room.size(item, room.free(item))
