"""Hand choices made one key at a time: what each asks for, what it moved, and how to undo it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from satchel.graph.anchors import anchored
from satchel.graph.refs import canonical
from satchel.records import limits
from satchel.records.errors import SatchelError
from satchel.records.packet import DETAILS, Choice, Detail, Item, Packet, Request
from satchel.records.settings import Budget

if TYPE_CHECKING:
    from satchel.actions.pack import Draft

UNDOABLE = 500
LIKELIEST = 3  # So many of a file's units come in when the file is put in.


class Move(Struct, frozen=True):
    """How one item differs between two packets."""

    ref: str
    before: Detail
    after: Detail
    cost: int  # Negative where it lost room.


class Edit(Struct, frozen=True):
    """One step that a person took, from a request to the next."""

    before: Request
    after: Request

    def reverted(self, now: Request) -> Request:
        """Take this step back in `now`. Whatever another workbench has changed since stays."""
        if now == self.after:
            return self.before
        before, after, current = asdict(self.before), asdict(self.after), asdict(now)
        fields = {name: before[name] for name in before if current[name] == after[name]}
        old, new, held = (_by_ref(each) for each in (self.before, self.after, now))
        mine = [ref for ref in old | new if old.get(ref) != new.get(ref) == held.get(ref)]
        kept = [choice for choice in now.choices if choice.ref not in mine]
        fields["choices"] = (*kept, *(old[ref] for ref in mine if ref in old))
        return replace(now, **fields)


class History(Struct):
    """The edits that one workbench has made to one task's request."""

    past: list[Edit] = field(default_factory=list)
    future: list[Edit] = field(default_factory=list)

    def record(self, before: Request, after: Request) -> None:
        self.past = [*self.past[-UNDOABLE:], Edit(before, after)]
        self.future = []

    def undo(self, now: Request) -> Request | None:
        """Return the request without the latest edit; None if there is nothing to undo."""
        return _revert_latest(now, self.past, self.future)

    def redo(self, now: Request) -> Request | None:
        return _revert_latest(now, self.future, self.past)


def _revert_latest(now: Request, source: list[Edit], other: list[Edit]) -> Request | None:
    """Revert the last edit in `source` that still has any effect, and note that in `other`."""
    while source:
        reverted = source.pop().reverted(now)
        if reverted != now:
            other.append(Edit(now, reverted))
            return reverted
    return None


def _by_ref(request: Request) -> dict[str, Choice]:
    return {choice.ref: choice for choice in request.choices}


def choose(request: Request, choice: Choice) -> Request:
    request = without(request, choice.ref)
    return replace(request, choices=(*request.choices, choice))


def choice_of(draft: Draft, ref: str, detail: Detail | None = None) -> Choice:
    """Return a choice that follows its lines if they move."""
    return anchored(draft.project.tree, Choice(ref, detail))


def without(request: Request, ref: str) -> Request:
    return replace(request, choices=tuple(each for each in request.choices if each.ref != ref))


def item_of(packet: Packet, ref: str) -> Item | None:
    return next((item for item in packet.items if item.candidate.ref == ref), None)


def toggled(draft: Draft, item: Item) -> Draft:
    """Take an item out, or put it in. Doing it twice leaves no choice behind."""
    was_in = bool(item.text)
    if item.choice:
        freed = draft.with_request(_unchosen(draft.request, item))
        now = item_of(freed.packet, item.ref)
        if bool(now and now.text) != was_in:
            return freed
    choice = choice_of(draft, item.ref, "omitted" if was_in else None)
    return draft.with_request(choose(_unchosen(draft.request, item), choice))


def file_toggled(draft: Draft, path: str) -> Draft:
    """Take all of a file out. If none is in, undo its drops, or else pin its likeliest units."""
    items = [item for item in draft.packet.items if item.candidate.path == path]
    freed = draft.request
    for item in items:
        freed = _unchosen(freed, item)
    freed = without(freed, path)
    was_in = any(item.text for item in items)
    after = draft.with_request(freed)
    if any(item.text and item.candidate.path == path for item in after.packet.items) != was_in:
        return after
    if was_in:
        choices = [Choice(path, "omitted")]
    else:
        choices = [choice_of(draft, item.ref) for item in likeliest(items)]
    return draft.with_request(replace(freed, choices=(*freed.choices, *choices)))


def likeliest(items: Sequence[Item]) -> list[Item]:
    """Return the few of a file's items that the work is most likely to need."""
    return sorted(items, key=lambda item: -item.candidate.likelihood)[:LIKELIEST]


