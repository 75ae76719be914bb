"""Fit: decide how much of each candidate goes into a packet, so that it stays under its cap.

`fit` is a pure function. The same candidates, choices and budget give the same bytes. It goes
through these steps:

1. Make an `Item` of each candidate, and set room aside for the frame and the shortest footer.
2. Give each required item its minimum. If those alone are over the budget, the packet says what it
   needs and is never sent.
3. Set room aside for a fuller footer, and share out the rest in rounds. `rounds` has the table of
   who gets room when, and is the place to change a priority. `sharing` has the ways in which one
   round divides its room.
4. Take out what a person dropped (`drops`). Doing this last keeps a drop from bringing in guesses
   that the person has not seen.
5. Record why each remaining item is out, work out what the footer must report (`gaps`), and put the
   text together (`layout`).

Steps 2 to 4 work on one `Allocator`, which knows the room that is left and the lines that each item
holds. It asks `excerpts` which units fit, and `render` what they cost when printed.
"""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from satchel.packet.fit.allocator import Allocator
from satchel.packet.fit.drops import apply_drops
from satchel.packet.fit.gaps import gaps_of, worst_gaps
from satchel.packet.fit.layout import assemble, in_reading_order
from satchel.packet.fit.rounds import give_minimums, is_named_file, share_room
from satchel.packet.lines import runs_of
from satchel.packet.render.footer import footer, footer_limit
from satchel.packet.render.printer import Printer
from satchel.records.packet import MINIMIZE, Candidate, Choice, Gathered, Item, Out, Packet, Tier
from satchel.records.settings import Budget


def fit(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer
) -> Packet:
    """Return the packet. If even its minimum is over the budget, its `needs` is set.

    `choices` has the choice that holds for each ref, in the order in which they were made.
    """
    seen = _quoted_before_drops(gathered, choices, budget, printer)
    slack = 0
    while True:
        packet, spare = _fit(gathered, choices, budget, printer, slack=slack, seen=seen)
        if packet.used <= budget.limit or spare < 0:
            return packet
        # A real tokenizer can count the whole a little higher than its parts, so try with less.
        slack += packet.used - budget.limit


def _quoted_before_drops(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer
) -> set[str]:
    """Return the refs that the packet held before its first drop, if a pin came after that drop.

    A person who drops one item and then pins another is swapping them. The pin should take the room
    that was freed, and push none of these items out.
    """
    earlier = {}
    for ref, choice in choices.items():
        if choice.detail == "omitted":
            break
        earlier[ref] = choice
    later = choices.keys() - earlier.keys()
    if all(choices[ref].detail == "omitted" for ref in later):
        return set()
    candidates = tuple(
        candidate
        for candidate in gathered.candidates
        if not (candidate.tier == Tier.PINNED and candidate.ref in later)
    )
    packet, _ = _fit(replace(gathered, candidates=candidates), earlier, budget, printer)
    return {item.ref for item in packet.items if item.text}


def _fit(
    gathered: Gathered,
    choices: Mapping[str, Choice],
    budget: Budget,
    printer: Printer,
    *,
    slack: int = 0,
    seen: Collection[str] = (),
) -> tuple[Packet, int]:
    """Fit once, within the budget less `slack`. `seen` comes from `_quoted_before_drops`.

    Also return the room that the minimums leave, which is negative if they are over the budget.
    """
    count, limit = printer.meter.count, budget.limit - slack
    items, drops = _items(gathered, choices)
    by_urgency = sorted(items, key=_urgency)
    wanted = [item for item in by_urgency if not item.why_out]

    # The footer's room is set aside first, for the worst that could become of the items.
    worst = worst_gaps(gathered, items)
    least_footer = count(footer(worst, printer, 0))
    most_footer = footer_limit(worst, printer, budget.limit)
    frame = count("".join(printer.spelling.frame(gathered.task.id, gathered.task.title)))
    room = Allocator(printer, items, budget.limit, left=limit - frame - least_footer)
    give_minimums(room, wanted)
    spare = room.left + sum(room.minimums.get(ref, 0) for ref in drops)
    fuller_footer = count(footer(worst, printer, most_footer)) - least_footer
    room.left -= max(0, min(room.left, fuller_footer))
    share_room(room, wanted)

    warnings = [*_warnings_of_drops(room, drops), *gathered.warnings]
    if drops:
        apply_drops(
            room, drops, choices, seen=seen, worst=worst, warnings=warnings, paid=least_footer
        )
        share_room(room, (item for item in wanted if not item.why_out), declared_only=True)

    for item in items:
        _settle(item, room)
    gaps = gaps_of(gathered, warnings, by_urgency, room.nearby)
    items = in_reading_order(items)
    body, closing = assemble(gathered.task, items, room.nearby, printer)
    # The footer may also use room that the items left, up to as much again.
    footer_room = min(limit - count(body + closing), 2 * most_footer)
    text = body + footer(gaps, printer, footer_room) + closing
    used = count(text)
    packet = Packet(
        task=gathered.task,
        text=text,
        items=tuple(items),
        budget=budget,
        used=used,
        unit=printer.meter.unit,
        shape=gathered.shape,
        principles=_principles(items, is_filtered=gaps.filtered),
        warnings=tuple(warnings),
        nearby=tuple(room.nearby),
        needs=_needs(budget, used, spare, printer),
    )
    return packet, spare


