"""Whether a task names the one function to change."""

from collections.abc import Sequence

from satchel.index.sheet import Block
from satchel.index.terms import key_of, spaced, stem
from satchel.packet.rank.code import Ranking
from satchel.packet.rank.parts import Part
from satchel.packet.rank.places import own_name
from satchel.packet.rank.query import AS_CODE, IN_TITLE, Query

SHORT_TASK = 25  # Telling words. A longer task is about more than any one function that it names.
RARE_WORD = 5  # Files.
HIGH = 4  # A function that the title does not write as code must be among so many of the best.


def pinpointed(query: Query, ranking: Ranking, order: Sequence[Part]) -> set[int]:
    """Return the pieces of the one function that a short task names; none if it is wider."""
    if len(query.topics) > SHORT_TASK:
        return set()
    pool, blocks = ranking.pool, ranking.pool.blocks
    pieces = dict.fromkeys(at for part in order for at in part.pieces)
    functions = [at for at in pieces if blocks[at].kind == "function"]
    titled = (at for at in functions if query.names.get(blocks[at].key, 0) > AS_CODE)
    named = [at for at in (*functions[:HIGH], *titled) if _is_named(blocks[at], query, ranking)]
    if not named:
        return set()
    named_files = {place.path for place in ranking.places}

    def doubts(at: int) -> tuple[bool, ...]:
        # A class's name is its constructor's too, but more often says where to look.
        constructor = blocks[at].key == blocks[at].outer_key
        declaration = not blocks[at].inside and "{" not in pool.text(at) and ");" in pool.text(at)
        return constructor, pool.paths[at] not in named_files, declaration

    best = min(named, key=doubts)
    path, block = pool.paths[best], blocks[best]
    coded = {key for key, sure in query.names.items() if sure >= AS_CODE}
    defined = {key for each in blocks for key in (each.key, each.outer_key)}
    if len(coded & defined - {block.key, block.outer_key, key_of(own_name(path))}) > 1:
        return set()
    return {at for at in pool.ranges[path] if blocks[at].name == block.name}


def _is_named(block: Block, query: Query, ranking: Ranking) -> bool:
    sure, name = query.names.get(block.key, 0), block.name.rpartition(".")[2]
    # A plain word of the title must be rare here, and no method's: those are any verb.
    rare = len(ranking.matches.uses.get(stem(block.key), ())) <= RARE_WORD
    meant = sure >= AS_CODE or (sure >= IN_TITLE and rare and not block.outer_key)
    return meant and name in query.text and name.rstrip("?!") in spaced(query.text).split()
