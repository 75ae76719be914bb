"""The pieces of the shortlisted files, numbered in one run."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from math import log

from satchel.index.sheet import LEVELS, Block, Sheet
from satchel.packet.rank.model import around
from satchel.sources.files import split_lines

GAINS = (1.0, 1.35, 1.6, 1.85)  # For each level of how often a piece uses a term.


class Pool:
    """A list of values "for the pool" has one for each piece, in this order."""

    def __init__(self, sheets: Mapping[str, Sheet], texts: Mapping[str, str]) -> None:
        self._sheets, self._texts = sheets, texts
        self.blocks: list[Block] = []
        self.paths: list[str] = []
        self.ranges: dict[str, range] = {}
        for path, sheet in sheets.items():
            self.ranges[path] = range(len(self.blocks), len(self.blocks) + len(sheet.blocks))
            self.blocks += sheet.blocks
            self.paths += [path] * len(sheet.blocks)
        self._damping = [(0.5 + block.size / 1000) ** -0.5 for block in self.blocks]
        self._uses: dict[str, list[tuple[range, list[int]]]] = {}
        self._lines: dict[str, list[str]] = {}

    def at(self, path: str, line: int) -> int:
        """Return the piece that holds a line, or the nearest to it."""
        before = bisect_right(self._sheets[path].blocks, line, key=lambda block: block.start)
        return self.ranges[path].start + max(before - 1, 0)

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = split_lines(self._texts[path])
        return self._lines[path]

    def lines_of(self, at: int) -> list[str]:
        return self.lines(self.paths[at])[self.blocks[at].start - 1 : self.blocks[at].end]

    def text(self, at: int) -> str:
        return "".join(self.lines_of(at))

    def is_whole_function(self, at: int) -> bool:
        block, following = self.blocks[at], self.blocks[at + 1 : at + 2]
        cut = any(each.inside and each.name == block.name for each in (block, *following))
        return block.kind == "function" and not cut

    def holders(self, term: str) -> set[int]:
        """Return the pieces that use a term."""
        return {run.start + code // LEVELS for run, codes in self._codes(term) for code in codes}

    def rarity(self, term: str) -> float:
        count = sum(len(codes) for _, codes in self._codes(term))
        return log((len(self.blocks) + 20) / (count + 1))

    def match(self, worth: Mapping[str, float], *, in_file: bool = False) -> list[float]:
        """Score each piece by its weighted terms, and how rare they are in the pool or its file."""
        sums = [0.0] * (len(self.blocks) * LEVELS)
        for term, weight in worth.items():
            rarity = self.rarity(term)
            for run, codes in self._codes(term):
                gain = weight * (log((len(run) + 3) / (len(codes) + 1)) if in_file else rarity)
                base = run.start * LEVELS
                for code in codes:
                    sums[base + code] += gain
        a, b, c, d = GAINS
        levels = zip(*(sums[level::LEVELS] for level in range(LEVELS)), self._damping, strict=True)
        return [(a * w + b * x + c * y + d * z) * damping for w, x, y, z, damping in levels]

    def by_file(self, values: Sequence[float]) -> Iterator[Sequence[float]]:
        return (values[run.start : run.stop] for run in self.ranges.values())

    def around(self, values: Sequence[float], reach: float) -> list[float]:
        return around(values, self.ranges.values(), reach)

    def _codes(self, term: str) -> list[tuple[range, list[int]]]:
        if term not in self._uses:
            sheets = ((path, sheet) for path, sheet in self._sheets.items() if term in sheet.uses)
            self._uses[term] = [(self.ranges[path], sheet.codes(term)) for path, sheet in sheets]
        return self._uses[term]
