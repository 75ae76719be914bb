"""The edits that a person makes to a packet, one key press at a time.

Each edit adds or removes a `Choice` in the draft's request, and returns the draft that results.
What a choice does depends on the whole packet, so several edits try one and look at the result.
`moves` reports what an edit changed, and `History` undoes it.
"""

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

UNDO_LIMIT = 500  # Edits that can be undone.
SMALLEST_STEP = 100  # Of a budget.
UNITS_PER_FILE = 3  # The likeliest units that are pinned when a file is put in.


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
        """Return `now` with this edit taken back.

        Another workbench may have changed the request since. A field or a choice goes back only if
        it is still as this edit left it.
        """
        if now == self.after:
            return self.before
        before, after, current = asdict(self.before), asdict(self.after), asdict(now)
        fields = {name: before[name] for name in before if current[name] == after[name]}
        fields["choices"] = self._reverted_choices(now)
        return replace(now, **fields)

    def _reverted_choices(self, now: Request) -> tuple[Choice, ...]:
        before, after, current = _by_ref(self.before), _by_ref(self.after), _by_ref(now)
        edited = [ref for ref in before | after if before.get(ref) != after.get(ref)]
        to_revert = [ref for ref in edited if current.get(ref) == after.get(ref)]
        kept = [choice for choice in now.choices if choice.ref not in to_revert]
        restored = [before[ref] for ref in to_revert if ref in before]
        return (*kept, *restored)


class History(Struct):
    """The edits that one workbench has made to one task's request."""

    past: list[Edit] = field(default_factory=list)
    future: list[Edit] = field(default_factory=list)

    def record(self, before: Request, after: Request) -> None:
        self.past = [*self.past[-UNDO_LIMIT:], Edit(before, after)]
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
    """Return a request with a choice added, in place of any earlier one for the same ref."""
    request = without(request, choice.ref)
    return replace(request, choices=(*request.choices, choice))


def choice_of(draft: Draft, ref: str, detail: Detail | None = None) -> Choice:
    """Return a choice for a ref, anchored so that it follows its lines if they move."""
    return anchored(draft.project.tree, Choice(ref, detail))


def without(request: Request, ref: str) -> Request:
    return replace(request, choices=tuple(old for old in request.choices if old.ref != ref))


def item_of(packet: Packet, ref: str) -> Item | None:
    return next((item for item in packet.items if item.candidate.ref == ref), None)


def toggled(draft: Draft, item: Item) -> Draft:
    """Take an item out of the packet if it is in, and otherwise put it in.

    If taking back its earlier choice is enough, nothing more is done. So toggling twice leaves no
    choice behind.
    """
    was_in = bool(item.text)
    unchosen = _unchosen(draft.request, item)
    if item.choice:
        tried = draft.with_request(unchosen)
        refitted = item_of(tried.packet, item.ref)
        if bool(refitted and refitted.text) != was_in:
            return tried
    detail: Detail | None = "omitted" if was_in else None
    return draft.with_request(choose(unchosen, choice_of(draft, item.ref, detail)))


def file_toggled(draft: Draft, path: str) -> Draft:
    """Take a whole file out of the packet if any of it is in, and otherwise put it in.

    The file's earlier choices are taken back first. If that is not enough, it is dropped, or its
    likeliest units are pinned.
    """
    items = _items_of_file(draft.packet, path)
    unchosen = without(draft.request, path)
    for item in items:
        unchosen = _unchosen(unchosen, item)
    was_in = any(item.text for item in items)
    tried = draft.with_request(unchosen)
    if any(item.text for item in _items_of_file(tried.packet, path)) != was_in:
        return tried
    if was_in:
        choices = [Choice(path, "omitted")]
    else:
        choices = [choice_of(draft, item.ref) for item in likeliest(items)]
    return draft.with_request(replace(unchosen, choices=(*unchosen.choices, *choices)))


def _items_of_file(packet: Packet, path: str) -> list[Item]:
    return [item for item in packet.items if item.candidate.path == path]


def likeliest(items: Sequence[Item]) -> list[Item]:
    """Return the few of a file's items that the work is most likely to need."""
    return sorted(items, key=lambda item: -item.candidate.likelihood)[:UNITS_PER_FILE]


