"""Join statements into the parts that are offered, each worth its share of edits per character."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from math import inf

from msgspec import Struct

from satchel.packet.rank.code import Ranking
from satchel.packet.rank.statements import Statement

MARK, HEADING = 40, 130  # Characters: about what it costs to start an excerpt, and a file.
SCRAP = 160  # Characters added to a whole piece's cost: a short one seldom holds a whole edit.
LONGEST = 800  # Characters. A longer part would too often find no room.


class Part(Struct, gc=False):
    """A run of lines in one file."""

    pieces: range  # Of the pool: those that it lies in.
    start: int
    end: int
    size: int
    chance: float
    worth: float  # The share of the task's edits for a thousand characters.


def parts_of(ranking: Ranking, path: str) -> list[Part]:
    """Cover a shortlisted file with parts, best first. A piece that was not read stays whole."""
    pool, reading = ranking.pool, ranking.reading
    parts: list[Part] = []
    for stretch in reading.stretches:
        if stretch[0] in pool.ranges[path]:
            parts += _joined([each for at in stretch for each in reading.statements(at)])
    parts += (whole(ranking, at) for at in pool.ranges[path] if at not in reading.lines)
    parts.sort(key=lambda part: -part.worth)
    # The file's heading is charged to its best parts, so that a scrap alone does not bring it in.
    chances = accumulate(part.chance for part in parts)
    costs = accumulate(part.size + MARK for part in parts)
    most = max((1000 * a / (b + HEADING) for a, b in zip(chances, costs, strict=True)), default=0)
    for part in parts:
        if part.worth > most:
            part.worth = most + (part.worth - most) / 100
    return parts


def whole(ranking: Ranking, at: int) -> Part:
    """Return a piece of the pool as a part."""
    block, chance = ranking.pool.blocks[at], ranking.chances[at]
    worth = 1000 * chance / (block.size + SCRAP)
    return Part(range(at, at + 1), block.start, block.end, block.size, chance, worth)


def _joined(statements: Sequence[Statement]) -> Iterator[Part]:
    """Take the worthiest run of some adjoining statements, then the next, until none is left."""
    free = [True] * len(statements)
    # Where a run may start, which way it grows, and the most that it could be worth.
    queue = sorted((-each.chance / each.size, at, 1) for at, each in enumerate(statements))
    ceiling = inf
    while queue:
        _, at, step = heappop(queue)
        if not 0 <= at < len(free) or not free[at]:
            continue
        worth, first, last = _best_run(statements, free, at, step)
        if queue and worth < -queue[0][0]:
            heappush(queue, (-worth, at, step))
            continue
        run = statements[first : last + 1]
        free[first : last + 1] = [False] * len(run)
        heappush(queue, (-inf, last + 1, 1))
        heappush(queue, (-inf, first - 1, -1))
        ceiling = min(worth, 0.9999 * ceiling)
        size, chance = sum(each.size for each in run), sum(each.chance for each in run)
        pieces = range(run[0].piece, run[-1].piece + 1)
        yield Part(pieces, run[0].start, run[-1].end, size, chance, 1000 * ceiling)


def _best_run(
    statements: Sequence[Statement], free: Sequence[bool], at: int, step: int
) -> tuple[float, int, int]:
    """Return the worth and ends of the best run from `at`. Each taken neighbour saves a mark."""
    count = len(free)
    cost = MARK if not 0 <= at - step < count or free[at - step] else 0
    chance, best, far, to = 0.0, -1.0, at, at
    while True:
        chance, cost = chance + statements[to].chance, cost + statements[to].size
        beyond = to + step
        blocked = not (0 <= beyond < count and free[beyond])
        closes_gap = blocked and 0 <= beyond < count
        worth = chance / (max(cost - MARK, 1) if closes_gap else cost)
        if worth > best:
            best, far = worth, to
        if blocked or cost > LONGEST:
            return best, min(at, far), max(at, far)
        to = beyond
