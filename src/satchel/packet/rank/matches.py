"""What each of a task's terms is worth, and how well the files on a shelf match them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import exp, log, log1p

from satchel.index.search import Search, TermField
from satchel.packet.rank.model import Signals, weigh
from satchel.packet.rank.query import Query


def term_signals(search: Search, query: Query) -> tuple[list[str], Signals]:
    """Return the task's terms that the code uses, and what tells how much each one matters."""
    uses = {term: found for term in query.terms() if (found := search.uses(term))}
    written = query.quoted.keys() | query.pasted.keys()
    files = len(search.lengths)
    return list(uses), {
        "in the title": [term in query.title for term in uses],
        "in prose": [log1p(query.prose[term]) for term in uses],
        "written as code": [log1p(query.quoted[term]) for term in uses],
        "in a block": [log1p(query.pasted[term]) for term in uses],
        "in prose and a block": [term in query.prose and term in query.pasted for term in uses],
        "two words of prose": [term in query.pairs and term not in written for term in uses],
        "late": [log1p(query.order.get(term, 0) / 20) for term in uses],
        "long": [log(len(term)) for term in uses],
        "rare": [log(files / len(found)) / 4 for found in uses.values()],
        "part of names": [
            log((len(search.uses(term, "+")) + 0.3) / (len(found) + 1))
            for term, found in uses.items()
        ],
        "a whole name": [bool(search.uses(term, "=")) for term in uses],
        "in a path": [bool(search.uses(term, "/")) for term in uses],
    }


def term_weights(found: Iterable[str], signals: Signals) -> dict[str, float]:
    return dict(zip(found, map(exp, weigh("terms", signals)), strict=True))


class Matches:
    """Weighted terms, looked up on one shelf of the index."""

    def __init__(self, search: Search, weights: Mapping[str, float]) -> None:
        self.search, self.weights = search, weights
        self.uses = {term: found for term in weights if (found := search.uses(term))}
        gains = {term: weights[term] * self._rarity(found) for term, found in self.uses.items()}
        self.gains = dict(sorted(gains.items(), key=lambda pair: -pair[1]))  # Weightiest first.

    def in_text(self, among: Iterable[str]) -> dict[str, float]:
        """Score files by BM25 over some of the terms."""
        lengths = self.search.lengths
        mean = sum(lengths.values()) / max(len(lengths), 1) or 1
        damping = {path: 0.6 + 1.4 * length / mean for path, length in lengths.items()}
        scores: dict[str, float] = defaultdict(float)
        for term in filter(self.uses.__contains__, among):
            gain = self.gains[term]
            for path, count in self.uses[term].items():
                scores[path] += gain * count / (count + damping[path])
        return scores

    def in_field(self, field: TermField, weights: Mapping[str, float]) -> dict[str, float]:
        """Score files by the weighted terms that stand in a field, the rarer there the higher."""
        scores: dict[str, float] = defaultdict(float)
        for term, weight in weights.items():
            if found := self.search.uses(term, field):
                gain = weight * self._rarity(found) / (len(found) ** 0.5 if field == "=" else 1)
                for path in found:
                    scores[path] += gain
        return scores

    def _rarity(self, found: Mapping[str, int]) -> float:
        return log(1 + (len(self.search.lengths) + 1 - len(found)) / (len(found) + 0.5))
