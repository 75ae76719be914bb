"""Inference: the code that a task will probably edit, and what that work must read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.pieces import pieces
from satchel.index.search import Search
from satchel.packet.lines import text_of
from satchel.packet.rank.code import Ranking, rank_code
from satchel.packet.rank.documents import bearing_text
from satchel.packet.rank.interfaces import heart_of, helpers, imported, produced
from satchel.packet.rank.lead import Lead, merged, worthiest
from satchel.packet.rank.parts import Part
from satchel.packet.rank.passages import best_passages
from satchel.packet.rank.pick import Picks, Queue
from satchel.packet.rank.places import Place
from satchel.packet.rank.query import Query, query_of
from satchel.packet.rank.reasons import grounds
from satchel.packet.rank.tests import test_to_extend
from satchel.packet.rank.texts import Texts
from satchel.records.code import Piece, Span
from satchel.records.tasks import Task
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project

__all__ = ["Lead", "infer"]

# Where each piece of context stands in line, in characters of likelier code before it.
PRODUCED = (0, 0, 1_000, 1_000, 2_000, 3_000, 4_000, 6_000, 8_000, 12_000)
SCOPE_IMPORTS = (250, 1_000, 2_500, 4_000, 5_000, 7_000, 9_000, 12_000, 16_000, 24_000)
GUESS_IMPORTS = (3_500, 9_000, 12_000, 18_000, 30_000, 40_000)
TEST = (1_100, 7_000, 16_000, 40_000)
DOCUMENTS = (3_000, 12_000, 30_000)
BY_WORDS = 30_000

NARROW = 6_000  # Characters of guesses, for a task that names the one function to change.
KEY_TERMS = 20
MOST_HELPERS = 4
MOST_SCOPE = 8  # Files in scope whose imports are followed.
SHORT_FILE = 8_000  # Characters. Of a longer file, only its likeliest pieces' imports count.


def infer(project: Project, task: Task, scope: Sequence[Scoped]) -> list[Lead]:
    """Return a lead for each file worth packing, best first, those in scope included."""
    query, texts = query_of(task), Texts(project.tree)
    files = [each for each in scope if each.role == "file" and each.path in project.index]
    own = [each for each in files if not each.group]
    ranking = None
    if query.topics or files:  # Otherwise there is nothing to go by.
        history = project.history  # Git answers while the index is searched.
        search = Search(project.index.db, "code")
        ranking = rank_code(query, search, history, texts, _declared(task, files))
    picks = Picks(query, ranking, {each.path for each in files}) if ranking else None
    code = merged(_code(query, ranking, picks, files)) if ranking and picks else []
    queue = Queue(picks.offered if picks else [])
    narrow = bool(picks and picks.narrow)

    # A file's first lead gives its reason, and a link says more than a match of words.
    leads = [*produced(project, task, texts, queue.worths(PRODUCED))]
    leads += _scope_imports(project, own[:MOST_SCOPE], code, texts, queue)
    leads += code
    for best in code[:1]:
        heart = _heart(texts[best.path], None, best.pieces)
        worths = queue.near(SCOPE_IMPORTS if narrow else GUESS_IMPORTS)
        leads += () if own else imported(project, best.path, heart, worths)
        leads.append(helpers(project, best, heart, worths[:MOST_HELPERS]))

    key = _key_terms(query, ranking)
    likely = {each.path: 1 / len(own) for each in own[:MOST_SCOPE]}
    if likely := ranking.likeliest(3) if ranking and queue.offered else likely:
        paths = {each.path for each in own}
        leads += test_to_extend(project, query, key, likely, paths, texts, queue.near(TEST))
    ranked = {lead.path for lead in leads if lead.pieces}
    unranked = [each.path for each in own[:MOST_SCOPE] if each.path not in ranked]
    leads += _by_words(project, unranked, key, texts, queue.worths([BY_WORDS])[0])
    if query.topics:
        leads += bearing_text(project, query, key, texts, queue.near(DOCUMENTS))
    if not narrow:
        return merged(leads)
    linked = {each.path for each in own if not each.named and not each.span}
    guesses = worthiest(merged(lead for lead in leads if lead.path not in linked), NARROW, texts)
    return merged([*(lead for lead in leads if lead.path in linked), *guesses])


def _scope_imports(
    project: Project, own: Sequence[Scoped], code: Sequence[Lead], texts: Texts, queue: Queue
) -> Iterator[Lead]:
    best = {lead.path: lead.pieces for lead in code}
    worths = queue.worths(round(depth * len(own) ** 0.75) for depth in SCOPE_IMPORTS)
    for each in own:
        text = texts[each.path]
        heart = _heart(text, each.span, best.get(each.path, ()))
        if not (each.span or each.named) and len(text) < SHORT_FILE:  # It will be packed whole.
            heart += text
        yield from imported(project, each.path, heart, worths)


def _by_words(
    project: Project, paths: Sequence[str], key: Mapping[str, float], texts: Texts, worth: float
) -> Iterator[Lead]:
    """Say which pieces come first in files of the scope that no ranking covers, such as tests."""
    for path in paths if key else ():
        lines = split_lines(texts[path])
        found = pieces(lines, project.index.symbols(path))
        best = [each.piece for each in best_passages(lines, found[1:], key) if each.shared]
        if best:
            first = replace(best[0], worth=worth)
            rest = dict.fromkeys([*best, *found])
            yield Lead(path, "code", "in scope", (), (first, *islice(rest, 1, None)))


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
    chosen: dict[str, list[Part]] = defaultdict(list)
    for part in picks.offered:
        chosen[ranking.pool.paths[part.pieces.start]].append(part)
    for each in files:  # These are packed anyway: ranking only says which part comes first.
        if (parts := picks.by_file.get(each.path)) and not (each.named and each.path in chosen):
            chosen[each.path] = parts[:1] if each.named else parts
    for path, parts in chosen.items():
        if why := list(grounds(query, ranking, parts)):
            best = tuple(Piece(part.start, part.end, part.worth) for part in parts)
            yield Lead(path, "code", why[0][0], tuple(hop for _, hop in why), best)


def _key_terms(query: Query, ranking: Ranking | None) -> Mapping[str, float]:
    """Return the task's most telling terms. A word of the title may be in no code yet."""
    gains = ranking.matches.gains if ranking else {}
    key = dict(islice(gains.items(), KEY_TERMS))
    absent = [term for term in query.order if term in query.topics and term not in gains]
    absent = [term for term in absent if term in query.title or len(key) < KEY_TERMS]
    return key | dict.fromkeys(absent[: KEY_TERMS // 2], min(key.values(), default=1.0))


def _heart(text: str, span: Span | None, best: Sequence[Piece]) -> str:
    """Return the part of a file that the work is about, the likeliest lines first."""
    lines = split_lines(text)
    runs = [span] if span else [(each.start, each.end) for each in heart_of(best) if each.start > 1]
    return "".join(text_of(lines, *run) for run in runs) or text
