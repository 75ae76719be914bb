"""Signals about the pieces of the shortlisted files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from math import inf, log, log1p

from satchel.index.history import Hunk
from satchel.index.sheet import TELLING
from satchel.index.terms import terms
from satchel.packet.rank.files import Similar
from satchel.packet.rank.model import Signals, rooted, scaled
from satchel.packet.rank.places import Place
from satchel.packet.rank.pool import Pool
from satchel.packet.rank.query import Query

SEEDS = 12
SEED_TERMS = 30
COMMON = 20  # A quoted string that may stand in more pieces than this points to none of them.
REWRITE = 60  # Lines. A longer hunk is new code, and says nothing of where edits fall.


def block_signals(pool: Pool, query: Query, worth: Mapping[str, float]) -> Signals:
    """Return how each piece matches the task's words and names, and what kind of code it is."""
    blocks = pool.blocks
    text, local = scaled(pool.match(worth)), _in_file(pool, pool.match(worth, in_file=True))
    gains = {term: weight * pool.rarity(term) for term, weight in worth.items()}
    names = {each for block in blocks for each in (block.own_terms, block.outer_terms)}
    name_gains = {each: sum(gains.get(term, 0) for term in each) for each in names}
    twins = _definitions(pool)
    crowd = [log(len(run) / 50) for run in pool.ranges.values() for _ in run]
    imports = Counter(path for path, each in zip(pool.paths, blocks, strict=True) if each.imports)
    breadth = log1p(len(query.prose) / 60)  # A long task is a wide change, which adds imports.
    return {
        "text": rooted(text),
        "text around": pool.around(text, 0.8),
        "title": scaled(pool.match({t: w for t, w in worth.items() if t in query.title})),
        "text in file": local,
        "best in file": [value * value for value in local],
        "in a long file": [value * size for value, size in zip(local, crowd, strict=True)],
        "text in file around": pool.around(local, 0.6),
        "name": scaled([name_gains[each.own_terms] for each in blocks]),
        "class name": scaled([name_gains[each.outer_terms] for each in blocks]),
        "named symbol": [query.names.get(each.key, 0) / twins[each.key] ** 0.5 for each in blocks],
        "named class": [query.names.get(each.outer_key, 0) for each in blocks],
        "quoted string": _quoted(pool, query.phrases),
        "size": [log1p(each.size) for each in blocks],
        "distinct lines": [log1p(each.distinct) for each in blocks],
        "branches": [log1p(each.branches) for each in blocks],
        "comments": [each.prose / (each.end - each.start + 1) for each in blocks],
        "type": [each.kind in ("type", "class") for each in blocks],
        "mid-symbol": [each.inside for each in blocks],
        "last": [at == run[-1] for run in pool.ranges.values() for at in run],
        "imports": [each.imports * (size + 4) for each, size in zip(blocks, crowd, strict=True)],
        "many imports": [
            each.imports * log1p(imports[path])
            for each, path in zip(blocks, pool.paths, strict=True)
        ],
        "imports, wide task": [each.imports * breadth for each in blocks],
    }


def cited_signals(pool: Pool, places: Sequence[Place]) -> Signals:
    """Return how near each piece is to a line that the task points at."""
    gaps = [inf] * len(pool.blocks)
    for place in places:
        for first, last in place.spans[:COMMON]:
            for at in pool.ranges.get(place.path, ()):
                gap = max(pool.blocks[at].start - last, first - pool.blocks[at].end, 0)
                gaps[at] = min(gaps[at], gap)
    return {
        "cited": [gap == 0 for gap in gaps],
        "near a cited line": [1 / (1 + gap / 20) for gap in gaps],
    }


def edited_lines(pool: Pool, similar: Similar, hunks: Sequence[Hunk]) -> list[float]:
    """Score pieces by the similar commits that wrote lines which they still hold."""
    holder: dict[str, dict[str, int]] = {}
    touched: dict[str, set[int]] = defaultdict(set)
    for hunk in hunks:
        if hunk.path not in holder:
            numbers = holder[hunk.path] = {}
            for number, line in enumerate(map(str.strip, pool.lines(hunk.path)), 1):
                numbers[line] = 0 if line in numbers or len(line) < TELLING else number
        found = filter(None, map(holder[hunk.path].get, hunk.lines[: REWRITE + 1]))
        if len(hunk.lines) <= REWRITE:
            touched[hunk.commit] |= {pool.at(hunk.path, number) for number in found}
    scores = [0.0] * len(pool.blocks)
    for score, commit in similar:
        for at in touched[commit.id]:
            scores[at] += (score / similar[0][0]) ** 3 / (len(touched[commit.id]) + 1) ** 0.5
    return rooted(scores)


def seed_signals(pool: Pool, chances: Sequence[float]) -> Signals:
    """Return signals that spread from the likeliest pieces to those like and beside them."""
    seeds = nlargest(SEEDS, range(len(chances)), key=chances.__getitem__)
    shared: dict[str, float] = defaultdict(float)
    for at in seeds:
        for term in dict.fromkeys(terms(pool.text(at))):
            shared[term] += chances[at]
    telling = nlargest(SEED_TERMS, shared, key=lambda term: shared[term] * pool.rarity(term) ** 2)
    return {
        "like the seeds": rooted(scaled(pool.match({term: shared[term] for term in telling}))),
        "beside seeds": rooted(pool.around(_in_file(pool, chances), 0.5)),
    }


def _in_file(pool: Pool, values: Sequence[float]) -> list[float]:
    return [value for own in pool.by_file(values) for value in scaled(own)]


def _definitions(pool: Pool) -> Counter[str]:
    """Count the symbols of the pool by key: a name that many share points to each less."""
    symbols = {(path, b.name, b.key) for path, b in zip(pool.paths, pool.blocks, strict=True)}
    return Counter(key for _, _, key in symbols)


def _quoted(pool: Pool, phrases: Iterable[str]) -> list[float]:
    scores = [0.0] * len(pool.blocks)
    for phrase in phrases:
        holders = [pool.holders(term) for term in terms(phrase)[:6]]
        likely = set.intersection(*holders) if holders else set()
        found = [at for at in likely if len(likely) <= COMMON and phrase in pool.text(at)]
        for at in found:
            scores[at] += len(found) ** -0.5
    return [log1p(score) for score in scores]
