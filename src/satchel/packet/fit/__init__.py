"""Fit: a pure function from candidates and a request to a packet under its cap."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, takewhile

from msgspec.structs import replace

from satchel.packet.fit.allocator import Allocator
from satchel.packet.fit.drops import put_back, take_out
from satchel.packet.fit.gaps import gaps_of, worst_gaps
from satchel.packet.fit.rounds import give_minimums, is_named_file, share_room
from satchel.packet.lines import runs_of, text_of
from satchel.packet.render import nearby
from satchel.packet.render.footer import Gaps, Row, footer, footer_limit
from satchel.packet.render.printer import Printer
from satchel.records.packet import MINIMIZE, SECTIONS, Choice, Gathered, Item, Out, Packet, Tier
from satchel.records.settings import Budget
from satchel.records.tasks import Task
from satchel.records.text import one_line

PLACE = {section: place for place, section in enumerate(SECTIONS)}


def fit(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer
) -> Packet:
    """Return the packet. Where the minimum is over the budget, its `needs` is set."""
    slack, seen = 0, _quoted_before_drops(gathered, choices, budget, printer)
    while True:
        packet, spare = _fit(gathered, choices, budget, printer, slack, seen)
        # A real tokenizer can count the whole a little higher than its parts.
        if packet.used <= budget.limit or spare < 0:
            return packet
        slack += packet.used - budget.limit


def _quoted_before_drops(
    gathered: Gathered, choices: Mapping[str, Choice], budget: Budget, printer: Printer
) -> set[str]:
    """List what the packet held at its first drop, if anything was pinned after that.

    Such a pin should take the room that the drops have freed, and push none of these out.
    """
    earlier = dict(takewhile(lambda pair: pair[1].detail != "omitted", choices.items()))
    later = choices.keys() - earlier.keys()
    if all(choices[ref].detail == "omitted" for ref in later):
        return set()
    were_there = (x for x in gathered.candidates if x.ref not in later or x.tier != Tier.PINNED)
    before = replace(gathered, candidates=tuple(were_there))
    packet, _ = _fit(before, earlier, budget, printer, 0, set())
    return {item.ref for item in packet.items if item.text}


def _fit(
    gathered: Gathered,
    choices: Mapping[str, Choice],
    budget: Budget,
    printer: Printer,
    slack: int,
    seen: set[str],
) -> tuple[Packet, int]:
    """Fit within the budget less `slack`. Also return the room that the minimum leaves."""
    count, limit = printer.meter.count, budget.limit - slack
    items, drops = _items(gathered, choices)
    by_urgency = sorted(items, key=_urgency)
    wanted = [item for item in by_urgency if not item.why_out]
    opening, closing = printer.spelling.frame(gathered.task.id, gathered.task.title)

    # The footer's room is set aside first, for the worst that could become of the items.
    worst = worst_gaps(gathered, items)
    least_footer = count(footer(worst, printer, 0))
    most_footer = footer_limit(worst, printer, budget.limit)
    room = Allocator(printer, items, budget.limit, limit - count(opening + closing) - least_footer)
    give_minimums(room, wanted)
    spare = room.left + sum(room.minimums.get(ref, 0) for ref in drops)
    room.left -= max(0, min(room.left, count(footer(worst, printer, most_footer)) - least_footer))
    share_room(room, wanted)

    warnings = list(gathered.warnings)
    if lost := [ref for ref in drops if room.items[ref].required]:
        warnings.insert(0, f"Required, but dropped by hand: {', '.join(lost)}")
    if drops:
        # The footer has more to say now, and is paid for before anything grows.
        paid = least_footer
        before_a_pin = _drops_before_a_pin(choices, drops)
        if before_a_pin:
            take_out(room, before_a_pin)
            paid = _pay_for_footer(room, worst, before_a_pin, paid)
            put_back(room, seen)
        take_out(room, {ref: choice for ref, choice in drops.items() if ref not in before_a_pin})
        _pay_for_footer(room, replace(worst, warnings=warnings), drops, paid)
        share_room(room, (item for item in wanted if not item.why_out), declared_only=True)

    for item in items:
        _settle(item, room)
    gaps = gaps_of(gathered, warnings, by_urgency, room.nearby)
    items = _in_reading_order(items)
    if _opens_with_its_title(gathered.task, items):
        opening, closing = printer.spelling.frame(gathered.task.id, "")
    body = _assemble(opening, items, room.nearby, printer)
    footer_room = min(limit - count(body + closing), 2 * most_footer)
    text = body + footer(gaps, printer, footer_room) + closing
    used = count(text)
    needs = None
    if used > budget.limit:
        step = 100 // printer.meter.chars
        needs = Budget((max(used, budget.limit - spare) // step + 1) * step, budget.unit)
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
        nearby=tuple(room.nearby),
        needs=needs,
    )
    return packet, spare


def _drops_before_a_pin(
    choices: Mapping[str, Choice], drops: Mapping[str, Choice]
) -> dict[str, Choice]:
    """Return the drops that a pin followed. Only their room may go back to the guesses."""
    latest = set(takewhile(lambda ref: choices[ref].detail == "omitted", reversed(list(choices))))
    return {ref: choice for ref, choice in drops.items() if ref not in latest}


def _pay_for_footer(room: Allocator, gaps: Gaps, dropped: Iterable[str], paid: int) -> int:
    """Set room aside for a footer that names what was dropped. Return all that is paid for it."""
    names = gaps.names | {Row.DROPPED: list(dropped)}
    cost = room.printer.meter.count(footer(replace(gaps, names=names), room.printer, 0))
    room.left -= max(0, cost - paid)
    return max(cost, paid)


def _items(
    gathered: Gathered, choices: Mapping[str, Choice]
) -> tuple[list[Item], dict[str, Choice]]:
    """Make an item of each candidate, with its pin. Drops are returned apart, by ref."""
    items, drops = [], {}
    for candidate in gathered.candidates:
        choice, why_out = choices.get(candidate.ref), candidate.left_out
        if choice and choice.detail == "omitted":
            drops[candidate.ref], choice = choice, None
            if candidate.origin == "manual":  # It is only there to say which lines are dropped.
                why_out = Out.BY_HAND
        if candidate.most == "omitted" and not choice:
            why_out = why_out or Out.UNASKED
        items.append(
            Item(
                candidate,
                "omitted",
                0,
                candidate.origin == "required",
                choice,
                why_out,
                candidate.flags,
            )
        )
    # The rules that govern a pin are as required as those that govern the task's scope.
    pins = (item for item in items if item.choice and not item.why_out)
    brought = {ref for pin in pins for ref in pin.candidate.brings}
    for item in items:
        if item.candidate.kind == "rule" and item.ref in brought:
            item.required = True
    return items, drops


def _opens_with_its_title(task: Task, items: Iterable[Item]) -> bool:
    """Tell whether the title was made of the first words of a text that the packet quotes."""
    if task.tracker != "text":
        return False
    own = next((item for item in items if item.candidate.kind == "task"), None)
    if not own or not own.runs or own.runs[0][0] != 1:
        return False
    quoted = text_of(own.candidate.lines, *own.runs[0])
    return one_line(quoted.lstrip("#-*+> "), 400).startswith(task.title.removesuffix("…"))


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
    if is_named_file(candidate) and candidate.most == "excerpt":
        candidate = replace(candidate, most="whole")  # As it is, where there is room.
    item.cost = 0 if candidate.left_out else room.printer.wanted(candidate)
    if item.why_out:
        return
    if candidate.kind == "rule" and candidate.tier == Tier.INFERRED and not item.choice:
        item.why_out = Out.UNNEEDED
    elif room.has_nothing_new(item):
        item.why_out = Out.QUOTED
    elif candidate.tier == Tier.NEARBY and not item.choice:
        item.why_out = Out.UNLIKELY
    elif not item.choice and not room.is_of_use(item):
        item.why_out = Out.UNNEEDED
    else:
        item.why_out = Out.FOR_SIZE


def _in_reading_order(items: Sequence[Item]) -> list[Item]:
    """Order items by section. A file's items stand together, from its top down."""
    first_of_file: dict[str, int] = {}
    for place, item in enumerate(items):
        first_of_file.setdefault(item.candidate.path or item.ref, place)

    def position(item: Item) -> tuple[int, int, int]:
        candidate = item.candidate
        return PLACE[item.section], first_of_file[candidate.path or item.ref], candidate.span[0]

    return sorted(items, key=position)


def _principles(items: Sequence[Item]) -> tuple[str, ...]:
    paths = (i.candidate.path for i in items if i.candidate.kind == "principle" and i.text)
    names = (path.rpartition("/")[2].rpartition(".")[0] for path in paths)
    return tuple(name for name in names if name != MINIMIZE)


def _assemble(opening: str, items: Sequence[Item], listed: Sequence[Item], printer: Printer) -> str:
    """Join the sections, and tell each item the line on which it starts."""
    quoted = (item for item in items if item.text)
    members = {name: list(group) for name, group in groupby(quoted, lambda item: item.section)}
    parts, line = [opening], opening.count("\n")
    for section in SECTIONS:
        if section == "nearby":
            parts.append(nearby.section(listed, printer))
            line += parts[-1].count("\n")
        elif section in members:
            before, after = printer.spelling.section(section)
            line += before.count("\n")
            for item in members[section]:
                item.line, line = line, line + item.text.count("\n")
            line += after.count("\n")
            parts += (before, *(item.text for item in members[section]), after)
    return "".join(parts)
