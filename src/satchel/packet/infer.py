"""Inference: the code that a task will probably edit, and what that work must read."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from satchel.graph.scope import Scoped
from satchel.index.search import Search
from satchel.packet.rank.code import Ranking, rank_code
from satchel.packet.rank.interfaces import imported, produced
from satchel.packet.rank.lead import Lead, merged
from satchel.packet.rank.pick import picks, worths_of
from satchel.packet.rank.query import Place, Query, query_of
from satchel.packet.rank.reading import KEY_TERMS, bearing_text, tests_to_extend
from satchel.packet.rank.reasons import grounds
from satchel.packet.rank.texts import Texts
from satchel.records.code import Piece
from satchel.records.tasks import Task
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

__all__ = ["Lead", "infer"]

# Where each piece of context stands in line, in characters of likelier code before it.
PRODUCED = (0, 0, 1_000, 1_000, 2_000, 3_000, 4_000, 6_000, 8_000, 12_000)
SCOPE_IMPORTS = (1_000, 1_500, 2_500, 3_500, 5_000, 7_000, 9_000, 12_000, 16_000, 24_000)
GUESS_IMPORTS = (7_000, 10_000, 14_000, 18_000, 30_000, 40_000)
TEST = (2_500, 12_000, 30_000)
NOTES = (3_000, 12_000, 30_000)
MOST_SCOPE = 8  # Files in scope whose imports are followed.
SHORT_FILE = 8_000


def infer(project: Project, task: Task, scope: Sequence[Scoped]) -> list[Lead]:
    """Return a lead for each file worth packing, best first, those in scope included."""
    query, texts = query_of(task), Texts(project.tree)
    files = [each for each in scope if each.role == "file" and each.path in project.index]
    declared = [
        Place(
            each.path, 1 / len(files) ** 0.5 if each.group else 1, (each.span,) if each.span else ()
        )
        for each in files
        if each.span or not each.named
    ]
    ranking = rank_code(query, Search(project.index.db, "code"), project.history, texts, declared)
    picked = picks(query, ranking) if ranking else []
    code = list(_code(query, ranking, picked, files)) if ranking else []
    worth = worths_of(ranking) if ranking else []
    depths = list(accumulate(ranking.pool.blocks[at].size for at in picked)) if ranking else []

    def at(places: Sequence[int]) -> list[float]:
        """Return the worth of the code at each depth. Past its end, only the nearest few count."""
        end = depths[-1] if depths else 0
        last = worth[picked[-1]] if picked else 1.0
        return [
            1.001 * worth[picked[bisect_left(depths, depth)]] if depth < end else last / (1 + depth)
            for depth in places
            if depth <= 2 * end + 8_000
        ]

    context = list(produced(project, task, texts, at(PRODUCED)))
    own = [each for each in files if not each.group][:MOST_SCOPE]
    best = {lead.path: lead.pieces for lead in merged(code)}
    for each in own:
        text = _heart(texts[each.path], each.span, best.get(each.path, ()))
        places = [depth * len(own) for depth in SCOPE_IMPORTS]
        context += imported(project, each.path, text, at(places))
    for path in list(best)[: not own]:
        text = _heart(texts[path], None, best[path])
        context += imported(project, path, text, at(GUESS_IMPORTS))
    likely = {each.path: 1 / len(own) for each in own}
    if ranking and picked:
        likely = dict(sorted(ranking.by_file().items(), key=lambda pair: -pair[1])[:3])
    if likely:
        context += tests_to_extend(project, query, likely, texts, at(TEST))
    if ranking and query.topics:
        key = ranking.matches.key_terms(KEY_TERMS)
        context += bearing_text(project, query, key, texts, at(NOTES))
    return merged([*code, *context])


def _code(
    query: Query, ranking: Ranking, picked: Sequence[int], scope: Sequence[Scoped]
) -> Iterator[Lead]:
    pool, worth = ranking.pool, worths_of(ranking)
    by_file: dict[str, list[int]] = defaultdict(list)
    for at in picked:
        by_file[pool.paths[at]].append(at)
    for each in scope:  # A file in scope is packed anyway, so its best piece is always named.
        if each.path not in by_file and each.path in pool.ranges and not each.group:
            by_file[each.path] = [max(pool.ranges[each.path], key=worth.__getitem__)]
    for path, found in by_file.items():
        if why := list(grounds(query, ranking, path, found)):
            blocks = ((pool.blocks[at], worth[at]) for at in found)
            pieces = (
                Piece(b.start, b.end, value, "" if b.opens else b.name) for b, value in blocks
            )
            yield Lead(path, "code", why[0][0], tuple(hop for _, hop in why), tuple(pieces))


def _heart(text: str, span: tuple[int, int] | None, best: Sequence[Piece]) -> str:
    """Return the part of a file that the work is about, the likeliest lines first."""
    lines = split_lines(text)
    runs = [span] if span else [(piece.start, piece.end) for piece in best[:6] if piece.start > 1]
    whole = text if len(text) <= SHORT_FILE and not span else ""
    return "".join(line for first, last in runs for line in lines[first - 1 : last]) + whole
