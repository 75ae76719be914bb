"""Work out what a packet lacks, for its footer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from satchel.packet.lines import between
from satchel.packet.render.footer import Gaps, Row
from satchel.records.packet import Gathered, Item, Out, Quote, Tier

MOST_PLACES = 16  # Of one quoted string.
UNREMARKABLE = (Out.QUOTED, Out.UNNEEDED, Out.UNLIKELY)


def gaps_of(
    gathered: Gathered, warnings: Sequence[str], items: Sequence[Item], nearby: Sequence[Item]
) -> Gaps:
    """Describe a packet whose items are settled. They are named in the order given."""
    names: dict[Row, list[str]] = {row: [] for row in Row}
    listed = {item.ref for item in nearby}
    for item in items:
        of = item.candidate
        if item.why_out == Out.BY_HAND and item.choice:
            # One drop of a file or folder stands for all of its units.
            names[Row.DROPPED].append(item.choice.ref if of.likelihood else item.ref)
        elif item.why_out == Out.FOR_SIZE:
            if item.ref not in listed:
                names[Row.OMITTED].append(item.ref)
        elif item.why_out and item.why_out not in UNREMARKABLE:
            names[Row.LEFT_OUT].append(f"{item.ref} ({item.why_out})")
        elif _is_cut(item):  # Its heading has the whole path.
            names[Row.CUT].append(of.short if of.short and of.ref == of.path else of.ref)
    names[Row.DROPPED] = list(dict.fromkeys(names[Row.DROPPED]))
    names[Row.UNQUOTED], names[Row.UNFOUND] = _unquoted(gathered.quotes, items)
    names[Row.UNSEARCHED] = list(gathered.unsearched)
    reduced = any("filtered" in item.candidate.flags and item.text for item in items)
    filtered = bool(names[Row.OMITTED] or names[Row.CUT] or nearby) or reduced
    return Gaps(warnings, gathered.unconsidered, names, filtered)


def worst_gaps(gathered: Gathered, warnings: Sequence[str], items: Sequence[Item]) -> Gaps:
    """Describe the worst that could become of items that have no room yet."""
    names = gaps_of(gathered, warnings, items, ()).names
    wanted = [item for item in items if not item.why_out and item.candidate.tier != Tier.NEARBY]
    names[Row.OMITTED] = [item.ref for item in wanted if not item.required]
    names[Row.CUT] = [item.ref for item in wanted]
    return Gaps(warnings, gathered.unconsidered, names, filtered=True)


def _is_cut(item: Item) -> bool:
    """A signature that inference offered as one is no cut, nor a rule that the agent loads."""
    of = item.candidate
    is_signature = of.most == "outline" and of.tier >= Tier.SCOUTED and not item.choice
    is_loaded = of.most == "pointer" and not of.named
    return item.detail not in ("whole", "omitted") and not is_signature and not is_loaded


def _unquoted(quotes: Iterable[Quote], items: Sequence[Item]) -> tuple[list[str], list[str]]:
    """Return the task's names and strings that are not quoted, and those that are nowhere."""
    shown: dict[str, int] = defaultdict(int)
    for item in items:
        for run in item.runs:
            shown[item.candidate.path] |= between(*run)
    source = "".join(item.text for item in items if item.section == "source" and item.runs)
    unquoted, unfound = [], []
    for quote in quotes:
        missing = [(path, line) for path, line in quote.places if not shown[path] >> line & 1]
        is_held = len(missing) < len(quote.places) or quote.text in source
        if missing and (quote.everywhere or not is_held):
            unquoted.append(f"`{quote.text}` ({', '.join(_places(missing))})")
        elif not quote.places and not is_held:
            unfound.append(f"`{quote.text}`")
    return unquoted, unfound


def _places(places: Sequence[tuple[str, int]]) -> Iterator[str]:
    """Spell places as `a.py:10, 25, b.py:3`."""
    above = ""
    for path, line in places[:MOST_PLACES]:
        yield str(line) if path == above else f"{path}:{line}"
        above = path
    if len(places) > MOST_PLACES:
        yield f"{len(places) - MOST_PLACES} more"
