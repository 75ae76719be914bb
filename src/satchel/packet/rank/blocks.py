"""Signals about the pieces of the likeliest files."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import log, log1p

from satchel.index.sheet import LEVELS, Block, Sheet
from satchel.index.terms import key_of, spaced, terms
from satchel.packet.rank.model import Signals, scaled
from satchel.packet.rank.query import Place, Query

GAINS = (1.0, 1.35, 1.6, 1.85)


class Pool:
    """The pieces of several files, numbered in one run."""

    def __init__(self, sheets: Mapping[str, Sheet], texts: Mapping[str, str]) -> None:
        self.sheets, self.texts = sheets, texts
        self.blocks: list[Block] = []
        self.paths: list[str] = []
        self.ranges: dict[str, range] = {}
        for path, sheet in sheets.items():
            self.ranges[path] = range(len(self.blocks), len(self.blocks) + len(sheet.blocks))
            self.blocks += sheet.blocks
            self.paths += [path] * len(sheet.blocks)
        self.symbols: list[range] = []
        for (_, name), run in groupby(zip(self.paths, (b.name for b in self.blocks), strict=True)):
            start = self.symbols[-1].stop if self.symbols else 0
            self.symbols.append(range(start, start + len(list(run))))
        self.symbol_of = [at for at, run in enumerate(self.symbols) for _ in run]
        self._damping = [1 / (0.5 + block.size / 1000) ** 0.5 for block in self.blocks]
        self._uses: dict[str, list[tuple[int, list[int]]]] = {}

    def uses(self, term: str) -> list[tuple[int, list[int]]]:
        if term not in self._uses:
            self._uses[term] = [
                (self.ranges[path].start * LEVELS, sheet.codes(term))
                for path, sheet in self.sheets.items()
                if term in sheet.uses
            ]
        return self._uses[term]

    def holds(self, at: int, term: str) -> bool:
        path = self.paths[at]
        return at - self.ranges[path].start in (c // LEVELS for c in self.sheets[path].codes(term))

    def rarity(self, term: str) -> float:
        count = sum(len(codes) for _, codes in self.uses(term))
        return log((len(self.blocks) + 20) / (count + 1))

    def match(self, worth: Mapping[str, float], local: bool = False) -> list[float]:
        """Score each piece by the weighted terms that it uses."""
        sums = [0.0] * (len(self.blocks) * LEVELS)
        for term, weight in worth.items():
            gain = weight * self.rarity(term)
            for base, codes in self.uses(term):
                if local:
                    gain = weight * log(
                        (len(self.ranges[self.paths[base // LEVELS]]) + 3) / (len(codes) + 1)
                    )
                for code in codes:
                    sums[base + code] += gain
        a, b, c, d = GAINS
        levels = zip(sums[::4], sums[1::4], sums[2::4], sums[3::4], self._damping, strict=True)
        return [(a * w + b * x + c * y + d * z) * damping for w, x, y, z, damping in levels]

    def whole(self, worth: Mapping[str, float]) -> list[float]:
        sums = [0.0] * len(self.symbols)
        for term, weight in worth.items():
            gain = weight * self.rarity(term)
            for at in {
                self.symbol_of[(base + code) // LEVELS]
                for base, codes in self.uses(term)
                for code in codes
            }:
                sums[at] += gain
        return [sums[at] / len(self.symbols[at]) ** 0.2 for at in self.symbol_of]

    def by_file(self, values: Sequence[float], floor: float) -> list[float]:
        return [
            v for run in self.ranges.values() for v in scaled(values[run.start : run.stop], floor)
        ]

    def by_symbol(self, values: Sequence[float]) -> list[float]:
        best = [max(values[run.start : run.stop]) for run in self.symbols]
        return [best[at] for at in self.symbol_of]

    def around(self, values: Sequence[float], keep: float) -> tuple[list[float], list[float]]:
        before, after = [0.0] * len(values), [0.0] * len(values)
        for run in self.ranges.values():
            for at in run[1:]:
                before[at] = keep * before[at - 1] + (1 - keep) * values[at - 1]
            for at in run[-2::-1]:
                after[at] = keep * after[at + 1] + (1 - keep) * values[at + 1]
        return before, after

    def at(self, path: str, line: int) -> int:
        starts = self.sheets[path].blocks
        return self.ranges[path].start + max(
            bisect_right(starts, line, key=lambda b: b.start) - 1, 0
        )


def block_signals(
    pool: Pool, query: Query, worth: Mapping[str, float], places: Sequence[Place]
) -> Signals:
    blocks = pool.blocks
    text = scaled(pool.match(worth))
    gains = {term: weight * pool.rarity(term) for term, weight in worth.items()}
    top = max(worth.values(), default=1)
    definitions = Counter(blocks[run.start].key for run in pool.symbols)
    mention = [query.names.get(b.key, 0) / definitions[b.key] ** 0.5 for b in blocks]
    lines = [b.end - b.start + 1 for b in blocks]
    before, after = pool.around(text, 0)
    wide = pool.around(text, 0.8)
    pinned, near = [0.0] * len(blocks), [0.0] * len(blocks)
    for place in places:
        for first, last in place.spans if pool.ranges.get(place.path) else ():
            for at in range(pool.at(place.path, first), pool.at(place.path, last) + 1):
                pinned[at] = place.sure
            for at in pool.ranges[place.path]:
                near[at] = max(
                    near[at], 1 / (1 + max(blocks[at].start - last, first - blocks[at].end, 0) / 20)
                )
    whole = scaled(pool.whole(worth))
    signals: Signals = {
        "text": text,
        "root text": [v**0.5 for v in text],
        "text in file": pool.by_file(text, 0.05),
        "local text": pool.by_file(pool.match(worth, True), 0.05),
        "title": scaled(pool.match({t: w for t, w in worth.items() if t in query.title})),
        "pairs": scaled(pool.match({t: w for t, w in worth.items() if t in query.pairs}), 8 * top),
        "symbol text": pool.by_symbol(text),
        "whole": whole,
        "whole in file": pool.by_file(whole, 0.05),
        "before": before,
        "after": after,
        "around": [a + b for a, b in zip(*wide, strict=True)],
        "name": scaled([sum(gains.get(t, 0) for t in b.own_terms) for b in blocks]),
        "name share": [
            sum(worth.get(t, 0) for t in b.own_terms) / top / (len(b.own_terms) + 0.5)
            for b in blocks
        ],
        "name in title": [
            sum(t in query.title for t in b.own_terms) / (len(b.own_terms) + 0.5) for b in blocks
        ],
        "class name": scaled([sum(gains.get(t, 0) for t in b.outer_terms) for b in blocks]),
        "mention": mention,
        "class mention": [query.names.get(key_of(b.name.rpartition(".")[0]), 0) for b in blocks],
        "function mention": [
            m * (b.kind == "function") for m, b in zip(mention, blocks, strict=True)
        ],
        "line named": pinned,
        "near line": near,
        "symbol line": pool.by_symbol(pinned),
        "size": [log(b.size + 1) for b in blocks],
        "lines": [log(n) for n in lines],
        "symbol size": [log(len(pool.symbols[at])) for at in pool.symbol_of],
        "function": [b.kind == "function" for b in blocks],
        "type": [b.kind in ("type", "class") for b in blocks],
        "constant": [b.kind == "constant" for b in blocks],
        "opens": [b.opens for b in blocks],
        "closes": [at == pool.symbols[s].stop - 1 for at, s in enumerate(pool.symbol_of)],
        "imports": [b.imports > 0 for b in blocks],
        "import count": [log1p(b.imports) for b in blocks],
        "branches": [log1p(b.branches) for b in blocks],
        "prose": [b.prose / n for b, n in zip(blocks, lines, strict=True)],
        "entries": [b.entries / n for b, n in zip(blocks, lines, strict=True)],
        "first": [b.start == 1 for b in blocks],
        "last": [at == pool.ranges[p].stop - 1 for at, p in enumerate(pool.paths)],
        "place": [
            (at - pool.ranges[p].start) / len(pool.ranges[p]) for at, p in enumerate(pool.paths)
        ],
        "import size": [
            (b.imports > 0) * log(len(pool.ranges[p]))
            for b, p in zip(blocks, pool.paths, strict=True)
        ],
        "private": [b.name.rpartition(".")[2][:1] == "_" for b in blocks],
        "init": [b.key in ("init", "new", "constructor") for b in blocks],
    }
    phrase = [0.0] * len(blocks)
    for each in query.phrases:
        hits = set()
        for path, body in pool.texts.items():
            at = body.find(each)
            while at >= 0 and len(hits) < 20:
                hits.add(pool.at(path, body.count("\n", 0, at) + 1))
                at = body.find(each, at + 200)
        for at in hits:
            phrase[at] += 1 / len(hits) ** 0.5
    signals["phrase"] = [log1p(v) for v in phrase]
    said = {line for raw in query.text.split("\n") if len(line := raw.strip()) >= 16}
    echo = [0.0] * len(blocks)
    for path, body in pool.texts.items():
        for number, line in enumerate(body.split("\n"), 1):
            if line.strip() in said:
                echo[pool.at(path, number)] = 1
    signals["echo"] = echo
    signals["symbol echo"] = pool.by_symbol(echo)
    return signals


def link_signals(pool: Pool, chances: Sequence[float]) -> Signals:
    """Signals that spread from the likeliest pieces to those that they call, and that call them."""
    best = sorted(range(len(chances)), key=lambda at: -chances[at])[:12]
    called: dict[str, float] = defaultdict(float)
    shared: dict[str, float] = defaultdict(float)
    callers: dict[str, float] = defaultdict(float)
    split = {}
    for at in best:
        block, path = pool.blocks[at], pool.paths[at]
        if path not in split:
            split[path] = pool.texts[path].split("\n")
        body = "\n".join(split[path][block.start - 1 : block.end])
        for key in dict.fromkeys(map(key_of, spaced(body).split())):
            if key != block.key:
                called[key] += chances[at]
        for term in dict.fromkeys(terms(body)):
            shared[term] += chances[at]
        for term in block.own_terms[-1:]:
            callers[term] += chances[at]
    definitions = Counter(pool.blocks[run.start].key for run in pool.symbols)
    total = sum(chances[at] for at in best)
    rich = sorted(shared, key=lambda t: -shared[t] * pool.rarity(t) ** 2)[:30]
    twins: dict[str, float] = defaultdict(float)
    for at in best:
        if pool.blocks[at].key:
            twins[pool.blocks[at].key] += chances[at] / total
    return {
        "called": [
            (called.get(b.key, 0) / total / definitions[b.key]) ** 0.5 if b.key else 0
            for b in pool.blocks
        ],
        "calls": scaled(pool.match(callers)),
        "alike": [v**0.5 for v in scaled(pool.match({t: shared[t] for t in rich}))],
        "twin": [twins.get(b.key, 0) ** 0.5 for b in pool.blocks],
    }
