"""Signals about whole files, from search and from history."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import exp, log, log1p

from satchel.index.history import Commit, History
from satchel.index.search import Field, Search
from satchel.index.terms import terms
from satchel.packet.rank.model import Signals, scaled, weigh
from satchel.packet.rank.query import Place, Query

ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench\w*|\w*_bench|fixtures?|testutils?|testing)/"
)
SIMILAR = 20


class Matches:
    """Where a task's terms stand on one shelf, and what each term is worth."""

    def __init__(
        self, search: Search, query: Query, said: Mapping[str, float] = {}, most: int = 400
    ) -> None:
        self.search = search
        self.uses = {term: found for term in query.terms()[:most] if (found := search.uses(term))}
        self.term_signals = _term_signals(query, self.uses, len(search.lengths), said)
        self.worth = dict(zip(self.uses, map(exp, weigh("terms", self.term_signals)), strict=True))
        mean = sum(search.lengths.values()) / max(len(search.lengths), 1) or 1
        self._damping = {path: 0.6 + 1.4 * size / mean for path, size in search.lengths.items()}

    def rarity(self, files: int) -> float:
        return log(1 + (len(self.search.lengths) + 1 - files) / (files + 0.5))

    def key_terms(self, count: int | None = None) -> dict[str, float]:
        """Return the terms that say the most, with their weights, weightiest first."""
        gains = {t: worth * self.rarity(len(self.uses[t])) for t, worth in self.worth.items()}
        return dict(sorted(gains.items(), key=lambda pair: -pair[1])[:count])

    def text(self, among: Iterable[str]) -> dict[str, float]:
        """Score files by BM25 over some of the terms."""
        scores: dict[str, float] = defaultdict(float)
        damping = self._damping
        for term in among:
            worth = self.worth[term] * self.rarity(len(self.uses[term]))
            for path, count in self.uses[term].items():
                scores[path] += worth * count / (count + damping[path])
        return scores

    def within(self, field: Field, wanted: Mapping[str, float]) -> dict[str, float]:
        """Score files by the terms that stand in a field, the rarer there the higher."""
        scores: dict[str, float] = defaultdict(float)
        for term, worth in wanted.items():
            found = self.search.uses(term, field)
            gain = (
                worth
                * self.rarity(len(found))
                / (len(found) ** 0.5 if field == "=" and found else 1)
            )
            for path in found:
                scores[path] += gain
        return scores


def _term_signals(
    query: Query, uses: Mapping[str, Mapping[str, int]], files: int, said: Mapping[str, float]
) -> Signals:
    return {
        "title": [term in query.title for term in uses],
        "prose": [log1p(query.prose[term]) for term in uses],
        "in prose": [term in query.prose for term in uses],
        "quoted": [log1p(query.quoted[term]) for term in uses],
        "pasted": [log1p(query.pasted[term]) for term in uses],
        "pair": [term in query.pairs for term in uses],
        "loose pair": [
            term in query.pairs and term not in query.quoted and term not in query.pasted
            for term in uses
        ],
        "late": [log1p(query.first.get(term, 0) / 20) for term in uses],
        "spread": [len(found) / files for found in uses.values()],
        "rare": [log(files / len(found)) / 4 for found in uses.values()],
        "bursty": [log(sum(found.values()) / len(found)) for found in uses.values()],
        "said": [log1p(100 * said.get(term, 0)) for term in uses],
        "short": [len(term) < 4 for term in uses],
        "digit": [not term.isalpha() for term in uses],
    }


def file_signals(
    query: Query,
    matches: Matches,
    places: Sequence[Place],
    history: History,
    similar: Sequence[tuple[float, Commit]],
) -> tuple[list[str], Signals]:
    """Return the files that anything points to, sorted, and the signals of each."""
    worth = matches.worth
    title = {term: worth.get(term, 1) for term in sorted(query.title)}
    found = {
        "text": matches.text(worth),
        "title": matches.text(term for term in worth if term in query.title),
        "path": matches.within("/", worth),
        "title path": matches.within("/", title),
        "name words": matches.within("+", worth),
        "defines": matches.within("=", query.names),
        "similar": touched((score**3, commit) for score, commit in similar),
    }
    named = {place.path: place for place in places}
    lengths = matches.search.lengths
    paths = sorted(lengths.keys() & set(named).union(*found.values()))
    signals: Signals = {
        name: scaled([scores.get(path, 0) for path in paths]) for name, scores in found.items()
    }
    for name in ("text", "similar", "defines"):
        signals[f"root {name}"] = [value**0.5 for value in signals[name]]
    signals["named"] = [named[path].sure if path in named else 0 for path in paths]
    signals["named few"] = [value / max(len(named), 1) for value in signals["named"]]
    signals["line named"] = [path in named and bool(named[path].spans) for path in paths]
    signals["size"] = [log1p(lengths[path]) for path in paths]
    signals["aside"] = [bool(ASIDE.search(path)) for path in paths]
    top = max(worth.values(), default=1)
    own = [terms(own_name(path)) for path in paths]
    signals["file name"] = [
        sum(worth.get(term, 0) for term in each) / top / max(len(each), 1) for each in own
    ]
    for name, half_life in (("churn", 500), ("lately", 40), ("just now", 4)):
        commits = history.focused[: 6 * half_life]
        edits = touched((0.5 ** (age / half_life), commit) for age, commit in enumerate(commits))
        signals[name] = [
            log(0.03 + value) for value in scaled([edits.get(path, 0) for path in paths])
        ]
    return paths, signals


def own_name(path: str) -> str:
    """Return what a file is called. A package's entry file goes by its folder's name."""
    return re.sub(r"(/(__init__|index|mod|tests?))?\.\w+$", "", path).rpartition("/")[2]


def touched(commits: Iterable[tuple[float, Commit]]) -> dict[str, float]:
    """Add up weighted commits by file. One that touched many files says less of each."""
    scores: dict[str, float] = defaultdict(float)
    for weight, commit in commits:
        share = weight / len(commit.files) ** 0.5
        for path in commit.files:
            scores[path] += share
    return scores


def companions(chances: Mapping[str, float], history: History) -> dict[str, float]:
    """Score files by how often they changed with the likely ones."""
    changes: Counter[str] = Counter()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for commit in history.focused[:1500]:
        if len(commit.files) <= 15:
            for path in chances.keys() & commit.files:
                changes[path] += 1
                together[path].update(commit.files)
    scores: dict[str, float] = defaultdict(float)
    for path, chance in chances.items():
        for other, count in together[path].items():
            if other != path:
                scores[other] += chance * count / (changes[path] + 3)
    return scores
