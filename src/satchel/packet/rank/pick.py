"""Which ranked code to offer, in what order, and where the rest becomes a weak guess."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate

from satchel.packet.rank.code import Ranking
from satchel.packet.rank.parts import Part, parts_of, whole
from satchel.packet.rank.pinpoint import PINPOINTED, pinpointed
from satchel.packet.rank.query import Query

MOST = 130_000
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
WEAKEST = 0.0005  # The least share of the task's edits for a thousand characters to expect.
BESIDES = 1_000  # Characters of other code, beside the one function that a task names.
CONTEXT_REACH = 8_000


class Queue:
    """The code that is offered, as a queue that context takes its place in."""

    def __init__(self, offered: Sequence[Part]) -> None:
        self.offered = offered
        self._ends = list(accumulate(part.size for part in offered))
        self._end, self._last = (self._ends[-1], offered[-1].worth) if offered else (0, 1.0)

    def worths(self, depths: Iterable[int]) -> list[float]:
        """Return the worths that stand behind so many characters of code."""
        return [
            self.offered[bisect_right(self._ends, depth)].worth * 1.00001
            if depth < self._end
            else self._last / (2 + depth - self._end)
            for depth in depths
        ]

    def near(self, depths: Iterable[int]) -> list[float]:
        """Leave out depths far past the code, so that a small task gets little context too."""
        return self.worths(depth for depth in depths if depth <= self._end + CONTEXT_REACH)


class Picks:
    """The parts of each likely file, and those worth offering; both best first."""

    def __init__(self, query: Query, ranking: Ranking, scope: Container[str]) -> None:
        self._pool = pool = ranking.pool
        cited = ranking.signals["pieces"]["cited"]
        # A file with no piece among the likeliest would be a weak guess at any budget.
        likely = {pool.paths[at] for at in ranking.reading.lines}
        self.by_file = {
            path: self._settled(parts_of(ranking, path), cited)
            for path in pool.ranges
            if path in likely or path in scope
        }
        order = _best_first(part for parts in self.by_file.values() for part in parts)
        function = pinpointed(query, ranking, order)
        self.narrow = bool(function)
        if function:
            self.offered = self._narrowed(ranking, function)
        else:
            self.offered = _first(order, min(MOST, PER_TOPIC * len(query.topics) ** 1.5))

    def _narrowed(self, ranking: Ranking, function: set[int]) -> list[Part]:
        """Offer all of the one function first, and after it only other whole functions."""
        others = filter(self._pool.is_whole_function, ranking.reading.lines.keys() - function)
        rest = _first(_best_first(whole(ranking, at) for at in sorted(others)), BESIDES)
        own = _best_first(whole(ranking, at) for at in sorted(function))
        for part in own:
            part.worth += rest[0].worth if rest else WEAKEST
        return [*_first(own, PINPOINTED), *rest]

    def _settled(self, parts: list[Part], cited: Sequence[float]) -> list[Part]:
        """In a file, cited lines come first; and imports, which tell nothing alone, never do."""
        blocks = self._pool.blocks

        def only_imports(part: Part) -> bool:
            return all(blocks[at].imports and blocks[at].kind != "function" for at in part.pieces)

        for part in parts:  # Tests that stand in the file itself, as in Rust, count half.
            if all(blocks[at].outer_key == "tests" for at in part.pieces):
                part.worth /= 2
        code = [part for part in parts if not only_imports(part)] or parts
        top = max((part.worth for part in code), default=0)
        for part in parts:
            if any(cited[at] for at in part.pieces):
                part.worth = max(part.worth, top + part.worth / 100)
            elif only_imports(part):
                part.worth = min(part.worth, 0.99 * top)
        return _best_first(parts)


def _first(parts: Iterable[Part], room: float) -> list[Part]:
    """Return the leading parts that are no weak guess, and fit in so many characters."""
    found = [part for part in parts if part.worth >= WEAKEST]
    return found[: bisect_right(list(accumulate(part.size for part in found)), room)]


def _best_first(parts: Iterable[Part]) -> list[Part]:
    return sorted(parts, key=lambda part: -part.worth)
