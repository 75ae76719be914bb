"""The units that a task will probably edit, and where the rest is not worth its room."""

from collections.abc import Container, Iterable, Iterator, Sequence
from heapq import nlargest

from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.kinds import is_document
from satchel.index.terms import key_of
from satchel.index.units import SMALL_CLASS
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reasons import grounds
from satchel.packet.rank.suggestion import HEADING, Suggestion, merged
from satchel.records.packet import Tier

WORTH_ITS_ROOM = 0.008  # The least likelihood for each thousand characters that are quoted.
WORTH_LISTING = 0.0004  # The least likelihood of a unit under Nearby.
MOST_UNITS = 120  # Of the ranking, that are suggested at all.
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
SHORT_TASK = 25  # Telling words. A longer task is about more than the one function that it names.
BESIDE_THE_NAMED = 0.03  # The part of that room which is left for guesses in a shorter one.
BESIDE_PICKS = 0.25  # What is left of a guess's likelihood where a model has picked the code.
DOCUMENT = 0.5  # An agent can start on the code before it has seen the manual to be updated.
LONG_IMPORTS = 1_000  # Characters. A longer block of imports is listed, and never guessed whole.
ONLY_BESIDE_CODE = ("imports", "head")  # Kinds of unit that give nothing to edit by themselves.


def likely_edits(
    ranking: Ranking,
    picks: Sequence[Suggestion],
    named: Sequence[Suggestion],
    linked: Sequence[Scoped],
) -> list[Suggestion]:
    """Add guesses to what was picked and named. Those to be quoted come first."""
    topics = ranking.query.topics
    guesses = []
    if topics or linked:  # Otherwise there is nothing to go by.
        guesses = list(_guesses(ranking, BESIDE_PICKS if picks else 1))
    room = PER_TOPIC * len(topics) ** 1.5
    if _is_narrow(ranking, named):
        room *= BESIDE_THE_NAMED
    entries = _entries(linked, guesses)
    return _settled([*picks, *named, *guesses, *entries], room, ranking.likely_files)


def quoted_if_worth_it(each: Suggestion) -> Suggestion:
    """Promote a suggestion from being listed to being quoted, if it is likely for its size."""
    if each.tier == Tier.NEARBY and each.score >= WORTH_ITS_ROOM:
        return replace(each, tier=Tier.INFERRED)
    return each


def _guesses(ranking: Ranking, weight: float) -> Iterator[Suggestion]:
    """Yield the units that may expect the most edits."""
    table, shares = ranking.table, ranking.shares
    for row in nlargest(MOST_UNITS, range(len(shares)), key=shares.__getitem__):
        path, unit = table.paths[row], table.units[row]
        if weight * shares[row] >= WORTH_LISTING:
            why = list(grounds(ranking, row))
            yield Suggestion(
                path,
                unit.unit(),
                unit.size,
                weight * shares[row] * (DOCUMENT if is_document(path) else 1),
                why[0][0],
                tuple(hop for _, hop in why),
                "note" if is_document(path) else "code",
            )


def _is_narrow(ranking: Ranking, named: Iterable[Suggestion]) -> bool:
    """Tell whether a short task is about the one function that its title names."""
    query = ranking.query
    if len(query.topics) > SHORT_TASK:
        return False
    # A method of a small class comes with that class.
    small = (each for each in named if each.unit.kind == "function" or each.size <= SMALL_CLASS)
    names = {each.symbol for each in small if each.symbol}
    if len(names) != 1:
        return False
    (name,) = names
    # Where several classes have such a method, one often hands the work to another.
    key = key_of(name.rpartition(".")[2])
    owners = {unit.outer_key for unit in ranking.table.units if unit.key == key}
    return name in query.heading and len(owners) <= 1


def _entries(linked: Iterable[Scoped], guesses: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Yield the way into each whole file that the task points at: its likeliest unit."""
    unopened = {file.path for file in linked if not file.span}
    for guess in guesses:
        if guess.path in unopened and guess.unit.kind not in ONLY_BESIDE_CODE:
            unopened.remove(guess.path)
            yield replace(guess, tier=Tier.INFERRED)


def _settled(
    suggestions: Iterable[Suggestion], room: float, likely_files: Container[str]
) -> list[Suggestion]:
    """Decide which guesses are quoted: the best, while they are worth their room."""
    found = []
    for each in sorted(merged(suggestions), key=lambda each: -each.score):
        is_scrap = 1 < each.unit.start == each.unit.end and each.size < HEADING // 2
        is_aside = each.unit.kind in ONLY_BESIDE_CODE
        is_only_listed = is_scrap or is_aside or each.path not in likely_files
        if each.tier == Tier.NEARBY and not is_only_listed:
            room -= each.size + HEADING
            if room >= 0:
                each = quoted_if_worth_it(each)
        found.append(each)
    found.sort(key=lambda each: (each.tier, -each.likelihood))
    return [_beside_its_code(each, found) for each in found]


def _beside_its_code(each: Suggestion, edits: Iterable[Suggestion]) -> Suggestion:
    """Quote a short block of imports only where some other code of its file is quoted."""
    if each.unit.kind != "imports" or each.tier < Tier.NEARBY or each.size > LONG_IMPORTS:
        return each
    code = tuple(x.place for x in edits if x.path == each.path and x.tier < Tier.NEARBY)
    quoted = quoted_if_worth_it(each) if code else each
    return replace(quoted, serves=code) if quoted.tier < Tier.NEARBY else each
