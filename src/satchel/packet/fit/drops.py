"""Take the items that a person dropped out of a packet that has already been filled.

If dropped items were left out from the start, each drop would free room for a new guess, which the
person would have to review in turn. So the freed room goes only to declared items and pins that
were cut. There are two exceptions: a drop may ask for a refill, and a guess that a later pin pushed
out is put back.
"""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from satchel.packet.fit import sharing
from satchel.packet.fit.allocator import Allocator
from satchel.packet.fit.rounds import UNDECLARED, Group, group_of
from satchel.packet.lines import between
from satchel.packet.render.footer import Gaps, Row, footer
from satchel.records.packet import Choice, Item, Out


def drops_before_a_pin(
    choices: Mapping[str, Choice], drops: Mapping[str, Choice]
) -> dict[str, Choice]:
    """Return the drops that some pin came after. Only their room may go back to the guesses."""
    after_last_pin = set()
    for ref in reversed(list(choices)):
        if choices[ref].detail != "omitted":
            break
        after_last_pin.add(ref)
    return {ref: choice for ref, choice in drops.items() if ref not in after_last_pin}


def pay_for_footer(room: Allocator, gaps: Gaps, dropped: Collection[str], paid: int) -> int:
    """Set room aside for the shortest footer that also reports the `dropped` refs.

    `paid` is what has been set aside for it so far. Return the new total.
    """
    names = gaps.names | {Row.DROPPED: list(dropped)}
    cost = room.printer.meter.count(footer(replace(gaps, names=names), room.printer, 0))
    room.left -= max(0, cost - paid)
    return max(cost, paid)


def take_out(room: Allocator, drops: Mapping[str, Choice]) -> None:
    """Take out items by ref. A drop that asks for a refill gives its room to the next guesses."""
    before = room.left
    _release(room, {ref: choice for ref, choice in drops.items() if choice.refill})
    if room.left > before:
        guesses = [item for item in room.items.values() if _is_wanted_guess(item)]
        sharing.best_first(room, guesses, room.left)
        sharing.list_nearby(room, guesses, room.left)
    _release(room, {ref: choice for ref, choice in drops.items() if not choice.refill})


def put_back(room: Allocator, refs: Collection[str]) -> None:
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
        candidate = room.items[ref].candidate
        refs_of_file = (candidate.path, f"./{candidate.path}")
        if candidate.path and ref not in refs_of_file and choice.ref not in refs_of_file:
            # These lines must not come back as part of their file.
            room.bar(candidate.path, between(*candidate.span))
    for item in room.items.values():
        if item.text and not item.choice and not room.is_of_use(item):
            room.release(item)
    for ref in were_brought - _brought(room):
        if _is_only_brought(room.items[ref]):
            room.release(room.items[ref])
    _prune_nearby(room)


def _brought(room: Allocator) -> set[str]:
    """Return the refs of the nested rules and function heads that quoted items bring."""
    return {ref for item in room.items.values() if item.text for ref in item.candidate.brings}


def _is_only_brought(item: Item) -> bool:
    """Tell whether an item can be in the packet only because another one brought it."""
    return not item.choice and group_of(item) in (Group.UNSHARED, Group.WEAK_GUESSES)
