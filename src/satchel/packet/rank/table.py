"""The units of the shortlisted files, numbered in one run."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

from satchel.index.features import LEVELS, UnitFeatures
from satchel.index.terms import terms
from satchel.packet.rank.model import around
from satchel.packet.rank.reader import Reader

GAINS = (1.0, 1.35, 1.6, 1.85)  # For each level of how often a unit uses a term.


class UnitTable:
    """Each unit has a row number. A column is a list with one value for each row."""

    def __init__(self, reader: Reader, paths: Iterable[str]) -> None:
        self.reader = reader
        self._features = {path: found for path in paths if (found := reader.features(path)).units}
        self.units: list[UnitFeatures] = []
        self.paths: list[str] = []
        self.rows: dict[str, range] = {}  # By file.
        for path, features in self._features.items():
            self.rows[path] = range(len(self.units), len(self.units) + len(features.units))
            self.units += features.units
            self.paths += [path] * len(features.units)
        self._damping = [(0.5 + unit.size / 1000) ** -0.5 for unit in self.units]
        self._uses: dict[str, list[tuple[range, list[int]]]] = {}

    def row_at(self, path: str, line: int) -> int:
        """Return the row of the unit that holds a line, or else of the one before it."""
        before = bisect_right(self._features[path].units, line, key=lambda unit: unit.start)
        return self.rows[path].start + max(before - 1, 0)

    def text(self, row: int) -> str:
        return self.reader.text(self.paths[row], (self.units[row].start, self.units[row].end))

    def holders(self, term: str) -> set[int]:
        """Return the rows that use a term."""
        return {rows.start + code // LEVELS for rows, codes in self._codes(term) for code in codes}

    def may_hold(self, text: str) -> set[int]:
        """Return the rows that have the first few terms of a text, in any order."""
        holders = [self.holders(term) for term in terms(text)[:6]]
        return set.intersection(*holders) if holders else set()

    def rarity(self, term: str) -> float:
        count = sum(len(codes) for _, codes in self._codes(term))
        return log((len(self.units) + 20) / (count + 1))

    def match(self, weights: Mapping[str, float], *, in_file: bool = False) -> list[float]:
        """Score each unit by its weighted terms, and how rare they are in the table or its file."""
        sums = [0.0] * (len(self.units) * LEVELS)
        for term, weight in weights.items():
            rarity = self.rarity(term)
            for rows, codes in self._codes(term):
                gain = weight * (log((len(rows) + 3) / (len(codes) + 1)) if in_file else rarity)
                base = rows.start * LEVELS
                for code in codes:
                    sums[base + code] += gain
        a, b, c, d = GAINS
        levels = zip(*(sums[level::LEVELS] for level in range(LEVELS)), self._damping, strict=True)
        return [(a * w + b * x + c * y + d * z) * damping for w, x, y, z, damping in levels]

    def by_file(self, column: Sequence[float]) -> Iterator[Sequence[float]]:
        return (column[rows.start : rows.stop] for rows in self.rows.values())

    def around(self, column: Sequence[float], reach: float) -> list[float]:
        return around(column, self.rows.values(), reach)

    def _codes(self, term: str) -> list[tuple[range, list[int]]]:
        if term not in self._uses:
            files = (each for each in self._features.items() if term in each[1].uses)
            self._uses[term] = [(self.rows[path], found.codes(term)) for path, found in files]
        return self._uses[term]