def _warnings_of_drops(room: Allocator, drops: Collection[str]) -> list[str]:
    """Return one warning that names the required items among the drops, if there are any."""
    lost = [ref for ref in drops if room.items[ref].required]
    return [f"Required, but dropped by hand: {', '.join(lost)}"] if lost else []


def _needs(budget: Budget, used: int, spare: int, printer: Printer) -> Budget | None:
    """Return a round budget that holds the minimums, if the packet is over its own."""
    if used <= budget.limit:
        return None
    least = max(used, budget.limit - spare)
    step = 100 // printer.meter.chars
    return Budget((least // step + 1) * step, budget.unit)


def _items(
    gathered: Gathered, choices: Mapping[str, Choice]
) -> tuple[list[Item], dict[str, Choice]]:
    """Make an empty item of each candidate, with its pin if it has one.

    Drops are returned separately, by ref. A dropped item takes part in the rounds like any other,
    and is taken out afterwards.
    """
    items, drops = [], {}
    for candidate in gathered.candidates:
        choice = choices.get(candidate.ref)
        if choice and choice.detail == "omitted":
            drops[candidate.ref] = choice
        items.append(_empty_item(candidate, choice))
    _require_rules_of_pins(items)
    return items, drops


def _empty_item(candidate: Candidate, choice: Choice | None) -> Item:
    """Make an item that holds nothing yet. If it is to get no room at all, its `why_out` is set."""
    pin, why_out = choice, candidate.left_out
    if choice and choice.detail == "omitted":
        pin = None
        if candidate.origin == "manual":  # It is only there to say which lines are dropped.
            why_out = Out.BY_HAND
    if candidate.max_detail == "omitted" and not pin:
        why_out = why_out or Out.UNASKED
    return Item(
        candidate,
        detail="omitted",
        cost=0,
        required=candidate.origin == "required",
        choice=pin,
        why_out=why_out,
        flags=candidate.flags,
    )


def _require_rules_of_pins(items: Sequence[Item]) -> None:
    """Make the rules that govern a pin required, like those that govern the task's scope."""
    brought: set[str] = set()
    for item in items:
        if item.choice and not item.why_out:
            brought.update(item.candidate.brings)
    for item in items:
        if item.candidate.kind == "rule" and item.ref in brought:
            item.required = True


def _urgency(item: Item) -> tuple[Tier, bool]:
    """Return the key that sorts items by who gets room first."""
    tier = item.candidate.tier
    if item.required and item.candidate.kind == "rule":
        tier = Tier.REQUIRED
    elif item.choice:
        tier = min(tier, Tier.PINNED)
    # Of two pins on one file, the narrower takes its lines first.
    return tier, item.ref == item.candidate.path


def _settle(item: Item, room: Allocator) -> None:
    """Record what an item holds, or why it is out and what it would take."""
    candidate = item.candidate
    if block := room.blocks.get(item.ref):
        item.runs, item.flags = tuple(runs_of(block.lines)), block.flags
        return
    if is_named_file(candidate) and candidate.max_detail == "excerpt":
        candidate = replace(candidate, max_detail="whole")  # Given the room, it would be whole.
    item.cost = 0 if candidate.left_out else room.printer.full_cost(candidate)
    item.why_out = item.why_out or _why_out(item, room)


def _why_out(item: Item, room: Allocator) -> Out:
    """Return the reason why an item got nothing in the rounds."""
    candidate = item.candidate
    is_nested_rule = candidate.kind == "rule" and candidate.tier == Tier.INFERRED
    if is_nested_rule and not item.choice:
        return Out.UNNEEDED
    if room.has_nothing_new(item):
        return Out.QUOTED
    if item.choice:
        return Out.FOR_SIZE
    if candidate.tier == Tier.NEARBY:
        return Out.UNLIKELY
    if not room.is_of_use(item):
        return Out.UNNEEDED
    return Out.FOR_SIZE


def _principles(items: Sequence[Item], *, is_filtered: bool) -> tuple[str, ...]:
    """Name the principles in the packet by their files, after `MINIMIZE` if it was applied."""
    names = [MINIMIZE] if is_filtered else []
    for item in items:
        if item.candidate.kind == "principle" and item.text:
            file_name = item.candidate.path.rpartition("/")[2]
            name = file_name.rpartition(".")[0]
            if name != MINIMIZE:
                names.append(name)
    return tuple(names)
