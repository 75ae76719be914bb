"""Inference: the code that a task will probably edit, and what that work must read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from satchel.graph.scope import Scoped
from satchel.index.search import Search
from satchel.packet.rank.code import Ranking, rank_code
from satchel.packet.rank.documents import bearing_text
from satchel.packet.rank.interfaces import HEART, helpers, imported, produced
from satchel.packet.rank.lead import Lead, merged, within
from satchel.packet.rank.pick import Picks, worths_at
from satchel.packet.rank.places import Place
from satchel.packet.rank.query import Query, query_of
from satchel.packet.rank.reasons import grounds
from satchel.packet.rank.tests import test_to_extend
from satchel.packet.rank.texts import Texts
from satchel.records.code import Piece
from satchel.records.tasks import Task
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

__all__ = ["Lead", "infer"]

# Where each piece of context stands in line, in characters of likelier code before it.
PRODUCED = (0, 0, 1_000, 1_000, 2_000, 3_000, 4_000, 6_000, 8_000, 12_000)
SCOPE_IMPORTS = (1_000, 2_000, 3_000, 4_000, 5_000, 7_000, 9_000, 12_000, 16_000, 24_000)
GUESS_IMPORTS = (6_000, 9_000, 12_000, 18_000, 30_000, 40_000)
HELPERS = (7_000, 10_000, 14_000, 20_000)
TEST = (1_500, 7_000, 16_000, 40_000)
DOCUMENTS = (3_000, 12_000, 30_000)

NARROW = 6_000  # Characters of guesses, for a task that names the one function to change.
KEY_TERMS = 20
MOST_SCOPE = 8  # Files in scope whose imports are followed.
SHORT_FILE = 8_000  # Characters. Of a longer file, only its likeliest pieces' imports count.


def infer(project: Project, task: Task, scope: Sequence[Scoped]) -> list[Lead]:
    """Return a lead for each file worth packing, best first, those in scope included."""
    query, texts = query_of(task), Texts(project.tree)
    files = [each for each in scope if each.role == "file" and each.path in project.index]
    search = Search(project.index.db, "code")
    ranking = rank_code(query, search, project.history, texts, _declared(task, files))
    own = [each for each in files if not each.group][:MOST_SCOPE]
    code: list[Lead] = []
    offered: list[tuple[int, float]] = []
    likely = {each.path: 1 / len(own) for each in own}
    narrow = False
    if ranking:
        picks = Picks(query, ranking)
        narrow = picks.narrow
        code = merged(_code(query, ranking, picks, files))
        offered = [(ranking.pool.blocks[at].size, picks.worth[at]) for at in picks.offered]
        likely = ranking.likeliest(3) if offered else likely
    at = partial(worths_at, offered)

    # A file's first lead gives its reason, and a link says more than a match of words.
    leads = list(produced(project, task, texts, at(PRODUCED)))
    best = {lead.path: lead.pieces for lead in code}
    for each in own:
        heart = _heart(texts[each.path], each.span, best.get(each.path, ()))
        if not (each.span or each.named) and len(texts[each.path]) < SHORT_FILE:
            heart += texts[each.path]
        leads += imported(project, each.path, heart, at(len(own) * n for n in SCOPE_IMPORTS))
    leads += code
    for lead in () if own else code[:1]:
        heart = _heart(texts[lead.path], None, lead.pieces)
        leads += imported(project, lead.path, heart, at(SCOPE_IMPORTS if narrow else GUESS_IMPORTS))
    for lead in code[:1]:
        heart = _heart(texts[lead.path], None, lead.pieces[:3])
        leads.append(helpers(project, lead, heart, at(SCOPE_IMPORTS[:6] if narrow else HELPERS)))
    key = _key_terms(query, ranking)
    if likely:
        paths = {each.path for each in files if not each.group}
        leads += test_to_extend(project, query, key, likely, paths, texts, at(TEST))
    if query.topics:
        leads += bearing_text(project, query, key, texts, at(DOCUMENTS))
    if not narrow:
        return merged(leads)
    linked = {each.path for each in own if not each.named and not each.span}
    guesses = within(merged(lead for lead in leads if lead.path not in linked), NARROW, texts)
    return merged([*(lead for lead in leads if lead.path in linked), *guesses])


def _declared(task: Task, files: Sequence[Scoped]) -> list[Place]:
    """Turn the scope into places. Ranking finds the paths in the task's own text by itself."""
    return [
        Place(
            each.path,
            sure=len(files) ** -0.25 if each.group else 1,
            spans=(each.span,) if each.span else (),
            linked=not each.named,
        )
        for each in files
        if each.span or not each.named or each.owner != task.id
    ]


def _code(query: Query, ranking: Ranking, picks: Picks, files: Sequence[Scoped]) -> Iterator[Lead]:
    pool = ranking.pool
    chosen: dict[str, list[int]] = defaultdict(list)
    for at in picks.offered:
        chosen[pool.paths[at]].append(at)
    for each in files:  # These are packed anyway: ranking only says which part comes first.
        if each.path in pool.ranges and not (each.named and each.path in chosen):
            order = sorted(pool.ranges[each.path], key=lambda at: -picks.worth[at])
            chosen[each.path] = order[:1] if each.named else order
    for path, found in chosen.items():
        if why := list(grounds(query, ranking, found)):
            blocks = ((pool.blocks[at], picks.worth[at]) for at in found)
            pieces = tuple(Piece(b.start, b.end, worth, b.inside) for b, worth in blocks)
            yield Lead(path, "code", why[0][0], tuple(hop for _, hop in why), pieces)


def _key_terms(query: Query, ranking: Ranking | None) -> Mapping[str, float]:
    """Return the task's most telling terms. A word of the title may be in no code yet."""
    gains = ranking.matches.gains if ranking else {}
    key = dict(islice(gains.items(), KEY_TERMS))
    absent = [term for term in query.order if term in query.topics and term not in gains]
    absent = [term for term in absent if term in query.title or len(key) < KEY_TERMS]
    return key | dict.fromkeys(absent[: KEY_TERMS // 2], min(key.values(), default=1.0))


def _heart(text: str, span: tuple[int, int] | None, best: Sequence[Piece]) -> str:
    """Return the part of a file that the work is about, the likeliest lines first."""
    lines = split_lines(text)
    runs = [span] if span else [(each.start, each.end) for each in best[:HEART] if each.start > 1]
    return "".join(line for first, last in runs for line in lines[first - 1 : last]) or text
