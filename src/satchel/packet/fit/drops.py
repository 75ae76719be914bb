"""Take the items that a person dropped out of a packet that has already been filled.

If dropped items were left out from the start, each drop would free room for a new guess, which the
person would have to review in turn. So the freed room goes only to declared items and pins that
were cut. There are two exceptions: a drop may ask for a refill, and a guess that a later pin pushed
out is put back.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from satchel.packet.fit import sharing
from satchel.packet.fit.allocator import Allocator
from satchel.packet.fit.rounds import UNDECLARED, Group, group_of
from satchel.packet.lines import between
from satchel.packet.render.footer import Gaps, Row, footer
from satchel.records.packet import Choice, Item, Out


def apply_drops(
    room: Allocator,
    drops: Mapping[str, Choice],
    choices: Mapping[str, Choice],
    *,
    seen: Collection[str],
    worst: Gaps,
    warnings: Sequence[str],
    paid: int,
) -> None:
    """Take out the dropped items, and set room aside for the footer to report them.

    `choices` has the pins too, in the order in which all were made. A guess in `seen` is put back
    if there is room after the drops that came before a pin. `paid` is what the shortest footer for
    the `worst` gaps has been given so far, and `warnings` are those that it will now have.
    """
    before_a_pin = _drops_before_a_pin(choices, drops)
    if before_a_pin:
        _take_out(room, before_a_pin)
        paid = _pay_for_footer(room, worst, before_a_pin, paid)
        _put_back(room, seen)
    _take_out(room, {ref: choice for ref, choice in drops.items() if ref not in before_a_pin})
    _pay_for_footer(room, replace(worst, warnings=warnings), drops, paid)


def _drops_before_a_pin(
    choices: Mapping[str, Choice], drops: Mapping[str, Choice]
) -> dict[str, Choice]:
    """Return the drops that some pin came after. Only their room may go back to the guesses."""
    after_last_pin = set()
    for ref in reversed(list(choices)):
        if choices[ref].detail != "omitted":
            break
        after_last_pin.add(ref)
    return {ref: choice for ref, choice in drops.items() if ref not in after_last_pin}


def _pay_for_footer(room: Allocator, gaps: Gaps, dropped: Collection[str], paid: int) -> int:
    """Set room aside for the shortest footer that also reports the `dropped` refs.

    `paid` is what has been set aside for it so far. Return the new total.
    """
    names = gaps.names | {Row.DROPPED: list(dropped)}
    cost = room.printer.meter.count(footer(replace(gaps, names=names), room.printer, 0))
    room.left -= max(0, cost - paid)
    return max(cost, paid)


def _take_out(room: Allocator, drops: Mapping[str, Choice]) -> None:
    """Take out items by ref. A drop that asks for a refill gives its room to the next guesses."""
    before = room.left
    _release(room, {ref: choice for ref, choice in drops.items() if choice.refill})
    if room.left > before:
        guesses = [item for item in room.items.values() if _is_wanted_guess(item)]
        sharing.best_first(room, guesses, room.left)
        sharing.list_nearby(room, guesses, room.left)
    _release(room, {ref: choice for ref, choice in drops.items() if not choice.refill})


def _put_back(room: Allocator, refs: Collection[str]) -> None:
    """Give what room is left to the guesses among `refs`, which pins may have pushed out."""
    guesses = [item for ref, item in room.items.items() if ref in refs and _is_wanted_guess(item)]
    if guesses:
        sharing.best_first(room, guesses, room.left)
        _prune_nearby(room)


def _is_wanted_guess(item: Item) -> bool:
    return not item.why_out and group_of(item) in UNDECLARED


def _prune_nearby(room: Allocator) -> None:
    """Take off Nearby what is now dropped, quoted or of no use, and list nothing new."""
    sharing.list_nearby(room, [item for item in room.nearby if not item.why_out], pool=0)


def _release(room: Allocator, drops: Mapping[str, Choice]) -> None:
    """Take out the dropped items, and whatever was there only for their sake."""
    if not drops:
        return
    were_brought = _brought(room)
    for ref, choice in drops.items():
        item = room.items[ref]
        room.release(item)
        item.choice, item.why_out = choice, Out.BY_HAND
    for ref, choice in drops.items():
        _bar_dropped_lines(room, room.items[ref], choice)
    _release_unneeded(room, were_brought)
    _prune_nearby(room)


def _bar_dropped_lines(room: Allocator, item: Item, drop: Choice) -> None:
    """If only a part of a file was dropped, keep those lines from coming back with the file."""
    path = item.candidate.path
    refs_of_file = (path, f"./{path}")
    if path and item.ref not in refs_of_file and drop.ref not in refs_of_file:
        room.bar(path, between(*item.candidate.span))


def _release_unneeded(room: Allocator, were_brought: set[str]) -> None:
    """Take out the items that supported code which is now gone, or that were brought by it."""
    for item in room.items.values():
        if item.text and not item.choice and not room.is_of_use(item):
            room.release(item)
    for ref in were_brought - _brought(room):
        if _is_only_brought(room.items[ref]):
            room.release(room.items[ref])


def _brought(room: Allocator) -> set[str]:
    """Return the refs of the nested rules and function heads that quoted items bring."""
    return {ref for item in room.items.values() if item.text for ref in item.candidate.brings}


def _is_only_brought(item: Item) -> bool:
    """Tell whether an item can be in the packet only because another one brought it."""
    return not item.choice and group_of(item) in (Group.UNSHARED, Group.WEAK_GUESSES)