def with_detail(draft: Draft, typed: Sequence[str]) -> Draft:
    """Fix how much of some items is shown. Each is `REF=DETAIL`, as a person typed it."""
    request = draft.request
    for each in typed:
        ref, _, name = each.rpartition("=")
        detail = next((known for known in DETAILS if known == name), None)
        if not ref or not detail:
            raise SatchelError(
                f"{each} is not REF=DETAIL.", remedy=f"The details are {', '.join(DETAILS)}."
            )
        if not item_of(draft.packet, ref):
            ref = canonical(draft.project, ref)
        request = choose(request, choice_of(draft, ref, detail))
    return draft.with_request(request)


def kept_only(draft: Draft, refs: Collection[str]) -> Draft:
    """Drop every item but the required ones, the pins, and those whose ref or file is named."""

    def is_kept(item: Item) -> bool:
        is_pinned = item.choice is not None and item.choice.detail != "omitted"
        return item.required or is_pinned or item.ref in refs or item.candidate.path in refs

    tried: set[str] = set()
    while True:  # A linked item that had no room can come in when others go.
        quoted = [item for item in draft.packet.items if item.text]
        kept = [item for item in quoted if is_kept(item)]
        needed = {ref for item in kept for ref in item.candidate.brings}
        others = [x for x in quoted if not is_kept(x) and x.ref not in needed | tried]
        if not others:
            return draft
        shared = {item.candidate.path for item in kept}
        request = draft.request
        for item in others:
            tried.add(item.ref)
            if item.ref not in shared:  # A file's own ref would drop its kept units too.
                request = choose(request, choice_of(draft, item.ref, "omitted"))
        draft = draft.with_request(request)


def refilled(request: Request) -> Request:
    """Let the room that all drops so far have freed go to the next best guesses."""
    choices = (replace(each, refill=each.detail == "omitted") for each in request.choices)
    return replace(request, choices=tuple(choices))


def _unchosen(request: Request, item: Item) -> Request:
    """Take back an item's own choice. Its ref is another one if its lines have moved since."""
    return without(request, item.choice.ref if item.choice and item.choice.anchor else item.ref)


def stepped(draft: Draft, item: Item, *, more: bool) -> Draft | None:
    """Fix an item at the nearest detail that really shows more, or less. None if there is none.

    A required item never steps out of the packet.
    """
    at = DETAILS.index(item.detail)
    nearest_first = DETAILS[:at][::-1] if more else DETAILS[at + 1 :]
    for detail in nearest_first:
        if detail == "omitted" and item.required:
            break
        choice = choice_of(draft, item.ref, detail)
        tried = draft.with_request(choose(_unchosen(draft.request, item), choice))
        now = item_of(tried.packet, item.ref)
        if now and (now.detail == detail or detail == "whole") and now.text != item.text:
            return tried
    return None


def next_budget(packet: Packet, *, more: bool) -> Budget:
    """Step to a round number a tenth or so away; from over budget, to the budget that fits."""
    if more and packet.needs:
        return packet.needs
    limit = packet.budget.limit if more else packet.budget.limit - 1
    magnitude = 10 ** (len(str(limit)) - 1)  # 1,000 for 6,000.
    step = max(100, magnitude // 5 if limit < 2 * magnitude else magnitude // 2)
    rounded = limit - limit % step + (step if more else 0)
    return replace(packet.budget, limit=max(step, min(rounded, limits.BUDGET)))


def moves(before: Packet, after: Packet) -> list[Move]:
    """List the items whose detail or cost differs, the largest change first."""
    old, new = _holdings(before), _holdings(after)
    found = []
    for ref in old | new:
        (was, paid), (now, pays) = old.get(ref, ("omitted", 0)), new.get(ref, ("omitted", 0))
        if (was, paid) != (now, pays):
            found.append(Move(ref, was, now, pays - paid))
    return sorted(found, key=lambda move: -abs(move.cost))


def _holdings(packet: Packet) -> dict[str, tuple[Detail, int]]:
    return {item.ref: (item.detail, item.cost) for item in packet.items if item.text}


def rewritten(before: Packet, after: Packet) -> list[str]:
    """List the refs of the items whose text differs."""
    old, new = ({item.ref: item.text for item in each.items} for each in (before, after))
    return [ref for ref in old | new if old.get(ref, "") != new.get(ref, "")]
