"""The entry points: `rank` scores the units, and `infer` turns the scores into suggestions."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.packet.rank.dependencies import added_by_dependencies
from satchel.packet.rank.edits import LEAST_QUOTED_SCORE, likely_edits, promoted_if_likely
from satchel.packet.rank.imports import imports_of
from satchel.packet.rank.mentions import Mention
from satchel.packet.rank.named import named_code
from satchel.packet.rank.needs import needs_of
from satchel.packet.rank.notes import relevant_notes
from satchel.packet.rank.passages import best_units
from satchel.packet.rank.query import Query, query_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.references import EditSite
from satchel.packet.rank.shortlist import shortlist
from satchel.packet.rank.siblings import sibling
from satchel.packet.rank.suggestion import Suggestion, merged, short_name
from satchel.packet.rank.tests import likely_tests
from satchel.packet.rank.titles import named_documents
from satchel.records.code import Unit
from satchel.records.packet import Quote, Tier
from satchel.records.tasks import Task

MOST_SITES = 8  # Of the likeliest edits, and again of the linked files, whose needs are looked up.
FILES_WITH_IMPORTS = 3
MOST_ORDERED_FILES = 50  # Of the files in scope, whose units are put in order.
LINKED_LIKELIHOOD = 0.5  # The share of the edits that all the linked files are taken to have.
SHORT_FILE = 8_000  # Characters. Of a longer linked file, only its likeliest units' needs count.


class Inferred(Struct, frozen=True):
    """All that inference found."""

    suggestions: list[Suggestion]  # The likeliest first.
    quotes: list[Quote]  # Where the project has each name and string of the task.
    in_scope: dict[str, list[Unit]]  # The units of each file in scope, best first.
    hiders: list[str]  # The agents' ignore files that kept a likely file out.


def rank(reader: Reader, task: Task, scope: Sequence[Scoped]) -> Ranking:
    """Rank the project's units for a task."""
    return _ranked(reader, query_of(task), _declared(task, _files_in(reader, scope)))


def _ranked(reader: Reader, query: Query, declared: Sequence[Mention]) -> Ranking:
    history = reader.project.history  # Asking now lets git run while the index is searched.
    files = shortlist(query, reader, declared)
    commits = [commit for _, commit in files.similar]
    return Ranking(files, reader, history.hunks(commits, files.scores, context=1))


def infer(
    reader: Reader, task: Task, scope: Sequence[Scoped], picks: Sequence[Suggestion] = ()
) -> Inferred:
    """Suggest units for a task. `picks` are a model's, and take the place of weaker guesses."""
    query, files = query_of(task), _files_in(reader, scope)
    if not (query.topics or query.symbols or query.strings or files or picks):
        # A task such as "Review these files" gives ranking nothing to go by.
        added = _worth_suggesting(added_by_dependencies(reader, task), edits=())
        return Inferred(merged(added), [], {}, hiders=sorted(set(reader.hidden.values())))

    ranking = _ranked(reader, query, _declared(task, files))
    linked = [file for file in files if not file.group]
    named, quotes = named_code(ranking)
    edits = likely_edits(ranking, picks, named, linked)
    context = _worth_suggesting(_context(ranking, task, edits, linked), edits)
    suggestions = merged([*edits, *context])
    in_scope = {}
    for file in linked[:MOST_ORDERED_FILES]:
        in_scope[file.path] = _best_first(ranking, file.path, suggestions)
    return Inferred(suggestions, quotes, in_scope, hiders=sorted(set(reader.hidden.values())))


def _context(
    ranking: Ranking, task: Task, edits: Sequence[Suggestion], linked: Sequence[Scoped]
) -> Iterator[Suggestion]:
    """Yield what the work must read, given what it will probably edit."""
    reader, query, key_terms = ranking.reader, ranking.query, ranking.shortlist.key_terms
    sites = _edit_sites(reader, edits, linked)
    yield from named_documents(ranking)
    yield from added_by_dependencies(reader, task)
    yield from needs_of(reader, sites)
    edited_paths = list(dict.fromkeys(site.path for site in sites))
    for path in edited_paths[:FILES_WITH_IMPORTS]:
        yield from imports_of(reader, path, [site for site in sites if site.path == path])
    if sites:
        yield from likely_tests(reader, query, key_terms, sites, {file.path for file in linked})
    if query.is_feature:
        yield from sibling(reader, edits)
    if query.topics:
        yield from relevant_notes(reader, query, key_terms)


