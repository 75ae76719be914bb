"""The likeliest pieces as statements, each with its share of the task's edits."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, islice, pairwise, takewhile
from math import log, sqrt

from msgspec import Struct

from satchel.index.sheet import distinct_lines
from satchel.index.terms import flattened, opening
from satchel.packet.rank.model import Signals, around, rooted, scaled, shares, weigh
from satchel.packet.rank.pool import Pool

CLOSE_READING = 48_000  # Characters. Less likely code is only taken in whole pieces.
SMALL_FUNCTION = 400  # Characters. One this short is never cut.
KEY_TERMS = 40
# The part of a piece's chance that goes by length alone, so that likely code gets no holes.
EVENLY = 0.15
LONG_STATEMENT = 250  # Characters.
CONTINUES = (")", "]", "{", "}", ".", "else", "elif", "except", "catch", "finally", "&&", "||")
OPENS = ("(", "[", "{", ":", "=", "\\")
LISTS = (",", "&&", "||", " and", " or", "+")
COMMENT = re.compile(r"[#*@]|/[/*]|\W*(?:[A-Za-z]++,? ){3}")
HEADER = re.compile(r"\s*(?:$|#(?![\w\[])|/[/*]|\*|<\?php)")
LICENCE = re.compile(r"Copyright|\(c\)|Licensed|SPDX")


class Statement(Struct, gc=False):
    """Lines that stay together."""

    piece: int
    start: int
    end: int
    size: int
    chance: float


class Reading:
    """The lines of the likeliest pieces, in the pool's order, and the signals of each."""

    def __init__(self, pool: Pool, chances: Sequence[float], gains: Mapping[str, float]) -> None:
        self._pool, self._chances = pool, chances
        # A piece has no lines if its file shrank after the index looked.
        self.lines = {at: own for at in sorted(self._likeliest()) if (own := pool.lines_of(at))}
        # The pieces that were read, as runs that follow one another in a file.
        runs = groupby(enumerate(self.lines), lambda pair: (pair[1] - pair[0], pool.paths[pair[1]]))
        self.stretches = [[at for _, at in run] for _, run in runs]
        self.signals = self._signals(gains)
        total = sum(chances[at] for at in self.lines)
        by_line = (total * share for share in shares(weigh("lines", self.signals)))
        self._by_line = {at: list(islice(by_line, len(each))) for at, each in self.lines.items()}

    def statements(self, at: int) -> Iterator[Statement]:
        """Cover a piece that was read, in order, but for a licence at the top of its file."""
        block, lines = self._pool.blocks[at], self.lines[at]
        start = _licence_end(lines) if block.start == 1 else 0
        small = block.size <= SMALL_FUNCTION and self._pool.is_whole_function(at)
        cuts = () if small else (start + cut for cut in _cuts(lines[start:]))
        for first, after in pairwise(dict.fromkeys([start, *cuts, len(lines)])):
            size, own = sum(map(len, lines[first:after])), sum(self._by_line[at][first:after])
            chance = (1 - EVENLY) * own + EVENLY * self._chances[at] * size / block.size
            yield Statement(at, block.start + first, block.start + after - 1, size, chance)

    def _likeliest(self) -> Iterator[int]:
        pool, room = self._pool, CLOSE_READING
        own = [c / (b.size + 100) for c, b in zip(self._chances, pool.blocks, strict=True)]
        likely = [a + 0.2 * b for a, b in zip(own, pool.around(own, 0), strict=True)]
        for at in sorted(range(len(own)), key=likely.__getitem__, reverse=True):
            yield at
            if (room := room - pool.blocks[at].size) < 0:
                return

    def _signals(self, gains: Mapping[str, float]) -> Signals:
        pool, matches = self._pool, self._matches(gains)
        distinct: list[float] = []
        likely: list[float] = []
        of_piece: list[float] = []
        for path, pieces in groupby(self.lines, key=pool.paths.__getitem__):
            of_file = distinct_lines(pool.lines(path))
            for at in pieces:
                own = of_file[pool.blocks[at].start - 1 : pool.blocks[at].end]
                distinct += own
                likely += [self._chances[at] / (sum(own) + 1) + 1e-12] * len(own)
                of_piece += [sum(matches[at]) / len(own)] * len(own)
        sizes = (sum(len(self.lines[at]) for at in run) for run in self.stretches)
        stretches = [range(*pair) for pair in pairwise(accumulate(sizes, initial=0))]
        match = [value for values in matches.values() for value in values]
        top = max(match, default=0) or 1
        nearby = around(likely, stretches, 0.75)
        return {
            "its piece": list(map(log, likely)),
            "pieces nearby": [
                log(1 + near / own) for own, near in zip(likely, nearby, strict=True)
            ],
            "distinct": distinct,
            "comment": [
                bool(COMMENT.match(x.lstrip())) for each in self.lines.values() for x in each
            ],
            "text": rooted(scaled(match)),
            "text around": [sqrt(value / top) for value in around(match, stretches, 0.5)],
            "text of its piece": [sqrt(value / top) for value in of_piece],
        }

    def _matches(self, gains: Mapping[str, float]) -> dict[int, list[float]]:
        """Add up the key terms in each line."""
        found = {at: [0.0] * len(lines) for at, lines in self.lines.items()}
        plain = {at: list(map(flattened, lines)) for at, lines in self.lines.items()}
        for term, gain in islice(gains.items(), KEY_TERMS):
            start = opening(term)
            for at in self._pool.holders(term) & found.keys():
                for number, line in enumerate(plain[at]):
                    if start in line:
                        found[at][number] += gain
        return found


def _licence_end(lines: Sequence[str]) -> int:
    header = list(takewhile(HEADER.match, lines))
    return len(header) if LICENCE.search("".join(header)) else 0


def _cuts(lines: Sequence[str]) -> Iterator[int]:
    """Yield each line that starts a statement. Only a long list or comment is cut within."""
    size = 0
    for number, (above, line) in enumerate(pairwise(map(str.strip, lines)), 1):
        size += len(lines[number - 1])
        unfinished = above.endswith(OPENS) and not line.startswith('"""')
        if not line or unfinished or line.startswith(CONTINUES):
            continue
        if size > LONG_STATEMENT or not (above.endswith(LISTS) or COMMENT.match(above)):
            yield number
            size = 0
