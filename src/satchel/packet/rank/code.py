"""Rank code in steps: shortlist files, score their pieces, the files again, then the lines."""

from collections.abc import Mapping, Sequence
from heapq import nlargest

from msgspec import Struct

from satchel.index.history import History
from satchel.index.search import Search
from satchel.packet.rank.blocks import block_signals, cited_signals, edited_lines, seed_signals
from satchel.packet.rank.files import Similar, file_signals, shortlist_signals
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.model import Signals, log_total, shares, weigh
from satchel.packet.rank.places import Place, places_in
from satchel.packet.rank.pool import Pool
from satchel.packet.rank.query import Query
from satchel.packet.rank.statements import Reading

SHORTLIST = 20
SIMILAR = 20
LIKELY = 5
LINKED = 2.0  # What a recorded link adds to a file's score. Too few tasks have one to fit it.


class Ranking(Struct, frozen=True):
    """The share of a task's edits that each piece of the pool may expect, and the grounds."""

    pool: Pool
    chances: list[float]
    reading: Reading
    matches: Matches
    places: list[Place]
    similar: Similar
    considered: list[str]  # What the shortlist was drawn from.
    signals: dict[str, Signals]  # By stage, as `weigh` got them.

    def likeliest(self, count: int) -> dict[str, float]:
        """Return the files that may expect the most edits, with their shares."""
        sums = zip(self.pool.ranges, map(sum, self.pool.by_file(self.chances)), strict=True)
        return dict(nlargest(count, sums, key=lambda pair: pair[1]))


def rank_code(
    query: Query,
    search: Search,
    history: History,
    texts: Mapping[str, str],
    declared: Sequence[Place] = (),
) -> Ranking | None:
    """Rank the code on a shelf; None if nothing in the task points to any."""
    matches = Matches(search, query, query.terms())
    places = [*places_in(query.text, search.lengths), *declared]
    linked = {place.path: LINKED * place.sure for place in places if place.linked}
    similar = history.similar({t: matches.worth.get(t, 0.5) for t in query.terms()}, SIMILAR)
    paths, rough = file_signals(query, matches, places, history, similar)
    scores = _lifted(weigh("shortlist", rough), paths, linked)
    best = nlargest(SHORTLIST, range(len(paths)), key=scores.__getitem__)
    sheets = {paths[at]: sheet for at in best if (sheet := search.sheet(paths[at])).blocks}
    best = [at for at in best if paths[at] in sheets]
    if not best:
        return None
    pool = Pool(sheets, texts)
    first = shares([scores[at] for at in best])

    hunks = history.hunks([commit for _, commit in similar], sheets, context=1)
    plain = block_signals(pool, query, matches.worth) | cited_signals(pool, places)
    plain["similar lines"] = edited_lines(pool, similar, hunks)
    blocks = plain | seed_signals(pool, _chances(pool, first, weigh("seeds", plain)))
    block_scores = weigh("pieces", blocks)

    likely = dict(list(zip(sheets, first, strict=True))[:LIKELY])
    files: Signals = {name: [values[at] for at in best] for name, values in rough.items()}
    files |= shortlist_signals(pool, blocks, matches, likely)
    files["best piece"] = list(map(max, pool.by_file(block_scores)))
    files["all pieces"] = list(map(log_total, pool.by_file(block_scores)))
    final = shares(_lifted(weigh("files", files), list(sheets), linked))
    chances = _chances(pool, final, block_scores)
    reading = Reading(pool, chances, matches.gains)
    stages = {
        "terms": matches.signals,
        "shortlist": rough,
        "seeds": plain,
        "pieces": blocks,
        "files": files,
        "lines": reading.signals,
    }
    return Ranking(pool, chances, reading, matches, places, similar, paths, stages)


def _lifted(scores: list[float], paths: list[str], lift: Mapping[str, float]) -> list[float]:
    return [score + lift.get(path, 0) for score, path in zip(scores, paths, strict=True)]


def _chances(pool: Pool, of_files: Sequence[float], scores: Sequence[float]) -> list[float]:
    """Share out each file's chance among its pieces."""
    files = zip(of_files, pool.by_file(scores), strict=True)
    return [chance * share for chance, own in files for share in shares(own)]
