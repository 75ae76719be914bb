"""Documents and settings files that a task names by their titles, and not by their paths."""

import re
from collections.abc import Iterator

from satchel.index.kinds import is_document
from satchel.index.terms import terms, words_of
from satchel.packet.rank.mentions import own_name
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import is_record_or_rule
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.code import Unit
from satchel.records.notes import RETIRED
from satchel.records.packet import Tier
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import headings, slug

LIKELIHOOD = 0.1
MOST_FILES = 200
SORTS = (
    *("adr", "design", "doc", "document", "guide", "note", "plan", "policy", "rfc", "schema"),
    *("spec", "specification", "template"),
)
NUMBERED = lazy_pattern(r"(?i)(?:adr|rfc|decision|doc)?[-_]?0*(\d+)\b")
DESIGN_FOLDER = lazy_pattern(r"(?i)(?:^|/)(?:spec|adr|decision|design|rfc|plan|note|proposal)s?/")


def named_documents(ranking: Ranking) -> Iterator[Suggestion]:
    """Yield whole documents and settings files that the task names without giving a path."""
    reader, query = ranking.reader, ranking.query
    words = f"-{slug(query.text)}-"
    titles = {
        note.path: note.title
        for note in reader.project.notes.all
        if note.kind != "chat" and note.status not in RETIRED
    }
    for path in sorted(ranking.shortlist.others):
        first = headings(reader.lines(path)[:30])[:1] if is_document(path) else ()
        titles[path] = first[0].title if first else ""
    for path in _with_title_words(reader, query.topics):
        titles.setdefault(path, "")
    for path, title in titles.items():
        name = _name_of(path, title, query.text, words)
        if name and (lines := reader.lines(path)) and not query.is_copied_in(reader.whole(path)):
            yield Suggestion(
                path,
                Unit(1, len(lines)),
                sum(map(len, lines)),
                LIKELIHOOD,
                f'the task names "{name}"',
                (f'the task names "{name}", which is {path}',),
                kind="note" if is_document(path) else "code",
                tier=Tier.SCOPE,
                named=True,
            )


def _with_title_words(reader: Reader, topics: frozenset[str]) -> list[str]:
    """List the files that are not code, and whose names have only words of the task."""
    found = []
    for path in sorted({path for term in topics for path in reader.texts.uses(term, "/")}):
        words = slug(own_name(path)).replace("-", " ")
        if topics.issuperset(terms(words)) and not is_record_or_rule(path):
            found.append(path)
    return found[:MOST_FILES]


def _name_of(path: str, title: str, text: str, words: str) -> str:
    """Return the words by which a task names a file; empty if it does not.

    `words` is the task's `text` as a slug, with a hyphen at each end.
    """
    stem = own_name(path)
    if number := NUMBERED.match(stem):  # "ADR 7"
        record = re.search(rf"(?i)\b(adr|rfc|decision|doc)[- ]?0*{number[1]}\b", text)
        if record and record[1].lower() in path.lower():
            return record[0]
    if len(title.split()) > 2 and f"-{slug(title)}-" in words:
        return title
    # Elsewhere, such a name is more often that of a command than of its manual page.
    is_design = is_document(path) and DESIGN_FOLDER.search(path) and len(words_of(stem)) > 1
    if is_design and re.search(rf"(?<![\w/.-]){re.escape(stem)}(?![\w/-]|\.\w)", text):
        return stem
    for name in filter(None, (title, stem)):  # "the login template"
        _, found, rest = words.partition(f"-the-{slug(name)}-")
        if found and rest.partition("-")[0] in SORTS:
            return name
    return ""
