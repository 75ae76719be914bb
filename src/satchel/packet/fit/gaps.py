"""Work out what a packet lacks. `render.footer` then prints as much of that as it has room for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from satchel.packet.lines import between, has_line, has_text
from satchel.packet.render.footer import Gaps, Row
from satchel.records.packet import Candidate, Choice, Gathered, Item, Out, Quote, Tier
from satchel.records.text import one_line
from satchel.sources.secrets import redact

MOST_PLACES = 16  # Of one quoted string.
# Causes that have a row of their own in the footer, or that leave no gap.
NOT_LEFT_OUT = (Out.BY_HAND, Out.FOR_SIZE, Out.QUOTED, Out.UNNEEDED, Out.UNLIKELY)


def gaps_of(
    gathered: Gathered, warnings: Sequence[str], items: Sequence[Item], nearby: Sequence[Item]
) -> Gaps:
    """Return the gaps of a packet. Each list names the items in the order of `items`."""
    names: dict[Row, list[str]] = {row: [] for row in Row}
    listed = {item.ref for item in nearby}
    shown = _lines_shown(items)
    for item in items:
        if item.why_out == Out.FOR_SIZE and item.ref not in listed:
            names[Row.OMITTED].append(item.ref)
        elif item.why_out and item.why_out not in NOT_LEFT_OUT:
            names[Row.LEFT_OUT].append(f"{item.ref} ({item.why_out})")
        elif _is_cut(item, shown[item.candidate.path]):
            names[Row.CUT].append(_short_ref(item.candidate))
    names[Row.DROPPED] = _dropped(items)
    names[Row.UNQUOTED], names[Row.UNFOUND] = _unquoted(gathered.quotes, items, shown)
    names[Row.UNSEARCHED] = list(gathered.unsearched)
    return Gaps(warnings, gathered.unconsidered, names, _is_filtered(names, items, nearby))


def _is_filtered(
    names: Mapping[Row, list[str]], items: Iterable[Item], nearby: Sequence[Item]
) -> bool:
    """Tell whether anything was cut, only listed or passed over to keep the packet small."""
    if names[Row.OMITTED] or names[Row.CUT] or nearby:
        return True
    return any(map(_is_reduced, items))


def worst_gaps(gathered: Gathered, items: Sequence[Item]) -> Gaps:
    """Describe the worst that could become of items that have no room yet.

    Drops play no part in it, so that they cannot change which guesses get room.
    """
    names = gaps_of(gathered, gathered.warnings, items, ()).names
    wanted = [item for item in items if not item.why_out and item.candidate.tier != Tier.NEARBY]
    names[Row.OMITTED] = [item.ref for item in wanted if not item.required]
    names[Row.CUT] = [item.ref for item in wanted]
    return Gaps(gathered.warnings, gathered.unconsidered, names, filtered=True)


def _short_ref(candidate: Candidate) -> str:
    """Name a file by its bare name if it has one, since its heading gives the whole path."""
    if candidate.ref == candidate.path and candidate.short:
        return candidate.short
    return candidate.ref


def _dropped(items: Iterable[Item]) -> list[str]:
    """Name what was dropped. The drop of a file, a folder or a class stands for its units."""
    by_choice: dict[Choice, list[Candidate]] = defaultdict(list)
    for item in items:
        if item.why_out == Out.BY_HAND and item.choice:
            by_choice[item.choice].append(item.candidate)
    names = []
    for choice, dropped in by_choice.items():
        if choice.anchor:
            # Saved lines may have moved. The widest item has the ref of where they are now.
            widest = max(dropped, key=lambda candidate: candidate.span[1] - candidate.span[0])
            names.append(widest.ref)
        else:
            names.append(one_line(redact(choice.ref), 300))
    return names


def _is_reduced(item: Item) -> bool:
    """Tell whether an item is a filtered log, or a guess that was too weak to be quoted."""
    return item.why_out == Out.UNLIKELY or bool(item.text and "filtered" in item.candidate.flags)


def _lines_shown(items: Iterable[Item]) -> dict[str, int]:
    """Return, for any path, the set of its lines that some item shows."""
    shown: dict[str, int] = defaultdict(int)
    for item in items:
        for run in item.runs:
            shown[item.candidate.path] |= between(*run)
    return shown


def _is_cut(item: Item, shown: int) -> bool:
    """Tell whether the packet shows less of an item than it was meant to.

    `shown` is all that the packet shows of the item's file, since other items may quote the rest.
    A signature that inference offered as one is no cut, nor is a rule that the agent loads.
    """
    if item.detail in ("whole", "omitted"):
        return False
    candidate = item.candidate
    missing = between(*candidate.span) & ~shown
    if candidate.path and shown and not has_text(candidate.lines, missing):
        return False
    is_signature = (
        candidate.max_detail == "outline" and candidate.tier >= Tier.SCOUTED and not item.choice
    )
    is_loaded = candidate.max_detail == "pointer" and not candidate.named
    return not is_signature and not is_loaded


def _unquoted(
    quotes: Iterable[Quote], items: Sequence[Item], shown: Mapping[str, int]
) -> tuple[list[str], list[str]]:
    """Return the task's names and strings that are not quoted, and those that were not found."""
    source = _quoted_source(items)
    unquoted, unfound = [], []
    for quote in quotes:
        if not quote.places:
            if quote.text not in source:
                unfound.append(f"`{quote.text}`")
        elif missing := _places_to_report(quote, source, shown):
            unquoted.append(f"`{quote.text}` ({', '.join(_places(missing))})")
    return unquoted, unfound


def _quoted_source(items: Iterable[Item]) -> str:
    return "".join(item.text for item in items if item.section == "source" and item.runs)


def _places_to_report(quote: Quote, source: str, shown: Mapping[str, int]) -> list[tuple[str, int]]:
    """Return the places of a name or string that the packet lacks, if the footer should say so.

    One quoted place is enough, unless the quote is marked `everywhere`.
    """
    missing = [(path, line) for path, line in quote.places if not has_line(shown[path], line)]
    is_held = len(missing) < len(quote.places) or quote.text in source
    if is_held and not quote.everywhere:
        return []
    return missing


def _places(places: Sequence[tuple[str, int]]) -> Iterator[str]:
    """Spell places as `a.py:10, 25, b.py:3`."""
    previous_path = ""
    for path, line in places[:MOST_PLACES]:
        yield str(line) if path == previous_path else f"{path}:{line}"
        previous_path = path
    if len(places) > MOST_PLACES:
        yield f"{len(places) - MOST_PLACES} more"
