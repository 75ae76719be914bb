"""Say why a unit was suggested, in words that are true of it and that a person can check.

A score is a sum of dozens of signals, which would explain nothing. So the reasons are found
separately, by looking at the unit again.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from satchel.index.terms import flattened
from satchel.packet.rank.mentions import Mention
from satchel.packet.rank.query import IN_BLOCK, Query
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.suggestion import short_name
from satchel.records.code import Span, Unit

LONGEST_WORDS = 32  # Characters of the task's words that a heading quotes.
TERMS_CHECKED = 12
WORDS_IN_HOP = 6


class Reason(Struct, frozen=True):
    """One reason for a suggestion, at two lengths."""

    summary: str  # A few words, for the item's heading.
    hop: str  # The same with paths and lines, as one step of the item's chain.


def cited_line(path: str, line: int) -> Reason:
    return Reason(f"the task points at line {line}", f"the task points at {path}:{line}")


def reasons_for(ranking: Ranking, row: int) -> Iterator[Reason]:
    """Yield the reasons for one row of the table, strongest first. There is at least one."""
    query, table = ranking.query, ranking.table
    path, unit = table.paths[row], table.units[row].unit()
    mentions = [mention for mention in ranking.shortlist.mentions if mention.path == path]
    yield from _cited_lines(mentions, unit)

    name = short_name(unit)
    is_mentioned = query.names.get(table.units[row].key, 0) > IN_BLOCK and name in query.text
    if is_mentioned and not unit.head:
        yield Reason(f"the task mentions {name}", f"the task mentions {name}, which is in {path}")
    if words := shared_words(ranking.reader, query, path, unit.span, ranking.terms_in(row)):
        yield words
    if commit := ranking.changed_by.get(row):
        hop = f"the commit {commit.id[:7]} changed lines of it: {commit.subject}"
        yield Reason("changed by a related commit", hop)
    if mentions:
        verb = "links" if mentions[0].linked else "names"
        yield Reason(f"in a file that the task {verb}", f"the task {verb} {path}")

    place = list(ranking.likeliest_files(len(table.rows))).index(path) + 1
    hop = f"by its words and its history, {path} is likeliest file no. {place}"
    yield Reason("in a likely file", hop)


def _cited_lines(mentions: Iterable[Mention], unit: Unit) -> Iterator[Reason]:
    """Yield a reason for each cited range or stack frame that starts in a unit."""
    for mention in mentions:
        for line, _ in (*mention.spans, *mention.frames):
            if unit.start <= line <= unit.end:
                yield cited_line(mention.path, line)


def shared_words(
    reader: Reader, query: Query, path: str, span: Span, shared: Iterable[str]
) -> Reason | None:
    """Return the reason that some lines have the `shared` terms; None if all are generic.

    A term also matches other forms of its word. So the lines are said to "match" only words that
    they really contain, and otherwise to "resemble" them.
    """
    words = query.spelled(list(shared)[:TERMS_CHECKED])
    if not words:
        return None
    text = flattened(reader.text(path, span))
    exact = [word for word in words if flattened(word.replace(" ", "")) in text or word in text]
    verb = "matches" if exact else "resembles"
    shown = exact or words
    in_heading = ", ".join(shown[:2])
    if len(in_heading) > LONGEST_WORDS:
        in_heading = shown[0][:LONGEST_WORDS]
    first, last = span
    in_hop = ", ".join(shown[:WORDS_IN_HOP])
    return Reason(f"{verb} {in_heading}", f"{path}:{first}-{last} {verb} the task's {in_hop}")
