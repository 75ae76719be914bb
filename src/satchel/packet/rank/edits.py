"""Choose the units that a task will probably edit, and decide which of them are quoted.

The budget is a cap and not a target, so a guess has to earn its room. It is quoted only if its
score is high enough, its file is a likely one, and the task is specific enough to allow for that
many guesses. The other guesses keep the tier `NEARBY`, and are at most listed.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from heapq import nlargest

from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.kinds import is_document
from satchel.index.terms import key_of
from satchel.index.units import SMALL_CLASS
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reasons import reasons_for
from satchel.packet.rank.suggestion import HEADING, Suggestion, kind_of, merged
from satchel.records.packet import Tier

LEAST_QUOTED_SCORE = 0.008  # The least likelihood for each thousand characters that are quoted.
LEAST_LISTED = 0.0004  # The least likelihood of a unit under Nearby.
MOST_UNITS = 120  # Of the ranking, that are suggested at all.
ROOM_PER_TOPIC = 2_500  # Characters of guesses for a task with one topic. Vague tasks get few.
SHORT_TASK = 25  # Topics. A longer task is about more than the one function that it names.
NARROW_TASK_ROOM = 0.03  # The part of its room for guesses that a task about one function keeps.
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
    """Return what was picked and named, with guesses from the ranking.

    `linked` are the files that the task points at one by one. The result is sorted by tier and then
    by likelihood, so what is to be quoted comes first.
    """
    topics = ranking.query.topics
    guesses = []
    if topics or linked:  # Otherwise there is nothing to go by.
        weight = BESIDE_PICKS if picks else 1
        guesses = list(_guesses(ranking, weight))
    room = ROOM_PER_TOPIC * len(topics) ** 1.5
    if _is_narrow(ranking, named):
        room *= NARROW_TASK_ROOM
    suggestions = merged([*picks, *named, *guesses, *_best_of_each_file(linked, guesses)])
    edits = _promote_best(suggestions, room, ranking.likely_files)
    edits.sort(key=lambda edit: (edit.tier, -edit.likelihood))
    return [_promoted_if_imports(edit, edits) for edit in edits]


def promoted_if_likely(suggestion: Suggestion) -> Suggestion:
    """Promote a suggestion from being listed to being quoted, if it is likely for its size."""
    if suggestion.tier == Tier.NEARBY and suggestion.score >= LEAST_QUOTED_SCORE:
        return replace(suggestion, tier=Tier.INFERRED)
    return suggestion


def _guesses(ranking: Ranking, weight: float) -> Iterator[Suggestion]:
    """Yield the units with the largest shares of the edits, each multiplied by `weight`."""
    table, shares = ranking.table, ranking.shares
    for row in nlargest(MOST_UNITS, range(len(shares)), key=shares.__getitem__):
        likelihood = weight * shares[row]
        if likelihood < LEAST_LISTED:
            break
        path, features = table.paths[row], table.units[row]
        if is_document(path):
            likelihood *= DOCUMENT
        reasons = list(reasons_for(ranking, row))
        yield Suggestion(
            path,
            features.unit(),
            size=features.size,
            likelihood=likelihood,
            reason=reasons[0].summary,
            chain=tuple(reason.hop for reason in reasons),
            kind=kind_of(path),
        )


def _is_narrow(ranking: Ranking, named: Iterable[Suggestion]) -> bool:
    """Tell whether a short task is about the one function that its title names."""
    query = ranking.query
    if len(query.topics) > SHORT_TASK:
        return False
    names = set()
    for suggestion in named:
        # A method of a small class comes with that class.
        is_function = suggestion.unit.kind == "function" or suggestion.size <= SMALL_CLASS
        if suggestion.symbol and is_function:
            names.add(suggestion.symbol)
    if len(names) != 1:
        return False
    (name,) = names
    # Where several classes have such a method, one often hands the work to another.
    key = key_of(name.rpartition(".")[2])
    owners = {unit.outer_key for unit in ranking.table.units if unit.key == key}
    return name in query.written_title and len(owners) <= 1


def _best_of_each_file(
    linked: Iterable[Scoped], guesses: Sequence[Suggestion]
) -> Iterator[Suggestion]:
    """Promote the likeliest guess in each file that is linked whole, whatever its score."""
    waiting = {file.path for file in linked if not file.span}
    for guess in guesses:
        if guess.path in waiting and guess.unit.kind not in ONLY_BESIDE_CODE:
            waiting.remove(guess.path)
            yield replace(guess, tier=Tier.INFERRED)


def _promote_best(
    suggestions: Iterable[Suggestion], room: float, likely_files: Container[str]
) -> list[Suggestion]:
    """Return all the suggestions by score, with the best guesses promoted while `room` lasts."""
    result = []
    for suggestion in sorted(suggestions, key=lambda one: -one.score):
        if suggestion.tier == Tier.NEARBY and _may_be_quoted(suggestion, likely_files):
            room -= suggestion.size + HEADING
            if room >= 0:
                suggestion = promoted_if_likely(suggestion)
        result.append(suggestion)
    return result


def _may_be_quoted(guess: Suggestion, likely_files: Container[str]) -> bool:
    """Tell whether a guess is in a likely file, and is something that could be edited by itself."""
    unit = guess.unit
    is_one_short_line = 1 < unit.start == unit.end and guess.size < HEADING // 2
    if is_one_short_line or unit.kind in ONLY_BESIDE_CODE:
        return False
    return guess.path in likely_files


def _promoted_if_imports(guess: Suggestion, edits: Iterable[Suggestion]) -> Suggestion:
    """Promote a short, likely block of imports, to be quoted only beside other code of its file."""
    if guess.unit.kind != "imports" or guess.is_quoted or guess.size > LONG_IMPORTS:
        return guess
    code = tuple(edit.place for edit in edits if edit.path == guess.path and edit.is_quoted)
    promoted = promoted_if_likely(guess)
    if code and promoted.is_quoted:
        return replace(promoted, serves=code)
    return guess