def _worth_suggesting(
    context: Iterable[Suggestion], edits: Sequence[Suggestion]
) -> Iterator[Suggestion]:
    """Promote the supporting units that are likely, and leave out those that add nothing."""
    for suggestion in map(promoted_if_likely, context):
        # A constant is of use where it is quoted, but is not worth a look-up.
        is_listed_constant = suggestion.tier == Tier.NEARBY and suggestion.unit.kind == "constant"
        if not is_listed_constant and not _is_partly_quoted(suggestion, edits):
            yield suggestion


def _is_partly_quoted(suggestion: Suggestion, edits: Iterable[Suggestion]) -> bool:
    """Tell whether a suggestion is an interface that overlaps a different, quoted unit."""
    if suggestion.kind != "interface":
        return False
    unit = suggestion.unit
    for edit in edits:
        is_other = edit.path == suggestion.path and edit.unit.span != unit.span
        overlaps = edit.unit.start <= unit.end and unit.start <= edit.unit.end
        if edit.is_quoted and is_other and overlaps:
            return True
    return False


def _edit_sites(
    reader: Reader, edits: Iterable[Suggestion], linked: Sequence[Scoped]
) -> list[EditSite]:
    """Return the code whose needs are looked up.

    That is the likeliest edits, the linked ranges, and the short files that have a recorded link.
    """
    sites = []
    for edit in edits:
        unit = edit.unit
        if edit.is_quoted and edit.kind == "code" and unit.kind != "imports":
            sites.append(EditSite(edit.path, unit.span, short_name(unit), edit.likelihood))
    return [*sites[:MOST_SITES], *_linked_sites(reader, linked)]


def _linked_sites(reader: Reader, linked: Sequence[Scoped]) -> Iterator[EditSite]:
    for file in linked[:MOST_SITES]:
        lines = reader.lines(file.path)
        if not lines:
            continue
        if file.span or (not file.named and sum(map(len, lines)) < SHORT_FILE):
            span = file.span or (1, len(lines))
            yield EditSite(file.path, span, "", LINKED_LIKELIHOOD / len(linked))


def _best_first(ranking: Ranking, path: str, suggestions: Iterable[Suggestion]) -> list[Unit]:
    """Order the units of a file in scope, for fit to choose from if the file must be cut.

    The units that are worth quoting come first, and only they have a score. Imports come last. A
    unit may be listed twice, which does no harm, since fit skips lines that an item already has.
    """
    reader = ranking.reader
    scored = _quoted_units(path, suggestions)
    if path in ranking.table.rows:
        rest = sorted(reader.units(path), key=lambda unit: -ranking.share_of(path, unit.span))
    else:
        matches = best_units(reader, path, ranking.shortlist.key_terms)
        rest = [match.unit for match in matches if match.shared] + reader.units(path)
        if not scored and matches and matches[0].shared:  # Quote at least its best match.
            scored = [replace(matches[0].unit, score=LEAST_QUOTED_SCORE)]
    return sorted((*scored, *rest), key=lambda unit: unit.kind == "imports")


def _quoted_units(path: str, suggestions: Iterable[Suggestion]) -> list[Unit]:
    """Return the units of a file that are suggested for quoting whole, each with its score."""
    units = []
    for suggestion in suggestions:
        if suggestion.path == path and suggestion.is_quoted and not suggestion.outline:
            units.append(replace(suggestion.unit, score=suggestion.score))
    return units


def _files_in(reader: Reader, scope: Iterable[Scoped]) -> list[Scoped]:
    return [link for link in scope if link.role == "file" and link.path in reader.project.index]


def _declared(task: Task, files: Sequence[Scoped]) -> list[Mention]:
    """Turn the files in a task's scope into mentions."""
    mentions = []
    for file in files:
        if file.named and file.owner == task.id and not file.span:
            continue  # `mentions_in` finds it in the task's text.
        # A folder or a glob says less about each file, the more files there are.
        certainty = len(files) ** -0.25 if file.group else 1
        spans = (file.span,) if file.span else ()
        mentions.append(Mention(file.path, certainty, spans, linked=not file.named))
    return mentions
