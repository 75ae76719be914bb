"""The second step of ranking: give each unit of the shortlisted files its share of the edits.

One model divides the edits among the files, and another divides each file's part among its units. A
unit's share is the product of the two.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from heapq import nlargest
from math import log, log1p

from satchel.index.history import Commit, CommitHunk
from satchel.index.kinds import is_document
from satchel.index.terms import terms
from satchel.packet.rank import unit_signals
from satchel.packet.rank.mentions import folder_of, module_name
from satchel.packet.rank.model import Signals, highest_first, softmax, weigh
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import Shortlist
from satchel.packet.rank.table import UnitTable
from satchel.records.code import Span

LEADING_FILES = 5  # The shortlist's best files, which raise the others in their folders.
TELLING_TERMS = 60  # How many of the task's terms may be given as the reason for a unit.
LIKELY_FILE = 0.03  # The least share of the edits of a file from which a guess is quoted.
# The signals of a file's best unit that also speak for the file.
BEST_OF = ("text", "title", "named", "quoted string", "similar commits")


class Ranking:
    """The share of a task's edits that each unit can expect.

    `shares` is a column of `table`, and adds up to 1. `signals` keeps the inputs of both models for
    benchmarks/refit.py. `hunks` are the changes of the commits that resemble the task.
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
        """Add up the shares of the units that a span touches; 0 for a file that was not ranked."""
        if path not in self.table.rows:
            return 0
        first, last = (self.table.row_at(path, line) for line in span)
        return sum(self.shares[first : last + 1])

    def terms_in(self, row: int) -> list[str]:
        """Return the task's terms that a unit uses, the most telling first."""
        return [term for term, rows in self._holders.items() if row in rows]

    @cached_property
    def changed_by(self) -> dict[int, Commit]:
        """For each row that similar commits wrote lines of, the commit most like the task."""
        commits: dict[int, Commit] = {}
        for _, commit in self.shortlist.similar:
            for row in self._written.get(commit.id, ()):
                commits.setdefault(row, commit)
        return commits

    @cached_property
    def _files(self) -> list[tuple[str, float]]:
        """Each file with its share of the edits, the likeliest first."""
        sums = map(sum, self.table.by_file(self.shares))
        return highest_first(dict(zip(self.table.rows, sums, strict=True)))

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        """The task's most telling terms, in order, each with the rows that use it."""
        weights, table = self.shortlist.weights, self.table
        telling = nlargest(
            TELLING_TERMS, weights, key=lambda term: weights[term] * table.rarity(term)
        )
        return {term: table.holders(term) for term in telling}

    def _rank(self) -> list[float]:
        """Give each file a share of the edits, and divide that among its units."""
        table, shortlist = self.table, self.shortlist
        of_units = self.signals["units"] = self._unit_signals()
        of_files = self.signals["files"] = self._file_signals(of_units)
        fitted = zip(table.rows, weigh("files", of_files), strict=True)
        file_shares = softmax([score + shortlist.link_bonus(path) for path, score in fitted])
        unit_scores = table.by_file(weigh("units", of_units))
        shares: list[float] = []
        for file_share, scores in zip(file_shares, unit_scores, strict=True):
            shares += [file_share * share for share in softmax(scores)]
        return shares

    def _unit_signals(self) -> Signals:
        table, shortlist = self.table, self.shortlist
        best = shortlist.similar[0][0] if shortlist.similar else 1
        # Every similar commit counts a little, and those near the best count far more.
        similar = [(0.2 + (score / best) ** 3, commit) for score, commit in shortlist.similar]
        return {
            **unit_signals.word_signals(table, self.query, shortlist.weights),
            **unit_signals.name_signals(table, self.query, shortlist.weights),
            **unit_signals.shape_signals(table),
            **unit_signals.citation_signals(table, shortlist.mentions),
            "similar commits": unit_signals.written_by(table, similar, self._written),
        }

    def _file_signals(self, of_units: Signals) -> Signals:
        """Return the signals of each file: the shortlist's, and what its units and path add."""
        return {
            **self._shortlist_signals(),
            **self._signals_from_units(of_units),
            **self._path_signals(),
        }

    def _shortlist_signals(self) -> Signals:
        """Return the shortlist's signals, for those of its files that are in the table."""
        position = {path: index for index, path in enumerate(self.shortlist.scores)}
        signals: Signals = {}
        for name, column in self.shortlist.signals.items():
            signals[name] = [column[position[path]] for path in self.table.rows]
        return signals

    def _signals_from_units(self, of_units: Signals) -> Signals:
        by_file = self.table.by_file
        signals: Signals = {}
        for name in BEST_OF:
            signals[f"best {name}"] = [max(values) for values in by_file(of_units[name])]
        return signals | {
            "best three": [sum(nlargest(3, values)) / 3 for values in by_file(of_units["text"])],
            "comments": [sum(values) / len(values) for values in by_file(of_units["comments"])],
        }

    def _path_signals(self) -> Signals:
        """Return the signals of each file's name, folder, kind and place on the shortlist."""
        paths = list(self.table.rows)
        code = [path for path in paths if path not in self.shortlist.others]
        others = [path for path in paths if path in self.shortlist.others]
        places = {path: place for group in (code, others) for place, path in enumerate(group, 1)}
        task_length = log1p(len(self.query.prose) / 60)
        return {
            "file name": [self._name_weight(path) for path in paths],
            "same folder": self._folder_shares(paths, code),
            "place": [log(places[path]) for path in paths],
            "document": [path in others and is_document(path) for path in paths],
            "settings": [path in others and not is_document(path) for path in paths],
            "not code, long task": [task_length * (path in others) for path in paths],
        }

    def _folder_shares(self, paths: list[str], code: list[str]) -> list[float]:
        """For each of `paths`, add up the shares of the other leading files in its folder."""
        shares = softmax([self.shortlist.scores[path] for path in code])
        leading = dict(zip(code[:LEADING_FILES], shares, strict=False))
        by_folder: dict[str, float] = defaultdict(float)
        for path, share in leading.items():
            by_folder[folder_of(path)] += share
        return [by_folder[folder_of(path)] - leading.get(path, 0) for path in paths]

    def _name_weight(self, path: str) -> float:
        """Return the mean weight of the terms in a file's name, as a part of the highest weight."""
        weights, words = self.shortlist.weights, terms(module_name(path))
        total = sum(weights.get(word, 0) for word in words)
        return total / max(weights.values(), default=1) / max(len(words), 1)
