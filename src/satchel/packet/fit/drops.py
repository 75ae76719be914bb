"""Drops. They are taken out of a packet that is already full, so they bring in no new guess."""

from collections.abc import Mapping

from satchel.packet.fit import sharing
from satchel.packet.fit.allocator import Allocator
from satchel.packet.fit.rounds import UNDECLARED, Group, group_of
from satchel.packet.lines import between
from satchel.records.packet import Choice, Item, Out


def take_out(room: Allocator, drops: Mapping[str, Choice]) -> None:
    """Take out items by ref. A drop that asks for a refill gives its room to the next guesses."""
    before = room.left
    _release(room, {ref: choice for ref, choice in drops.items() if choice.refill})
    if room.left > before:
        items = room.items.values()
        guesses = [item for item in items if not item.why_out and group_of(item) in UNDECLARED]
        sharing.best_first(room, guesses, room.left - before)
        sharing.list_nearby(room, guesses, room.left)
    _release(room, {ref: choice for ref, choice in drops.items() if not choice.refill})


def _release(room: Allocator, drops: Mapping[str, Choice]) -> None:
    if not drops:
        return
    were_brought = _brought(room)
    for ref, choice in drops.items():
        item = room.items[ref]
        room.release(item)
        item.choice, item.why_out = choice, Out.BY_HAND
    for ref, choice in drops.items():
        of = room.items[ref].candidate
        if of.path and of.path != ref and choice.ref != of.path:  # A part of a file.
            room.bar(of.path, between(*of.span))
    for ref in were_brought - _brought(room):
        if _is_only_brought(room.items[ref]):
            room.release(room.items[ref])
    still_listed = [item for item in room.nearby if not item.why_out]
    sharing.list_nearby(room, still_listed, 0)


def _brought(room: Allocator) -> set[str]:
    return {ref for item in room.items.values() if item.text for ref in item.candidate.brings}


def _is_only_brought(item: Item) -> bool:
    return not item.choice and group_of(item) in (Group.UNSHARED, Group.WEAK_GUESSES)
