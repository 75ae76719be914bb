"""Inference: the units that a task names, will probably edit, and must read."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.kinds import is_document
from satchel.index.units import SMALL_CLASS
from satchel.packet.rank.dependencies import produced
from satchel.packet.rank.mentions import Mention
from satchel.packet.rank.named import named_code, named_documents
from satchel.packet.rank.needs import User, imports_of, needs_of
from satchel.packet.rank.notes import bearing_notes
from satchel.packet.rank.passages import best_units
from satchel.packet.rank.query import query_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.reasons import grounds
from satchel.packet.rank.shortlist import shortlist
from satchel.packet.rank.siblings import sibling
from satchel.packet.rank.suggestion import HEADING, Suggestion, merged, short_name
from satchel.packet.rank.tests import pinning_tests
from satchel.records.code import Unit
from satchel.records.packet import Quote, Tier
from satchel.records.tasks import Task

WORTH_ITS_ROOM = 0.0098  # The least likelihood for each thousand characters that are quoted.
WORTH_LISTING = 0.0006  # The least likelihood of a unit under Nearby.
MOST_UNITS = 110  # Of the ranking, that are suggested at all.
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
SHORT_TASK = 25  # Telling words. A longer task is about more than the one function that it names.
BESIDE_THE_NAMED = 0.03  # The part of that room which is left for guesses in a shorter one.
BESIDE_PICKS = 0.25  # What is left of a guess's likelihood where a model has picked the code.
DOCUMENT = 0.5  # An agent can start on the code before it has seen the manual to be updated.
MOST_USERS = 8  # Of the likeliest edits, whose needs are looked up.
SHORT_FILE = 8_000  # Characters. Of a longer linked file, only its likeliest units' needs count.
LONG_IMPORTS = 1_000  # Characters. A longer block of imports is listed, and never guessed whole.


class Inferred(Struct, frozen=True):
    """All that inference found."""

    suggestions: list[Suggestion]  # The likeliest first.
    quotes: list[Quote]
    in_scope: dict[str, list[Unit]]  # The units of each file in scope, best first.
    hiders: list[str]  # The agents' ignore files that kept a likely file out.


def rank(reader: Reader, task: Task, scope: Sequence[Scoped]) -> Ranking:
    """Rank the project's units for a task."""
    history = reader.project.history  # Git answers while the index is searched.
    found = shortlist(query_of(task), reader, _declared(task, _files_in(reader, scope)))
    commits = [commit for _, commit in found.similar]
    return Ranking(found, reader, history.hunks(commits, found.scores, context=1))


def infer(
    reader: Reader, task: Task, scope: Sequence[Scoped], picks: Sequence[Suggestion] = ()
) -> Inferred:
    """Suggest units for a task. `picks` are a model's, and take the place of weaker guesses."""
    ranking = rank(reader, task, scope)
    query, key_terms = ranking.query, ranking.shortlist.key_terms
    linked = [each for each in _files_in(reader, scope) if not each.group]
    named, quotes = named_code(ranking)
    guesses = (
        list(_guesses(ranking, BESIDE_PICKS if picks else 1)) if query.topics or linked else []
    )
    room = PER_TOPIC * len(query.topics) ** 1.5
    if _is_narrow(ranking, named):
        room *= BESIDE_THE_NAMED
    edits = _settled([*picks, *named, *guesses, *_entries(ranking, linked, guesses)], room)

    users = _users(reader, edits, linked)
    context = [*named_documents(ranking), *produced(reader, task), *needs_of(reader, users)]
    for path in list(dict.fromkeys(user.path for user in users))[:3]:
        context += imports_of(reader, path, [user for user in users if user.path == path])
    if users:
        context += pinning_tests(reader, query, key_terms, users, {each.path for each in linked})
    if query.is_feature:
        context += sibling(reader, edits)
    if query.topics:
        context += bearing_notes(reader, query, key_terms)
    context = [_quoted_if_worth_it(each) for each in context if not _is_partly_quoted(each, edits)]
    # A constant that is not quoted is too small a thing to list.
    context = [each for each in context if each.tier < Tier.NEARBY or each.unit.kind != "constant"]
    suggestions = merged([*edits, *context])
    in_scope = {each.path: _best_first(ranking, each.path, suggestions) for each in linked[:50]}
    return Inferred(suggestions, quotes, in_scope, sorted(set(reader.hidden.values())))


def _guesses(ranking: Ranking, weight: float) -> Iterator[Suggestion]:
    """Yield the units that may expect the most edits."""
    table, shares = ranking.table, ranking.shares
    for row in nlargest(MOST_UNITS, range(len(shares)), key=shares.__getitem__):
        if shares[row] >= WORTH_LISTING:
            path, unit = table.paths[row], table.units[row]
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
    return len(names) == 1 and names.pop() in query.heading


