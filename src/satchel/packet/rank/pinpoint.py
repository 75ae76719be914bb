"""Whether a task names the one function to change."""

from collections.abc import Sequence

from satchel.index.terms import key_of, spaced, stem
from satchel.packet.rank.code import Ranking
from satchel.packet.rank.parts import Part
from satchel.packet.rank.places import module_of
from satchel.packet.rank.query import AS_CODE, IN_TITLE, Query

SHORT_TASK = 25  # Telling words. A longer task is about more than any one function that it names.
RARE_WORD = 5  # Files.
HIGH = 4  # A function that is named less surely must be among so many of the best.
PINPOINTED = 3_600  # Characters of it that are offered.


def pinpointed(query: Query, ranking: Ranking, order: Sequence[Part]) -> set[int]:
    """Return the pieces of the one function that a short task names; none if it is wider."""
    if len(query.topics) > SHORT_TASK:
        return set()
    pool, blocks, written = ranking.pool, ranking.pool.blocks, set(spaced(query.text).split())
    pieces = dict.fromkeys(at for part in order for at in part.pieces)
    functions = [at for at in pieces if blocks[at].kind == "function"]
    named_files = {place.path for place in ranking.places}

    def is_named(place: int, at: int) -> bool:
        block, in_named_file = blocks[at], pool.paths[at] in named_files
        sure, name = query.names.get(block.key, 0), block.name.rpartition(".")[2]
        if sure > AS_CODE or (sure >= IN_TITLE and in_named_file):
            meant = True
        else:  # A plain word of the title must be rare here, and no method's: those are any verb.
            rare = len(ranking.matches.uses.get(stem(block.key), ())) <= RARE_WORD
            plain = sure >= IN_TITLE and rare and not block.outer_key
            meant = place < HIGH and (sure >= AS_CODE or plain)
        return meant and name in query.text and name.rstrip("?!") in written

    named = [at for place, at in enumerate(functions) if is_named(place, at)]
    if not named:
        return set()

    def doubts(at: int) -> tuple[bool, ...]:
        # The name of a class or an outer function more often says where to look than what.
        around = blocks[at].key in {blocks[other].outer_key for other in named}
        declaration = not blocks[at].inside and "{" not in pool.text(at) and ");" in pool.text(at)
        plain = query.names[blocks[at].key] < AS_CODE
        return plain, around, pool.paths[at] not in named_files, declaration

    best = min(named, key=doubts)
    path, block = pool.paths[best], blocks[best]
    coded = {key for key, sure in query.names.items() if sure >= AS_CODE}
    defined = {key for each in blocks for key in (each.key, each.outer_key)}
    own = {block.key, block.outer_key, *map(key_of, module_of(path).split("/"))}
    if len(coded & defined - own) > 1:
        return set()
    # Where nothing says which of a name's definitions is meant, all go in if they are short.
    among = pool.ranges[path] if path in named_files else functions
    twins = {at for at in among if blocks[at].key == block.key}
    if sum(blocks[at].size for at in twins) > PINPOINTED:
        twins = set()
    inner = f"{block.name}."  # Its own pieces, and those of the functions inside it.
    found = twins | {at for at in pool.ranges[path] if f"{blocks[at].name}.".startswith(inner)}
    # A function's first lines may share a piece with what stands before it.
    return found | {at - 1 for at in found if blocks[at].inside}
