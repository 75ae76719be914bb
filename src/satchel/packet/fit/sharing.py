"""The ways in which one round shares a pool of room among some items.

In each, `floor` is the room that must still be left when the pool is used up.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from satchel.packet.fit.allocator import Allocator
from satchel.packet.lines import between, covered_by
from satchel.packet.render import nearby
from satchel.records.code import Unit
from satchel.records.packet import Detail, Item

BODY = 4_000  # Characters of a task's body that stay whole at any budget that holds them.
NEARBY = 2_000  # Characters that the Nearby section may take.


def name_each(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Give each item at least its heading."""
    floor = room.left - pool
    for item in _until_full(room, items):
        room.grow(item, room.left - floor, "pointer")


def whole_if_small(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Give each small item all that it offers."""
    floor = room.left - pool
    for item in _until_full(room, items):
        if room.printer.wanted(item.candidate) <= room.small:
            room.grow(item, room.left - floor, item.candidate.most)


def whole_in_order(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make each item whole if that fits, and otherwise leave it as it is."""
    floor = room.left - pool
    for item in _until_full(room, items):
        candidate = item.candidate
        if (
            item.choice
            or candidate.most == "whole"
            or (candidate.named and candidate.most == "excerpt")
        ):
            room.grow(item, room.left - floor, "whole", ())


def whole_smallest_first(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make as many items whole as fit."""
    whole_in_order(room, sorted(items, key=lambda item: _size(room, item)), pool)


def whole_if_short_body(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make the task whole if its body is within BODY or half the budget, whichever is more."""
    longest = max(BODY // room.printer.meter.chars, room.budget // 2)
    for item in items:
        if room.size(item, room.free(item) & ~covered_by(item.candidate.core)) <= longest:
            room.grow(item, pool, "whole", ())


def whole_if_all_fit(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Make all items whole, or none."""
    quoted = [item for item in items if item.candidate.most != "pointer"]
    if sum(_size(room, item) - room.size(item, room.held(item)) for item in quoted) <= pool:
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
    waiting.sort(key=lambda item: room.printer.wanted(item.candidate) - item.cost)
    for done, item in enumerate(_until_full(room, waiting)):
        spare = room.left - floor
        # Among hundreds, an even split would buy nothing for any of them.
        portion = max(spare // (len(waiting) - done), min(spare, room.small))
        room.grow(item, portion, "whole" if item.choice else item.candidate.most)


def best_first(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """Take scored units and signatures across all items, the highest score first."""
    floor = room.left - pool
    for unit, item, detail in sorted(_offers(items), key=lambda offer: -offer[0].score):
        candidate, spare = item.candidate, room.left - floor
        if room.full:
            break
        is_new = between(unit.start, unit.end) & room.free(item) & ~room.held(item)
        if is_new and room.is_of_use(item) and room.printer.size(candidate, *unit.span) < spare:
            room.grow(item, spare, detail, candidate.outline if detail == "outline" else [unit])


def list_nearby(room: Allocator, items: Sequence[Item], pool: int) -> None:
    """List the likeliest units that are not quoted. An earlier list gives its room to this one."""
    printer = room.printer
    before = printer.meter.count(nearby.section(room.nearby, printer))
    unquoted = (i for i in items if i.candidate.likelihood and i.detail in ("outline", "omitted"))
    waiting = sorted(unquoted, key=lambda item: -item.candidate.likelihood)
    waiting = [item for item in waiting if room.is_of_use(item) and not room.is_quoted(item)]
    room.nearby = nearby.leading(
        waiting, printer, min(before + pool, NEARBY // printer.meter.chars)
    )
    room.left += before - printer.meter.count(nearby.section(room.nearby, printer))


def _until_full(room: Allocator, items: Iterable[Item]) -> Iterable[Item]:
    return takewhile(lambda _: not room.full, items)


def _offers(items: Iterable[Item]) -> Iterable[tuple[Unit, Item, Detail]]:
    """Yield each scored unit that an item could still take, with the detail that it would have."""
    for item in items:
        candidate = item.candidate
        if item.detail != "whole" and candidate.most == "outline":
            yield from ((unit, item, "outline") for unit in candidate.outline[:1] if unit.score > 0)
        elif item.detail != "whole" and candidate.most in ("whole", "excerpt"):
            yield from ((unit, item, "excerpt") for unit in candidate.units if unit.score > 0)


def _size(room: Allocator, item: Item) -> int:
    return room.size(item, room.free(item))
