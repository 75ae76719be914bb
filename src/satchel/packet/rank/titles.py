"""Find the documents and settings files that a task names in words, and not by their paths.

A task may say "see ADR 7", "follow the login template", or give a document's title. Such a file
gets room as if it were in the task's scope.
"""

import re
from collections.abc import Iterator

from satchel.index.kinds import is_document
from satchel.index.search import IN_PATH
from satchel.index.terms import terms, words_of
from satchel.packet.rank.mentions import module_name
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import is_record_or_rule
from satchel.packet.rank.suggestion import Suggestion, kind_of
from satchel.records.code import Unit
from satchel.records.notes import RETIRED
from satchel.records.packet import Tier
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import headings, slug

LIKELIHOOD = 0.1
MOST_FILES = 200
TITLE_LINES = 30  # A document's title is its first heading within this many lines.
# The nouns that make "the login ..." the name of a file.
DOCUMENT_NOUNS = (
    *("adr", "design", "doc", "document", "guide", "note", "plan", "policy", "rfc", "schema"),
    *("spec", "specification", "template"),
)
NUMBERED = lazy_pattern(r"(?i)(?:adr|rfc|decision|doc)?[-_]?0*(\d+)\b")
DESIGN_FOLDER = lazy_pattern(r"(?i)(?:^|/)(?:spec|adr|decision|design|rfc|plan|note|proposal)s?/")


def named_documents(ranking: Ranking) -> Iterator[Suggestion]:
    """Yield whole documents and settings files that the task names without giving a path."""
    reader, query = ranking.reader, ranking.query
    text_slug = f"-{slug(query.text)}-"
    for path, title in _titles(ranking).items():
        name = _name_of(path, title, query.text, text_slug)
        if not name:
            continue
        lines = reader.lines(path)
        if lines and not query.is_copied_in(reader.whole(path)):
            yield Suggestion(
                path,
                Unit(1, len(lines)),
                size=sum(map(len, lines)),
                likelihood=LIKELIHOOD,
                reason=f'the task names "{name}"',
                chain=(f'the task names "{name}", which is {path}',),
                kind=kind_of(path),
                tier=Tier.SCOPE,
                named=True,
            )


def _titles(ranking: Ranking) -> dict[str, str]:
    """Map each file that the task might name to its title, which is empty where none is known."""
    reader = ranking.reader
    titles = {}
    for note in reader.project.notes.all:
        if note.kind != "chat" and note.status not in RETIRED:
            titles[note.path] = note.title
    for path in sorted(ranking.shortlist.others):
        titles[path] = _first_heading(reader, path)
    for path in _with_title_words(reader, ranking.query.topics):
        titles.setdefault(path, "")
    return titles


def _first_heading(reader: Reader, path: str) -> str:
    if not is_document(path):
        return ""
    at_the_top = headings(reader.lines(path)[:TITLE_LINES])
    return at_the_top[0].title if at_the_top else ""


def _with_title_words(reader: Reader, topics: frozenset[str]) -> list[str]:
    """List the files that are not code, and whose names have only words of the task."""
    paths = []
    for path in sorted({path for term in topics for path in reader.texts.uses(term, IN_PATH)}):
        words = slug(module_name(path)).replace("-", " ")
        if topics.issuperset(terms(words)) and not is_record_or_rule(path):
            paths.append(path)
    return paths[:MOST_FILES]


def _name_of(path: str, title: str, text: str, text_slug: str) -> str:
    """Return the words by which a task names a file; empty if it does not.

    `text_slug` is the task's `text` as a slug, with a hyphen at each end.
    """
    stem = module_name(path)
    if number := _record_number_in(text, path):
        return number
    if len(title.split()) > 2 and f"-{slug(title)}-" in text_slug:
        return title
    if _is_design_named_in(text, path):
        return stem
    for name in filter(None, (title, stem)):  # "the login template"
        _, phrase, rest = text_slug.partition(f"-the-{slug(name)}-")
        if phrase and rest.partition("-")[0] in DOCUMENT_NOUNS:
            return name
    return ""


def _record_number_in(text: str, path: str) -> str:
    """Return the words by which a text cites a numbered record, as "ADR 7" for adr/0007-tax.md."""
    number = NUMBERED.match(module_name(path))
    if not number:
        return ""
    record = re.search(rf"(?i)\b(adr|rfc|decision|doc)[- ]?0*{number[1]}\b", text)
    return record[0] if record and record[1].lower() in path.lower() else ""


def _is_design_named_in(text: str, path: str) -> bool:
    """Tell whether a text has the bare name of a design document, such as "rate-limits".

    For a document in any other folder, such a name more often means a command than its manual page.
    """
    stem = module_name(path)
    if not (is_document(path) and DESIGN_FOLDER.search(path) and len(words_of(stem)) > 1):
        return False
    return bool(re.search(rf"(?<![\w/.-]){re.escape(stem)}(?![\w/-]|\.\w)", text))
