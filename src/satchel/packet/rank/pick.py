"""Which ranked pieces to offer, in what order, and where the rest become weak guesses."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from satchel.packet.rank.code import Ranking
from satchel.packet.rank.query import AS_CODE, IN_TITLE, Query

OVERHEAD = 150  # Characters. A piece costs a mark, and a short one seldom holds a whole edit.
SPILL = 0.1  # An edit often lies on the border of two pieces.
MOST = 130_000
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
WEAKEST = 0.0004  # The least share of the task's edits for a thousand characters to expect.
SHORT_TASK = 25  # Telling words. A longer task is about more than any one function that it names.
PINPOINTED, BESIDES = 4_000, 1_200  # Characters, of the one function and of all else.
CONTEXT_REACH = 8_000


class Picks:
    """The pieces worth offering, best first, and the worth of every piece of the pool."""

    def __init__(self, query: Query, ranking: Ranking) -> None:
        self._pool = pool = ranking.pool
        pairs = zip(ranking.chances, pool.blocks, strict=True)
        own = [1000 * chance / (block.size + OVERHEAD) for chance, block in pairs]
        self.worth = [a + SPILL * b for a, b in zip(own, pool.around(own, 0), strict=True)]
        cited = ranking.signals["pieces"]["cited"]
        for run in pool.ranges.values():  # In its file, a line that the task points at is first.
            top = max(self.worth[at] for at in run)
            for at in filter(cited.__getitem__, run):
                self.worth[at] = top + self.worth[at] / 100
        self.order = sorted(range(len(own)), key=lambda at: -self.worth[at])
        strong = [at for at in self.order if self.worth[at] >= WEAKEST]
        if function := self._pinpointed(query):
            rest = (at for at in strong if at not in function)
            kept = {*self._first(function, PINPOINTED), *self._first(rest, BESIDES)}
            self.offered = [at for at in self.order if at in kept]
        else:
            self.offered = self._first(strong, min(MOST, PER_TOPIC * len(query.topics) ** 1.5))

    def _first(self, among: Iterable[int], room: float) -> list[int]:
        found = list(among)
        depths = list(accumulate(self._pool.blocks[at].size for at in found))
        return found[: bisect_right(depths, room)]

    def _pinpointed(self, query: Query) -> list[int]:
        """Return the pieces of the one function that a short task is about, if there is one."""
        blocks, paths = self._pool.blocks, self._pool.paths
        functions = [at for at in self.order if blocks[at].kind == "function"]
        # A word of the title counts only if its function also ranks first.
        named = [at for at in functions if query.names.get(blocks[at].key, 0) >= AS_CODE]
        best = [at for at in functions[:1] if query.names.get(blocks[at].key, 0) >= IN_TITLE]
        best = best or [at for at in named[:1] if at in functions[:3]]
        if len(query.topics) > SHORT_TASK or not best:
            return []
        others = {blocks[at].key for at in named} - {blocks[best[0]].key}
        symbol = (paths[best[0]], blocks[best[0]].name)
        own = [at for at in functions if (paths[at], blocks[at].name) == symbol]
        return own if len(others) <= 1 else []


def worths_at(offered: list[tuple[int, float]], depths: Iterable[int]) -> list[float]:
    """Return worths that put context behind so many characters of the code that is offered.

    `offered` holds sizes and worths, best first. Depths far past its end get none, so that a
    small task gets little context too.
    """
    ends = list(accumulate(size for size, _ in offered))
    end, last = (ends[-1], offered[-1][1]) if offered else (0, 1.0)
    return [
        offered[bisect_right(ends, depth)][1] * 1.001 if depth < end else last / (2 + depth - end)
        for depth in depths
        if depth <= end + CONTEXT_REACH
    ]
