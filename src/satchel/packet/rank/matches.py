"""Weigh a task's terms, and score the files on one shelf of the index by them.

A term's weight says how much the task seems to mean it, and comes from the "terms" model. Its gain
is that weight times its rarity on the shelf.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import exp, log, log1p

from satchel.index.search import IN_NAME, IN_PATH, WHOLE_NAME, Search, TermField
from satchel.packet.rank.model import Signals, highest_first, weigh
from satchel.packet.rank.query import Query


def term_signals(search: Search, query: Query) -> tuple[list[str], Signals]:
    """Return those of the task's terms that a shelf has, and the signals of each."""
    uses = _files_by_term(search, query.terms())
    as_code = query.quoted.keys() | query.pasted.keys()
    file_count = len(search.lengths)
    return list(uses), {
        "in the title": [term in query.title for term in uses],
        "in prose": [log1p(query.prose[term]) for term in uses],
        "written as code": [log1p(query.quoted[term]) for term in uses],
        "in a block": [log1p(query.pasted[term]) for term in uses],
        "in prose and a block": [term in query.prose and term in query.pasted for term in uses],
        "two words of prose": [term in query.pairs and term not in as_code for term in uses],
        "late": [log1p(query.order.get(term, 0) / 20) for term in uses],
        "long": [log(len(term)) for term in uses],
        "rare": [log(file_count / len(files)) / 4 for files in uses.values()],
        "part of names": [
            log((len(search.uses(term, IN_NAME)) + 0.3) / (len(files) + 1))
            for term, files in uses.items()
        ],
        "a whole name": [bool(search.uses(term, WHOLE_NAME)) for term in uses],
        "in a path": [bool(search.uses(term, IN_PATH)) for term in uses],
    }


def term_weights(terms: Iterable[str], signals: Signals) -> dict[str, float]:
    """Apply the "terms" model to the result of `term_signals`. Every weight is positive."""
    return dict(zip(terms, map(exp, weigh("terms", signals)), strict=True))


def _files_by_term(search: Search, terms: Iterable[str]) -> dict[str, dict[str, int]]:
    """Map each term that the shelf has to the files that use it, and how often each does."""
    uses = {}
    for term in terms:
        if files := search.uses(term):
            uses[term] = files
    return uses


class Matches:
    """Weighted terms, looked up on one shelf of the index."""

    def __init__(self, search: Search, weights: Mapping[str, float]) -> None:
        self.search, self.weights = search, weights
        self.uses = _files_by_term(search, weights)
        gains = {term: weights[term] * self._rarity(files) for term, files in self.uses.items()}
        self.gains = dict(highest_first(gains))

    def in_text(self, among: Iterable[str]) -> dict[str, float]:
        """Score files by BM25 over some of the terms."""
        lengths = self.search.lengths
        mean = sum(lengths.values()) / max(len(lengths), 1) or 1
        # BM25's length normalisation, with k1 = 2 and b = 0.7.
        damping = {path: 0.6 + 1.4 * length / mean for path, length in lengths.items()}
        scores: dict[str, float] = defaultdict(float)
        for term in among:
            if term not in self.uses:
                continue
            gain = self.gains[term]
            for path, count in self.uses[term].items():
                scores[path] += gain * count / (count + damping[path])
        return scores

    def in_field(self, field: TermField, weights: Mapping[str, float]) -> dict[str, float]:
        """Score files by the weighted terms that stand in a field, the rarer there the higher."""
        scores: dict[str, float] = defaultdict(float)
        for term, weight in weights.items():
            files = self.search.uses(term, field)
            if not files:
                continue
            gain = weight * self._rarity(files)
            if field == WHOLE_NAME:  # Of several files that define a name, only one may be meant.
                gain /= len(files) ** 0.5
            for path in files:
                scores[path] += gain
        return scores

    def _rarity(self, files: Mapping[str, int]) -> float:
        """Return the inverse document frequency of a term that is in these files."""
        return log(1 + (len(self.search.lengths) + 1 - len(files)) / (len(files) + 0.5))
