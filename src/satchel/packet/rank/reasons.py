"""Why a unit was picked, in words that are true of that unit and that a person can check."""

from collections.abc import Iterable, Iterator

from satchel.index.terms import flattened
from satchel.packet.rank.query import IN_BLOCK, Query
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import short_name
from satchel.records.code import Span

Ground = tuple[str, str]  # A few words for the heading, and a hop of the chain.
HEADING = 32  # Characters of the task's words that a heading quotes.


def grounds(ranking: Ranking, row: int) -> Iterator[Ground]:
    """Yield each ground for one row of the table, weightiest first."""
    query, table = ranking.query, ranking.table
    path, unit = table.paths[row], table.units[row].unit()
    mentions = [each for each in ranking.shortlist.mentions if each.path == path]
    for mention in mentions:
        for line, _ in (*mention.spans, *mention.frames):
            if unit.start <= line <= unit.end:
                yield f"the task points at line {line}", f"the task points at {path}:{line}"
    name = short_name(unit)
    if query.names.get(table.units[row].key, 0) > IN_BLOCK and name in query.text and not unit.head:
        yield f"the task mentions {name}", f"the task mentions {name}, which is in {path}"
    if words := shared_words(ranking.reader, query, path, unit.span, ranking.terms_in(row)):
        yield words
    if commit := ranking.changed_by.get(row):
        hop = f"the commit {commit.id[:7]} changed lines of it: {commit.subject}"
        yield "changed by a related commit", hop
    for mention in mentions[:1]:
        verb = "links" if mention.linked else "names"
        yield f"in a file that the task {verb}", f"the task {verb} {path}"
    place = list(ranking.likeliest_files(len(table.rows))).index(path) + 1
    yield "in a likely file", f"by its words and its history, {path} is likeliest file no. {place}"


def shared_words(
    reader: Reader, query: Query, path: str, span: Span, shared: Iterable[str]
) -> Ground | None:
    """Return the ground that some lines have the task's words; None if those tell nothing.

    Terms match across endings, so only a word that the lines really spell is said to be there.
    """
    words = query.spelled(list(shared)[:12])
    if not words:
        return None
    text = flattened(reader.text(path, span))
    exact = [word for word in words if flattened(word.replace(" ", "")) in text or word in text]
    shown = exact or words
    two = ", ".join(shown[:2])
    verb = "matches" if exact else "resembles"
    reason = f"{verb} {two if len(two) <= HEADING else shown[0][:HEADING]}"
    return reason, f"{path}:{span[0]}-{span[1]} {verb} the task's {', '.join(shown[:6])}"
