"""Rank the shortlist: score its units and its files, and share out the task's edits."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from heapq import nlargest
from math import log, log1p

from satchel.index.history import Commit, CommitHunk
from satchel.index.kinds import is_document
from satchel.index.terms import terms
from satchel.packet.rank import unit_signals
from satchel.packet.rank.mentions import own_name
from satchel.packet.rank.model import Signals, shares, weigh
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import Shortlist
from satchel.packet.rank.table import UnitTable
from satchel.records.code import Span

LIKELY_FILES = 5
LIKELY_FILE = 0.03  # The least share of the edits of a file from which a guess is quoted.
# The signals of a file's best unit that also speak for the file.
BEST_OF = ("text", "title", "named", "quoted string", "similar commits")


class Ranking:
    """The share of a task's edits that each unit may expect. The shares add up to 1.

    Each step is a weighted sum of signals (see `model`). `signals` keeps them all, by step, for
    benchmarks/refit.py. `hunks` are those of the shortlist's similar and recent commits.
    """

    def __init__(self, shortlist: Shortlist, reader: Reader, hunks: Iterable[CommitHunk]) -> None:
        self.shortlist, self.query, self.reader = shortlist, shortlist.query, reader
        self.table = UnitTable(reader, shortlist.scores)
        self._written = unit_signals.rows_written(self.table, hunks)
        self.signals: dict[str, Signals] = {}
        self.shares = self._rank() if self.table.units else []

    def likeliest_files(self, count: int) -> dict[str, float]:
        """Return the files that may expect the most edits, with their shares."""
        return dict(self._files[:count])

    @cached_property
    def likely_files(self) -> set[str]:
        """The files that are likely enough for a guess to be quoted from them."""
        return {path for path, share in self._files if share >= LIKELY_FILE}

    def share_of(self, path: str, span: Span) -> float:
        """Add up the shares of the units that lie in a span."""
        if path not in self.table.rows:
            return 0
        first, last = (self.table.row_at(path, line) for line in span)
        return sum(self.shares[first : last + 1])

    def terms_in(self, row: int) -> list[str]:
        """Return the task's terms that a unit uses, the most telling first."""
        return [term for term, rows in self._holders.items() if row in rows]

    @cached_property
    def changed_by(self) -> dict[int, Commit]:
        """By row, the commit most like the task that wrote some of its lines."""
        commits = (commit for _, commit in reversed(self.shortlist.similar))
        return {row: commit for commit in commits for row in self._written.get(commit.id, ())}

    @cached_property
    def _files(self) -> list[tuple[str, float]]:
        sums = zip(self.table.rows, map(sum, self.table.by_file(self.shares)), strict=True)
        return sorted(sums, key=lambda pair: -pair[1])

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        weights, table = self.shortlist.weights, self.table
        telling = nlargest(60, weights, key=lambda term: weights[term] * table.rarity(term))
        return {term: table.holders(term) for term in telling}

    def _rank(self) -> list[float]:
        """Give each file a share of the edits, and divide that among its units."""
        table, shortlist = self.table, self.shortlist
        of_units = self.signals["units"] = self._unit_signals()
        of_files = self.signals["files"] = self._file_signals(of_units)
        fitted = zip(table.rows, weigh("files", of_files), strict=True)
        file_shares = shares([score + shortlist.lift(path) for path, score in fitted])
        unit_scores = table.by_file(weigh("units", of_units))
        found: list[float] = []
        for of_file, scores in zip(file_shares, unit_scores, strict=True):
            found += (of_file * share for share in shares(scores))
        return found

    def _unit_signals(self) -> Signals:
        table, shortlist = self.table, self.shortlist
        best = shortlist.similar[0][0] if shortlist.similar else 1
        similar = [(0.2 + (score / best) ** 3, commit) for score, commit in shortlist.similar]
        return {
            **unit_signals.word_signals(table, self.query, shortlist.weights),
            **unit_signals.name_signals(table, self.query, shortlist.weights),
            **unit_signals.shape_signals(table),
            **unit_signals.citation_signals(table, shortlist.mentions),
            "similar commits": unit_signals.written_by(table, similar, self._written),
        }

    def _file_signals(self, of_units: Signals) -> Signals:
        """Add to the shortlist's signals what a file's units say of it."""
        table, shortlist = self.table, self.shortlist
        paths, place = list(table.rows), {path: at for at, path in enumerate(shortlist.scores)}
        signals: Signals = {
            name: [values[place[path]] for path in paths]
            for name, values in shortlist.signals.items()
        }
        for name in BEST_OF:
            signals[f"best {name}"] = list(map(max, table.by_file(of_units[name])))
        others = [path for path in paths if path in shortlist.others]
        code = [path for path in paths if path not in shortlist.others]
        likely = dict(
            zip(code[:LIKELY_FILES], shares([shortlist.scores[p] for p in code]), strict=False)
        )
        folders: dict[str, float] = defaultdict(float)
        for path, share in likely.items():
            folders[path.rpartition("/")[0]] += share
        breadth = log1p(len(self.query.prose) / 60)
        return signals | {
            "best three": [sum(nlargest(3, own)) / 3 for own in table.by_file(of_units["text"])],
            "comments": [sum(own) / len(own) for own in table.by_file(of_units["comments"])],
            "file name": [self._name_weight(path) for path in paths],
            "same folder": [folders[p.rpartition("/")[0]] - likely.get(p, 0) for p in paths],
            "place": [log(1 + (others if p in others else paths).index(p)) for p in paths],
            "document": [path in others and is_document(path) for path in paths],
            "settings": [path in others and not is_document(path) for path in paths],
            "not code, long task": [breadth * (path in others) for path in paths],
        }

    def _name_weight(self, path: str) -> float:
        """Return the mean weight of the words of a file's name, against the weightiest term."""
        weights, words = self.shortlist.weights, terms(own_name(path))
        total = sum(weights.get(word, 0) for word in words)
        return total / max(weights.values(), default=1) / max(len(words), 1)
