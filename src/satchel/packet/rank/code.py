"""Rank code in steps: shortlist files, score their pieces, then score the files by those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log

from satchel.index.history import Commit, History
from satchel.index.search import Search
from satchel.packet.rank.blocks import Pool, block_signals, link_signals
from satchel.packet.rank.files import SIMILAR, Matches, companions, file_signals
from satchel.packet.rank.model import Signals, log_total, shares, weigh
from satchel.packet.rank.query import Place, Query, places_in

SHORTLIST = 24


@dataclass(frozen=True, slots=True)
class Ranking:
    """The chance that an edit for the task falls in each piece of the pool, and the grounds."""

    pool: Pool
    chances: list[float]
    matches: Matches
    places: list[Place]
    similar: list[tuple[float, Commit]]
    paths: list[str]  # What the shortlist was drawn from.
    signals: dict[str, Signals]  # By stage.

    def by_file(self) -> dict[str, float]:
        return {
            path: sum(self.chances[run.start : run.stop]) for path, run in self.pool.ranges.items()
        }


def rank_code(
    query: Query,
    search: Search,
    history: History,
    texts: Mapping[str, str],
    declared: Sequence[Place] = (),
) -> Ranking | None:
    matches = Matches(search, query, history.said(query.terms()))
    places = [*places_in(query.text, search.lengths), *declared]
    similar = history.similar({t: matches.worth.get(t, 0.5) for t in query.terms()}, SIMILAR)
    paths, signals = file_signals(query, matches, places, history, similar)
    scores = weigh("shortlist", signals)
    best = sorted(range(len(paths)), key=lambda at: -scores[at])[:SHORTLIST]
    sheets = {paths[at]: sheet for at in best if (sheet := search.sheet(paths[at])).blocks}
    best = [at for at in best if paths[at] in sheets]
    if not best:
        return None
    pool = Pool(sheets, {path: texts[path] for path in sheets})
    first = shares([scores[at] for at in best])

    def within(scores: list[float], chances: list[float]) -> list[float]:
        runs = zip(pool.ranges.values(), chances, strict=True)
        return [
            chance * share for run, chance in runs for share in shares(scores[run.start : run.stop])
        ]

    blocks = block_signals(pool, query, matches.worth, places)
    blocks |= link_signals(pool, within(weigh("seeds", blocks), first))
    block_scores = weigh("pieces", blocks)
    files: Signals = {name: [values[at] for at in best] for name, values in signals.items()}
    runs = [slice(run.start, run.stop) for run in pool.ranges.values()]
    files["pieces"] = [log_total(block_scores[run]) for run in runs]
    files["best piece"] = [max(block_scores[run]) for run in runs]
    for name in (
        "text",
        "name",
        "mention",
        "called",
        "calls",
        "alike",
        "phrase",
        "echo",
        "title",
        "whole",
        "pairs",
    ):
        files[f"best {name}"] = [max(blocks[name][run]) for run in runs]
    likely = dict(list(zip(sheets, first, strict=True))[:5])
    together = companions(likely, history)
    files["companion"] = [together.get(path, 0) ** 0.5 for path in sheets]
    files["folder"] = [
        sum(
            c
            for other, c in likely.items()
            if other != path and other.rpartition("/")[0] == path.rpartition("/")[0]
        )
        for path in sheets
    ]
    files["rank"] = [log(1 + at) for at in range(len(best))]
    chances = within(block_scores, shares(weigh("files", files)))
    stages = {"terms": matches.term_signals, "shortlist": signals, "pieces": blocks, "files": files}
    return Ranking(pool, chances, matches, places, similar, paths, stages)
