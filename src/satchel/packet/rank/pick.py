"""Which ranked code to offer, in what order, and where the rest becomes a weak guess."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate

from satchel.index.sheet import Block
from satchel.index.terms import key_of, spaced, stem
from satchel.packet.rank.code import Ranking
from satchel.packet.rank.parts import Part, parts_of, whole
from satchel.packet.rank.places import own_name
from satchel.packet.rank.query import AS_CODE, IN_TITLE, Query

MOST = 130_000
PER_TOPIC = 2_500  # A vague task gets few guesses: this many characters for one telling word.
WEAKEST = 0.0005  # The least share of the task's edits for a thousand characters to expect.
SHORT_TASK = 25  # Telling words. A longer task is about more than any one function that it names.
RARE_WORD = 5  # Files.
PINPOINTED, BESIDES = 3_600, 1_000  # Characters, of the one function and of all else.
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
        function = self._pinpointed(query, ranking, order)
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

    def _pinpointed(self, query: Query, ranking: Ranking, order: Sequence[Part]) -> set[int]:
        """Return the pieces of the one function that a short task names, if it ranks high."""
        blocks, paths = self._pool.blocks, self._pool.paths
        if len(query.topics) > SHORT_TASK:
            return set()
        written = set(spaced(query.text).split())

        def is_named(block: Block) -> bool:
            sure = query.names.get(block.key, 0)
            uses = ranking.matches.uses.get(stem(block.key), ())
            # A plain word of the title must be rare here, and no method's: those are any verb.
            plain = sure >= IN_TITLE and len(uses) <= RARE_WORD and not block.outer_key
            meant = sure >= AS_CODE or plain
            return meant and block.name.rpartition(".")[2].rstrip("?!=") in written

        pieces = dict.fromkeys(at for part in order for at in part.pieces)
        functions = [at for at in pieces if blocks[at].kind == "function"]
        best = next((at for at in functions[:4] if is_named(blocks[at])), None)
        if best is None:
            return set()
        coded = {key for key, sure in query.names.items() if sure >= AS_CODE}
        defined = {key for block in blocks for key in (block.key, block.outer_key)}
        others = coded & defined - {blocks[best].key, blocks[best].outer_key}
        if len(others - {key_of(own_name(paths[best]))}) > 1:
            return set()
        symbol = (paths[best], blocks[best].name)
        return {at for at in functions if (paths[at], blocks[at].name) == symbol}


def _first(parts: Iterable[Part], room: float) -> list[Part]:
    """Return the leading parts that are no weak guess, and fit in so many characters."""
    found = [part for part in parts if part.worth >= WEAKEST]
    return found[: bisect_right(list(accumulate(part.size for part in found)), room)]


def _best_first(parts: Iterable[Part]) -> list[Part]:
    return sorted(parts, key=lambda part: -part.worth)
