"""Drops. They are taken out of a packet that is already full, so they bring in no new guess."""

from collections.abc import Collection, Mapping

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
        sharing.best_first(room, guesses, room.left)
        sharing.list_nearby(room, guesses, room.left)
    _release(room, {ref: choice for ref, choice in drops.items() if not choice.refill})


def put_back(room: Allocator, refs: Collection[str]) -> None:
    """Give what room is left to the guesses among `refs`, which pins may have pushed out."""
    items = (room.items[ref] for ref in room.items if ref in refs)
    lost = [item for item in items if not item.why_out and group_of(item) in UNDECLARED]
    if lost:
        sharing.best_first(room, lost, room.left)
        sharing.list_nearby(room, [item for item in room.nearby if not item.why_out], 0)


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
        if candidate.path and not {ref, choice.ref} & {candidate.path, f"./{candidate.path}"}:
            # These lines must not come back as part of their file.
            room.bar(candidate.path, between(*candidate.span))
    for item in room.items.values():
        if item.text and not item.choice and not room.is_of_use(item):
            room.release(item)
    for ref in were_brought - _brought(room):
        if _is_only_brought(room.items[ref]):
            room.release(room.items[ref])
    still_listed = [item for item in room.nearby if not item.why_out]
    sharing.list_nearby(room, still_listed, 0)


def _brought(room: Allocator) -> set[str]:
    """Return the refs of the nested rules and function heads that quoted items bring."""
    return {ref for item in room.items.values() if item.text for ref in item.candidate.brings}


def _is_only_brought(item: Item) -> bool:
    return not item.choice and group_of(item) in (Group.UNSHARED, Group.WEAK_GUESSES)
