"""Inference: the units that a task names, will probably edit, and must read."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.packet.rank.dependencies import produced
from satchel.packet.rank.edits import WORTH_ITS_ROOM, likely_edits, quoted_if_worth_it
from satchel.packet.rank.imports import imports_of
from satchel.packet.rank.mentions import Mention
from satchel.packet.rank.named import named_code
from satchel.packet.rank.needs import needs_of
from satchel.packet.rank.notes import bearing_notes
from satchel.packet.rank.passages import best_units
from satchel.packet.rank.query import query_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import User
from satchel.packet.rank.shortlist import shortlist
from satchel.packet.rank.siblings import sibling
from satchel.packet.rank.suggestion import Suggestion, merged, short_name
from satchel.packet.rank.tests import pinning_tests
from satchel.packet.rank.titles import named_documents
from satchel.records.code import Unit
from satchel.records.packet import Quote, Tier
from satchel.records.tasks import Task

MOST_USERS = 8  # Of the likeliest edits, whose needs are looked up.
FILES_WITH_IMPORTS = 3
SHORT_FILE = 8_000  # Characters. Of a longer linked file, only its likeliest units' needs count.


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
    linked = [each for each in _files_in(reader, scope) if not each.group]
    named, quotes = named_code(ranking)
    edits = likely_edits(ranking, picks, named, linked)
    suggestions = list(edits)
    for each in map(quoted_if_worth_it, _context(ranking, task, edits, linked)):
        is_trifle = each.tier == Tier.NEARBY and each.unit.kind == "constant"
        if not is_trifle and not _is_partly_quoted(each, edits):
            suggestions.append(each)
    suggestions = merged(suggestions)
    in_scope = {each.path: _best_first(ranking, each.path, suggestions) for each in linked[:50]}
    return Inferred(suggestions, quotes, in_scope, sorted(set(reader.hidden.values())))


def _context(
    ranking: Ranking, task: Task, edits: Sequence[Suggestion], linked: Sequence[Scoped]
) -> Iterator[Suggestion]:
    """Yield what the work must read, given what it will probably edit."""
    reader, query, key_terms = ranking.reader, ranking.query, ranking.shortlist.key_terms
    users = _users(reader, edits, linked)
    yield from named_documents(ranking)
    yield from produced(reader, task)
    yield from needs_of(reader, users)
    for path in list(dict.fromkeys(user.path for user in users))[:FILES_WITH_IMPORTS]:
        yield from imports_of(reader, path, [user for user in users if user.path == path])
    if users:
        yield from pinning_tests(reader, query, key_terms, users, {each.path for each in linked})
    if query.is_feature:
        yield from sibling(reader, edits)
    if query.topics:
        yield from bearing_notes(reader, query, key_terms)


def _is_partly_quoted(each: Suggestion, edits: Iterable[Suggestion]) -> bool:
    """Tell whether an interface has a quoted unit in it, or lies within one."""
    first, last = each.unit.span
    quoted = (x.unit for x in edits if x.tier < Tier.NEARBY and x.path == each.path)
    parts = (unit for unit in quoted if unit.span != each.unit.span)
    return each.kind == "interface" and any(u.start <= last and first <= u.end for u in parts)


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