def with_detail(draft: Draft, typed: Sequence[str]) -> Draft:
    """Set how much of some items is shown. Each of `typed` reads `REF=DETAIL`."""
    request = draft.request
    for setting in typed:
        ref, _, name = setting.rpartition("=")
        detail = next((known for known in DETAILS if known == name), None)
        if not ref or not detail:
            raise SatchelError(
                f"{setting} is not REF=DETAIL.", remedy=f"The details are {', '.join(DETAILS)}."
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
        spared = needed | tried
        others = [item for item in quoted if not is_kept(item) and item.ref not in spared]
        if not others:
            return draft
        kept_files = {item.candidate.path for item in kept}
        request = draft.request
        for item in others:
            tried.add(item.ref)
            if item.ref not in kept_files:  # A file's own ref would drop its kept units too.
                request = choose(request, choice_of(draft, item.ref, "omitted"))
        draft = draft.with_request(request)


def refilled(request: Request) -> Request:
    """Mark every drop for refilling, so that inferred code may use the budget that it freed."""
    choices = (replace(choice, refill=choice.detail == "omitted") for choice in request.choices)
    return replace(request, choices=tuple(choices))


def _unchosen(request: Request, item: Item) -> Request:
    """Return a request without an item's own choice."""
    if item.choice and item.choice.anchor:  # If its lines have moved, the item has another ref.
        return without(request, item.choice.ref)
    return without(request, item.ref)


def stepped(draft: Draft, item: Item, *, more: bool) -> Draft | None:
    """Set an item to the nearest detail that shows more of it, or less; None if there is none.

    A detail that would print the same text is passed over. A required item is never omitted.
    """
    current = DETAILS.index(item.detail)  # They run from the most to the least.
    nearest_first = DETAILS[:current][::-1] if more else DETAILS[current + 1 :]
    for detail in nearest_first:
        if detail == "omitted" and item.required:
            break
        choice = choice_of(draft, item.ref, detail)
        tried = draft.with_request(choose(_unchosen(draft.request, item), choice))
        refitted = item_of(tried.packet, item.ref)
        if refitted and refitted.text != item.text and detail in (refitted.detail, "whole"):
            return tried
    return None


def next_budget(packet: Packet, *, more: bool) -> Budget:
    """Return the next round budget up or down, as from 6,000 to 6,500 or 5,500.

    Up from a packet that is over budget, it is the budget that the packet needs.
    """
    if more and packet.needs:
        return packet.needs
    limit = packet.budget.limit if more else packet.budget.limit - 1
    step = _budget_step(limit)
    rounded = limit - limit % step
    if more:
        rounded += step
    return replace(packet.budget, limit=max(step, min(rounded, limits.BUDGET)))


def _budget_step(limit: int) -> int:
    """Return a round step near a tenth of a budget: 200 from 1,000 on, and 500 from 2,000 on."""
    magnitude: int = 10 ** (len(str(limit)) - 1)
    step = magnitude // 5 if limit < 2 * magnitude else magnitude // 2
    return max(SMALLEST_STEP, step)


def moves(before: Packet, after: Packet) -> list[Move]:
    """List the items whose detail or cost differs between two packets, the largest change first."""
    old, new = _details_and_costs(before), _details_and_costs(after)
    moved = []
    for ref in old | new:
        old_detail, old_cost = old.get(ref, ("omitted", 0))
        new_detail, new_cost = new.get(ref, ("omitted", 0))
        if (old_detail, old_cost) != (new_detail, new_cost):
            moved.append(Move(ref, old_detail, new_detail, new_cost - old_cost))
    return sorted(moved, key=lambda move: -abs(move.cost))


def _details_and_costs(packet: Packet) -> dict[str, tuple[Detail, int]]:
    return {item.ref: (item.detail, item.cost) for item in packet.items if item.text}


def rewritten(before: Packet, after: Packet) -> list[str]:
    """List the refs of the items whose text differs."""
    old = {item.ref: item.text for item in before.items}
    new = {item.ref: item.text for item in after.items}
    return [ref for ref in old | new if old.get(ref, "") != new.get(ref, "")]
