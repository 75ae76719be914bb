"""Why a file was picked, in words that a person can check."""

from collections.abc import Iterable, Iterator, Sequence

from satchel.index.terms import terms
from satchel.packet.lines import text_of
from satchel.packet.rank.code import Ranking
from satchel.packet.rank.parts import Part
from satchel.packet.rank.query import IN_BLOCK, Query

Ground = tuple[str, str]  # A few words for the heading, and a hop of the chain.
HEADING = 32  # Characters of the task's words that a heading quotes.


def grounds(query: Query, ranking: Ranking, picked: Sequence[Part]) -> Iterator[Ground]:
    """Yield each ground for the picked parts of one file, weightiest first."""
    pool, matches = ranking.pool, ranking.matches
    best, blocks = picked[0], [pool.blocks[at] for part in picked[:3] for at in part.pieces]
    path = pool.paths[best.pieces.start]
    for place in ranking.places:
        if place.path == path:
            line = "".join(f":{first}" for first, _ in (*place.spans, *place.frames)[:1])
            verb = "links" if place.linked else "names"
            yield "named in the task", f"the task {verb} {path}{line}"
    for block in blocks:
        if query.names.get(block.key, 0) > IN_BLOCK:
            name = block.name.rpartition(".")[2]
            yield f"defines {name}", f"the task names {name}, defined as {path}::{block.name}"
            break
    shared = [term for term in matches.gains if path in matches.uses[term]]
    held = set(terms(text_of(pool.lines(path), best.start, best.end)))
    in_best = [term for term in shared if term in held]
    lines = f"{path}:{best.start}-{best.end}"
    by_words = matched(query, lines, in_best) or matched(query, path, shared)
    yield from by_words
    for _, commit in ranking.similar:
        if path in commit.files:
            hop = f"a similar commit, {commit.id[:7]}, changed it: {commit.subject}"
            yield "changed by a similar commit", hop
            break


def matched(query: Query, place: str, shared: Iterable[str]) -> list[Ground]:
    """Return the ground that a place has the task's words; none if they tell nothing."""
    if not (words := query.spelled(list(shared)[:12])):
        return []
    two = ", ".join(words[:2])
    quoted = two if len(two) <= HEADING else words[0][:HEADING]
    return [(f'matches "{quoted}"', f"{place} has the task's words: {', '.join(words[:6])}")]
