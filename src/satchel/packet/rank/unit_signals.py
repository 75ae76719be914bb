"""The signals of the "units" model. Each is a column of the unit table.

A signal's name is its key in weights.json. The weights were fitted to these exact formulas, so a
change to any number in one calls for new weights.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import inf, log, log1p

from satchel.index.features import SHORTEST_DISTINCT
from satchel.index.history import Commit, CommitHunk
from satchel.packet.rank.mentions import Mention
from satchel.packet.rank.model import Signals, scaled, square_roots
from satchel.packet.rank.query import Query
from satchel.packet.rank.table import UnitTable

COMMON = 60  # A string that may stand in more units than this points to none of them.
REWRITE = 60  # Lines. A longer hunk is new code, and says nothing of where edits fall.
MOST_CITED = 20  # Ranges of one file that are looked at.
CONSTRUCTORS = ("init", "constructor", "new")


def word_signals(table: UnitTable, query: Query, weights: Mapping[str, float]) -> Signals:
    """Return how well each unit's text matches the task's words."""
    in_title = {term: weight for term, weight in weights.items() if term in query.title}
    in_file = _scaled_by_file(table, table.match(weights, in_file=True))
    file_lengths = [log(len(table.rows[path]) / 30) for path in table.paths]
    return {
        "text": square_roots(scaled(table.match(weights))),
        "title": scaled(table.match(in_title)),
        "text in file": in_file,
        "in a long file": [
            value * length for value, length in zip(in_file, file_lengths, strict=True)
        ],
        "text around": table.neighbour_sums(in_file, decay=0.5),
        "quoted string": _holding(table, query.phrases),
        "uses a name": _holding(table, query.identifiers),
    }


def name_signals(table: UnitTable, query: Query, weights: Mapping[str, float]) -> Signals:
    """Return how well each unit's name, and its class's, match the task."""
    gains = {term: weight * table.rarity(term) for term, weight in weights.items()}

    @cache
    def gain(name: tuple[str, ...]) -> float:
        return sum(gains.get(term, 0) for term in name)

    @cache
    def covered(name: tuple[str, ...]) -> float:
        """Return about what part of a name's terms the task has. The title's count half again."""
        matched = sum((term in weights) + (term in query.title) / 2 for term in name)
        return matched / (len(name) + 0.5)

    units, named = table.units, query.names
    # The blocks of a long function share its name, and count as one symbol.
    symbols = {(path, unit.name, unit.key) for path, unit in zip(table.paths, units, strict=True)}
    namesakes = Counter(key for _, _, key in symbols)
    return {
        "name": scaled([gain(unit.own_terms) for unit in units]),
        "class name": scaled([gain(unit.outer_terms) for unit in units]),
        "all of its name": [covered(unit.own_terms) for unit in units],
        "named": [named.get(unit.key, 0) / namesakes[unit.key] ** 0.5 for unit in units],
        "class named": [named.get(unit.outer_key, 0) for unit in units],
        "both named": [min(named.get(unit.key, 0), named.get(unit.outer_key, 0)) for unit in units],
    }


def shape_signals(table: UnitTable) -> Signals:
    """Return what kind of code each unit is, whatever the task."""
    units = table.units
    return {
        "size": [log1p(unit.size) for unit in units],
        "distinct lines": [log1p(unit.distinct) for unit in units],
        "boilerplate": [not unit.distinct for unit in units],
        "branches": [log1p(unit.branches) for unit in units],
        "comments": [unit.prose / (unit.end - unit.start + 1) for unit in units],
        "between members": [unit.kind == "block" and not unit.head for unit in units],
        "top-level statements": [unit.kind in ("", "constant") for unit in units],
        "constructor": [unit.key in CONSTRUCTORS for unit in units],
        "test": [unit.outer_key == "tests" or unit.key.startswith("test") for unit in units],
        "imports": [unit.kind == "imports" for unit in units],
        "last": [row == table.rows[path][-1] for row, path in enumerate(table.paths)],
    }


def citation_signals(table: UnitTable, mentions: Iterable[Mention]) -> Signals:
    """Return how near each unit is to a line that the task points at."""
    distances = [inf] * len(table.units)
    for mention in mentions:
        for first, last in mention.spans[:MOST_CITED]:
            for row in table.rows.get(mention.path, ()):
                unit = table.units[row]
                distances[row] = min(distances[row], max(unit.start - last, first - unit.end, 0))
    return {"near a cited line": [1 / (1 + distance / 20) for distance in distances]}


def rows_written(table: UnitTable, hunks: Iterable[CommitHunk]) -> dict[str, set[int]]:
    """Map each commit's id to the rows that still hold lines which it wrote.

    Line numbers have moved since a commit, so its lines are found by their text. Only a line that
    is unique in its file, and not very short, can be found in this way.
    """

    @cache
    def line_numbers(path: str) -> dict[str, int]:
        """Map the text of each line to its number, or to 0 if the text does not identify it."""
        numbers: dict[str, int] = {}
        for number, line in enumerate(map(str.strip, table.reader.lines(path)), 1):
            numbers[line] = 0 if line in numbers or len(line) < SHORTEST_DISTINCT else number
        return numbers

    written: dict[str, set[int]] = defaultdict(set)
    for hunk in hunks:
        if len(hunk.lines) <= REWRITE and hunk.path in table.rows:
            number_of = line_numbers(hunk.path)
            for line in hunk.lines:
                if number := number_of.get(line):
                    written[hunk.commit].add(table.row_at(hunk.path, number))
    return written


def written_by(
    table: UnitTable, commits: Iterable[tuple[float, Commit]], written: Mapping[str, set[int]]
) -> list[float]:
    """Score units by the weighted commits that wrote their lines.

    `written` comes from `rows_written`. A commit that wrote many units adds less to each.
    """
    scores = [0.0] * len(table.units)
    for weight, commit in commits:
        rows = written.get(commit.id, ())
        for row in rows:
            scores[row] += weight / (len(rows) + 1) ** 0.5
    return square_roots(scores)


def _holding(table: UnitTable, strings: Iterable[str]) -> list[float]:
    """Score units by the strings that they hold as written; a rare string counts most."""
    scores = [0.0] * len(table.units)
    for text in strings:
        possible = table.may_hold(text)
        if len(possible) > COMMON:
            continue
        holders = [row for row in possible if table.holds(row, text)]
        for row in holders:
            scores[row] += len(holders) ** -0.5
    return [log1p(score) for score in scores]


def _scaled_by_file(table: UnitTable, column: Sequence[float]) -> list[float]:
    """Scale a column so that the best unit of each file has 1."""
    result = []
    for values in table.by_file(column):
        result += scaled(values)
    return result