def _entries(
    ranking: Ranking, linked: Iterable[Scoped], guesses: Sequence[Suggestion]
) -> Iterator[Suggestion]:
    """Yield the way into each file that the task points at: its likeliest unit, and cited lines."""
    cited = {(m.path, line) for m in ranking.shortlist.mentions for line, _ in m.spans}
    for file in linked:
        own = [each for each in guesses if each.path == file.path and each.unit.kind != "imports"]
        lines = [line for path, line in cited if path == file.path]
        for each in own:
            if any(each.unit.start <= line <= each.unit.end for line in lines):
                yield replace(each, tier=Tier.INFERRED, named=True)
            elif each is own[0] and not file.span:
                yield replace(each, tier=Tier.INFERRED)


def _settled(suggestions: Iterable[Suggestion], room: float) -> list[Suggestion]:
    """Decide which guesses are quoted: the best, while they are worth their room."""
    found = []
    for each in sorted(merged(suggestions), key=lambda each: -each.score):
        if each.tier == Tier.NEARBY and each.unit.kind != "imports":
            room -= each.size + HEADING
            each = _quoted_if_worth_it(each) if room >= 0 else each
        found.append(each)
    found.sort(key=lambda each: (each.tier, -each.likelihood))
    return [_beside_its_code(each, found) for each in found]


def _beside_its_code(each: Suggestion, edits: Iterable[Suggestion]) -> Suggestion:
    """Quote a short block of imports only where some other code of its file is quoted."""
    if each.unit.kind != "imports" or each.tier < Tier.NEARBY or each.size > LONG_IMPORTS:
        return each
    code = tuple(x.place for x in edits if x.path == each.path and x.tier < Tier.NEARBY)
    quoted = _quoted_if_worth_it(each) if code else each
    return replace(quoted, serves=code) if quoted.tier < Tier.NEARBY else each


def _is_partly_quoted(each: Suggestion, edits: Iterable[Suggestion]) -> bool:
    """Tell whether an interface is a class or function of which some part is quoted already."""
    first, last = each.unit.span
    quoted = (x.unit for x in edits if x.tier < Tier.NEARBY and x.path == each.path)
    parts = (unit for unit in quoted if unit.span != each.unit.span)
    return each.kind == "interface" and any(first <= unit.start <= last for unit in parts)


def _quoted_if_worth_it(each: Suggestion) -> Suggestion:
    if each.tier == Tier.NEARBY and each.score >= WORTH_ITS_ROOM:
        return replace(each, tier=Tier.INFERRED)
    return each


def _users(reader: Reader, edits: Iterable[Suggestion], linked: Sequence[Scoped]) -> list[User]:
    """Return the code whose needs are looked up: the likeliest edits, and short linked files."""
    users = [
        User(each.path, each.unit.span, short_name(each.unit), each.likelihood)
        for each in edits
        if each.tier < Tier.NEARBY and each.kind == "code" and each.unit.kind != "imports"
    ][:MOST_USERS]
    for each in linked[:MOST_USERS]:
        lines = reader.lines(each.path)
        if lines and (each.span or (not each.named and sum(map(len, lines)) < SHORT_FILE)):
            users.append(User(each.path, each.span or (1, len(lines)), "", 0.5 / len(linked)))
    return users


def _best_first(ranking: Ranking, path: str, suggestions: Iterable[Suggestion]) -> list[Unit]:
    """Order all of a file's units. Only those that are worth their room have a score."""
    reader = ranking.reader
    own = (each for each in suggestions if each.path == path and not each.outline)
    quoted = [replace(each.unit, score=each.score) for each in own if each.tier < Tier.NEARBY]
    if path in ranking.table.rows:
        rest = sorted(reader.units(path), key=lambda unit: -ranking.share_of(path, unit.span))
    else:
        found = best_units(reader, path, ranking.shortlist.key_terms)
        rest = [*(match.unit for match in found if match.shared), *reader.units(path)]
        quoted = quoted or [replace(m.unit, score=WORTH_ITS_ROOM) for m in found[:1] if m.shared]
    return sorted((*quoted, *rest), key=lambda unit: unit.kind == "imports")


def _files_in(reader: Reader, scope: Iterable[Scoped]) -> list[Scoped]:
    return [each for each in scope if each.role == "file" and each.path in reader.project.index]


def _declared(task: Task, files: Sequence[Scoped]) -> list[Mention]:
    """Turn the scope into mentions. Ranking finds the paths in the task's own text by itself."""
    return [
        Mention(
            each.path,
            sure=len(files) ** -0.25 if each.group else 1,
            spans=(each.span,) if each.span else (),
            linked=not each.named,
        )
        for each in files
        if each.span or not each.named or each.owner != task.id
    ]
