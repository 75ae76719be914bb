"""Why a file of code was picked, in words that a person can check."""

from collections.abc import Iterator, Sequence

from satchel.packet.rank.code import Ranking
from satchel.packet.rank.query import Query

SURE_NAME = 0.4  # Below this, a symbol's name is only a word of the task's prose.


def grounds(
    query: Query, ranking: Ranking, path: str, picked: Sequence[int]
) -> Iterator[tuple[str, str]]:
    """Yield each ground for a file's picked pieces, weightiest first: a reason and a hop."""
    pool = ranking.pool
    blocks = [pool.blocks[at] for at in picked]
    for place in ranking.places:
        if place.path == path:
            lines = "".join(f":{first}" for first, _ in place.spans[:1])
            yield "named in the task", f"the task names {path}{lines}"
    for block in blocks[:3]:
        if query.names.get(block.key, 0) > SURE_NAME:
            name = block.name.rpartition(".")[2]
            yield f"defines {name}", f"the task names {name}, defined as {path}::{block.name}"
            break
    best = picked[0]
    shared = [term for term in ranking.matches.key_terms() if pool.holds(best, term)]
    if words := query.spelled(shared):
        place = f"{path}:{blocks[0].start}-{blocks[0].end}"
        yield f"has {words[0]}", f"{place} has the task's words: {', '.join(words[:6])}"
    for _, commit in ranking.similar:
        if path in commit.files:
            yield (
                "similar commit",
                f"a similar commit, {commit.id[:7]}, changed it: {commit.subject}",
            )
            break
    shared = [term for term in ranking.matches.key_terms() if path in ranking.matches.uses[term]]
    if more := query.spelled(shared) if not words else ():
        yield f"has {more[0]}", f"{path} has the task's words: {', '.join(more[:6])}"
