"""A table with one row for each unit of some files, in which search terms can be looked up."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

from satchel.index.features import LEVELS, FileFeatures, UnitFeatures
from satchel.index.terms import terms
from satchel.packet.rank.model import neighbour_sums
from satchel.packet.rank.reader import Reader

GAINS = (1.0, 1.35, 1.6, 1.85)  # What a term counts for, at each of the `LEVELS` of its frequency.
TERMS_CHECKED = 6  # Of a text that `may_hold` looks for.


class UnitTable:
    """The units of some files, numbered file after file.

    A unit's number is its row, and indexes `units` and `paths`. A column is a list with one value
    for each row, such as a signal. A file that has no units is not in the table.
    """

    def __init__(self, reader: Reader, paths: Iterable[str]) -> None:
        self.reader = reader
        self._features: dict[str, FileFeatures] = {}
        for path in paths:
            features = reader.features(path)
            if features.units:
                self._features[path] = features
        self.units: list[UnitFeatures] = []
        self.paths: list[str] = []
        self.rows: dict[str, range] = {}  # By file.
        for path, features in self._features.items():
            self.rows[path] = range(len(self.units), len(self.units) + len(features.units))
            self.units += features.units
            self.paths += [path] * len(features.units)
        # A long unit has more terms by chance, so its matches count for less.
        self._damping = [(0.5 + unit.size / 1000) ** -0.5 for unit in self.units]
        self._uses: dict[str, list[tuple[range, list[int]]]] = {}

    def row_at(self, path: str, line: int) -> int:
        """Return the row of the unit that holds a line, or else of the one before it."""
        before = bisect_right(self._features[path].units, line, key=lambda unit: unit.start)
        return self.rows[path].start + max(before - 1, 0)

    def text(self, row: int) -> str:
        unit = self.units[row]
        return self.reader.text(self.paths[row], (unit.start, unit.end))

    def holds(self, row: int, text: str) -> bool:
        """Tell whether a unit has a text. A file that lacks it need not be split into lines."""
        return text in self.reader.whole(self.paths[row]) and text in self.text(row)

    def holders(self, term: str) -> set[int]:
        """Return the rows that use a term."""
        return {rows.start + code // LEVELS for rows, codes in self._codes(term) for code in codes}

    def may_hold(self, text: str) -> set[int]:
        """Return the rows that have the first few terms of a text, in any order."""
        holders = [self.holders(term) for term in terms(text)[:TERMS_CHECKED]]
        return set.intersection(*holders) if holders else set()

    def rarity(self, term: str) -> float:
        """Return a term's inverse document frequency, with each unit as a document."""
        count = sum(len(codes) for _, codes in self._codes(term))
        return log((len(self.units) + 20) / (count + 1))

    def match(self, weights: Mapping[str, float], *, in_file: bool = False) -> list[float]:
        """Return a column of how well each unit matches some weighted terms.

        A term counts for more the rarer it is in the table or, with `in_file`, in the unit's file.
        """
        # The inner loop runs for each use of each term. To keep it to one addition, every row has
        # a sum for each level, and the levels' gains are applied afterwards.
        sums = [0.0] * (len(self.units) * LEVELS)
        for term, weight in weights.items():
            rarity = self.rarity(term)
            for rows, codes in self._codes(term):
                if in_file:
                    rarity = log((len(rows) + 3) / (len(codes) + 1))
                gain = weight * rarity
                base = rows.start * LEVELS
                for code in codes:
                    sums[base + code] += gain
        gain0, gain1, gain2, gain3 = GAINS
        by_level = [sums[level::LEVELS] for level in range(LEVELS)]
        return [
            (gain0 * sum0 + gain1 * sum1 + gain2 * sum2 + gain3 * sum3) * damping
            for sum0, sum1, sum2, sum3, damping in zip(*by_level, self._damping, strict=True)
        ]

    def by_file(self, column: Sequence[float]) -> Iterator[Sequence[float]]:
        """Split a column into the values of each file, in the order of `rows`."""
        return (column[rows.start : rows.stop] for rows in self.rows.values())

    def neighbour_sums(self, column: Sequence[float], decay: float) -> list[float]:
        """Return a column that sums the values of each unit's neighbours in its file."""
        return neighbour_sums(column, self.rows.values(), decay)

    def _codes(self, term: str) -> list[tuple[range, list[int]]]:
        """Return the rows of each file that uses a term, with its `FileFeatures.codes` for it."""
        if term not in self._uses:
            self._uses[term] = [
                (self.rows[path], features.codes(term))
                for path, features in self._features.items()
                if term in features.uses
            ]
        return self._uses[term]
