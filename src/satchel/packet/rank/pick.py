"""Which ranked pieces to offer, in what order, and where the rest become weak guesses."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from satchel.index.sheet import Block
from satchel.index.terms import key_of, spaced, stem
from satchel.packet.rank.code import Ranking
from satchel.packet.rank.places import own_name
from satchel.packet.rank.query import AS_CODE, IN_TITLE, Query

OVERHEAD = 180  # Characters. A piece costs a mark, and a short one seldom holds a whole edit.
SPILL = 0.18  # An edit often lies on the border of two pieces.
MOST = 130_000
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
WEAKEST = 0.0005  # The least share of the task's edits for a thousand characters to expect.
SHORT_TASK = 25  # Telling words. A longer task is about more than any one function that it names.
RARE_WORD = 5  # Files.
PINPOINTED, BESIDES = 3_600, 1_000  # Characters, of the one function and of all else.
CONTEXT_REACH = 8_000


class Line:
    """The code that is offered, as a queue that context takes its place in."""

    def __init__(self, offered: Sequence[tuple[int, float]]) -> None:
        self.offered = offered  # Sizes and worths, best first.
        self._ends = list(accumulate(size for size, _ in offered))
        self._end, self._last = (self._ends[-1], offered[-1][1]) if offered else (0, 1.0)

    def worths(self, depths: Iterable[int]) -> list[float]:
        """Return the worths that stand behind so many characters of code."""
        return [
            self.offered[bisect_right(self._ends, depth)][1] * 1.001
            if depth < self._end
            else self._last / (2 + depth - self._end)
            for depth in depths
        ]

    def near(self, depths: Iterable[int]) -> list[float]:
        """Leave out depths far past the code, so that a small task gets little context too."""
        return self.worths(depth for depth in depths if depth <= self._end + CONTEXT_REACH)


class Picks:
    """The pieces worth offering, best first, and the worth of every piece of the pool."""

    def __init__(self, query: Query, ranking: Ranking) -> None:
        self._pool = pool = ranking.pool
        pairs = zip(ranking.chances, pool.blocks, strict=True)
        own = [1000 * chance / (block.size + OVERHEAD) for chance, block in pairs]
        self.worth = [a + SPILL * b for a, b in zip(own, pool.around(own, 0), strict=True)]
        for run in pool.ranges.values():
            self._settle(run, ranking.signals["pieces"]["cited"])
        self.order = sorted(range(len(own)), key=lambda at: -self.worth[at])
        strong = [at for at in self.order if self.worth[at] >= WEAKEST]
        function = self._pinpointed(query, ranking)
        self.narrow = bool(function)
        if function:
            rest = (at for at in strong if at not in function)
            kept = {*self._first(function, PINPOINTED), *self._first(rest, BESIDES)}
            self.offered = [at for at in self.order if at in kept]
        else:
            self.offered = self._first(strong, min(MOST, PER_TOPIC * len(query.topics) ** 1.5))

    def line(self) -> Line:
        return Line([(self._pool.blocks[at].size, self.worth[at]) for at in self.offered])

    def _settle(self, file: range, cited: Sequence[float]) -> None:
        """In a file, cited lines come first; and imports, which tell nothing alone, never do."""
        blocks, worth = self._pool.blocks, self.worth
        imports = {at for at in file if blocks[at].imports and blocks[at].kind != "function"}
        top = max((worth[at] for at in file if at not in imports), default=worth[file[0]])
        for at in file:
            if cited[at]:
                worth[at] = max(worth[at], top + worth[at] / 100)
            elif at in imports:
                worth[at] = min(worth[at], 0.99 * top)

    def _first(self, among: Iterable[int], room: float) -> list[int]:
        found = list(among)
        depths = list(accumulate(self._pool.blocks[at].size for at in found))
        return found[: bisect_right(depths, room)]

    def _pinpointed(self, query: Query, ranking: Ranking) -> list[int]:
        """Return the pieces of the one function that a short task names, if it ranks high."""
        blocks, paths = self._pool.blocks, self._pool.paths
        if len(query.topics) > SHORT_TASK:
            return []
        written = set(spaced(query.text).split())

        def is_named(block: Block) -> bool:
            sure, uses = (
                query.names.get(block.key, 0),
                ranking.matches.uses.get(stem(block.key), ()),
            )
            # A plain word of the title must be rare here, and no method's: those are any verb.
            plain = sure >= IN_TITLE and len(uses) <= RARE_WORD and not block.outer_key
            meant = sure >= AS_CODE or plain
            return meant and block.name.rpartition(".")[2] in written

        functions = [at for at in self.order if blocks[at].kind == "function"]
        best = next((at for at in functions[:3] if is_named(blocks[at])), None)
        if best is None:
            return []
        coded = {key for key, sure in query.names.items() if sure >= AS_CODE}
        defined = {key for block in blocks for key in (block.key, block.outer_key)}
        others = coded & defined - {blocks[best].key, blocks[best].outer_key}
        symbol = (paths[best], blocks[best].name)
        own = [at for at in functions if (paths[at], blocks[at].name) == symbol]
        return own if len(others - {key_of(own_name(paths[best]))}) <= 1 else []
