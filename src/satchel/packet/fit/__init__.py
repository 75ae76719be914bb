"""Fit: a pure function from candidates and a request to a packet under its cap."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from satchel.packet.fit.allocator import Room
from satchel.packet.fit.rounds import give_minimum, give_rest
from satchel.packet.fit.worth import SMALL
from satchel.packet.lines import runs_of
from satchel.packet.render.footer import CUT, DROPPED, LEFT_OUT, OMITTED, Gaps, footer
from satchel.packet.render.printer import Printer
from satchel.records.packet import MINIMIZE, SECTIONS, Choice, Gathered, Item, Packet, Tier
from satchel.records.settings import Budget
from satchel.records.text import one_line

FOOTER = 330  # Characters that the footer may always take, and more in a larger packet.
FOR_SIZE = "omitted for size"
BY_HAND = "dropped by hand"
QUOTED = "already quoted in another item"
UNASKED = "goes in only by hand"
UNBROUGHT = "governs only code that is not in the packet"
PLACE = {section: place for place, section in enumerate(SECTIONS)}


def fit(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer
) -> Packet:
    """Return the packet. Where the minimum is over the budget, its `needs` is set."""
    slack = 0
    while True:
        packet, left = _fit(gathered, choices, budget, printer, slack)
        # A real tokenizer can count the whole a little higher than its parts.
        if packet.used <= budget.limit or left < 0:
            return packet
        slack += packet.used - budget.limit


def _fit(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer, slack: int
) -> tuple[Packet, int]:
    count, chars, limit = printer.meter.count, printer.meter.chars, budget.limit
    items = _items(gathered, choices)
    wanted = sorted((item for item in items if not item.why_out), key=_urgency)
    lost = [item.ref for item in items if item.required and item.why_out == BY_HAND]
    warnings = list(gathered.warnings)
    if lost:
        warnings.insert(0, f"Required, but dropped by hand: {', '.join(lost)}")

    # The footer's room is set aside first, for the worst that could become of the items.
    worst = _gaps(gathered, warnings, items)
    worst.names[OMITTED] = [item.ref for item in wanted if not item.required]
    worst.names[CUT] = [item.ref for item in wanted]
    least = count(footer(worst, printer, 0))
    urgent = sum(len(one_line(warning, 400)) + 3 for warning in warnings) // chars
    bound = max(FOOTER // chars, limit // 64) + min(urgent, limit // 5)
    opening, closing = printer.spelling.frame(gathered.task.id, gathered.task.title)
    left = limit - slack - count(opening + closing) - least
    room = Room(printer, items, left, rule_share=max(SMALL // chars, limit // 12))
    for item in items:
        if item.why_out == BY_HAND and item.ref != item.candidate.path:
            room.reserve(item)
    give_minimum(room, wanted)
    left = room.left
    room.left -= max(0, min(left, count(footer(worst, printer, bound)) - least))
    give_rest(room, wanted, limit)

    for item in items:
        _settle(item, room)
    gaps = _gaps(gathered, warnings, sorted(items, key=_urgency))
    items.sort(key=lambda item: PLACE[item.section])
    body = _assemble(opening, items, printer)
    spare = limit - slack - count(body + closing)
    text = body + footer(gaps, printer, min(spare, 2 * bound)) + closing
    used = count(text)
    step = 100 // chars
    needs = Budget((max(used, limit - left) // step + 1) * step, budget.unit)
    packet = Packet(
        task=gathered.task,
        text=text,
        items=tuple(items),
        budget=budget,
        used=used,
        unit=printer.meter.unit,
        shape=gathered.shape,
        principles=(MINIMIZE, *_principles(items)) if gaps.filtered else _principles(items),
        warnings=tuple(warnings),
        needs=needs if used > limit else None,
    )
    return packet, left


def _items(gathered: Gathered, choices: Mapping[str, Choice]) -> list[Item]:
    """Make an item of each candidate, and settle what is required and what is out in advance."""
    items = []
    for of in gathered.candidates:
        choice = choices.get(of.ref)
        if not choice and (of_file := choices.get(of.path)) and of_file.detail == "omitted":
            choice = of_file
        why_out = BY_HAND if choice and choice.detail == "omitted" else of.left_out
        if of.most == "omitted" and not choice:
            why_out = why_out or UNASKED
        items.append(Item(of, "omitted", 0, of.origin == "required", choice, why_out, of.flags))
    governing = {ref for i in items if i.choice and not i.why_out for ref in i.candidate.rules}
    for item in items if governing else ():
        item.required = item.required or item.ref in governing
    return items


def _urgency(item: Item) -> tuple[Tier, bool]:
    tier = item.candidate.tier
    if item.required and item.candidate.kind == "rule":
        tier = Tier.REQUIRED
    # Of two pins on one file, the narrower takes its lines first.
    return min(tier, Tier.PINNED) if item.choice else tier, item.ref == item.candidate.path


def _settle(item: Item, room: Room) -> None:
    """Record what an item holds, or why it is out and what it would take."""
    of = item.candidate
    if block := room.blocks.get(item.ref):
        item.runs, item.flags = tuple(runs_of(block.lines)), block.flags
        return
    item.cost = 0 if of.left_out else room.printer.wanted(of)
    if item.why_out:
        return
    if of.kind == "rule" and of.tier == Tier.INFERRED and not item.choice:
        item.why_out = UNBROUGHT
    elif room.has_nothing_new(item):
        item.why_out = QUOTED
    else:
        item.why_out = FOR_SIZE


def _gaps(gathered: Gathered, warnings: Sequence[str], items: Sequence[Item]) -> Gaps:
    names: dict[str, list[str]] = {DROPPED: [], LEFT_OUT: [], OMITTED: [], CUT: []}
    for item in items:
        if item.why_out == BY_HAND:
            names[DROPPED].append(item.ref)
        elif item.why_out == FOR_SIZE:
            names[OMITTED].append(item.ref)
        elif item.why_out and item.why_out not in (QUOTED, UNBROUGHT):
            names[LEFT_OUT].append(f"{item.ref} ({item.why_out})")
        elif item.detail not in ("whole", "omitted") and item.candidate.most != "pointer":
            of = item.candidate  # Its heading has the whole path.
            names[CUT].append(of.short if of.short and of.ref == of.path else of.ref)
    unplaced = any(item.detail == "omitted" and not item.why_out for item in items)
    reduced = any("filtered" in item.candidate.flags and item.text for item in items)
    filtered = bool(names[OMITTED] or names[CUT]) or reduced or unplaced
    return Gaps(warnings, gathered.unconsidered, names, filtered)


def _principles(items: Sequence[Item]) -> tuple[str, ...]:
    paths = (i.candidate.path for i in items if i.candidate.kind == "principle" and i.text)
    names = (path.rpartition("/")[2].rpartition(".")[0] for path in paths)
    return tuple(name for name in names if name != MINIMIZE)


def _assemble(opening: str, items: Sequence[Item], printer: Printer) -> str:
    parts, line = [opening], opening.count("\n")
    for section, group in groupby((item for item in items if item.text), lambda i: i.section):
        before, after = printer.spelling.section(section)
        parts.append(before)
        line += before.count("\n")
        for item in group:
            parts.append(item.text)
            item.line, line = line, line + item.text.count("\n")
        parts.append(after)
        line += after.count("\n")
    return "".join(parts)
