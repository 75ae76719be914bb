"""Which ranked pieces to offer, in what order, and where the rest become weak guesses."""

from satchel.packet.rank.code import Ranking
from satchel.packet.rank.query import Query

MARK = 45  # Characters that a piece costs besides its text.
MOST = 130_000
PER_TOPIC = 2_500
WEAKEST = 0.0008  # Of the task's edits, expected in a thousand characters.
PINPOINTED = 3_500


def worths_of(ranking: Ranking) -> list[float]:
    """Return the share of the task's edits that each piece is expected to hold, by its size."""
    pairs = zip(ranking.chances, ranking.pool.blocks, strict=True)
    return [1000 * chance / (block.size + MARK) for chance, block in pairs]


def picks(query: Query, ranking: Ranking) -> list[int]:
    """Return the pieces worth offering, best first."""
    worth, blocks = worths_of(ranking), ranking.pool.blocks
    room = min(MOST, PER_TOPIC * query.topics**1.5)
    found = []
    for at in sorted(range(len(worth)), key=lambda at: -worth[at]):
        room -= blocks[at].size
        if room < 0 or worth[at] < WEAKEST:
            break
        found.append(at)
    return found
