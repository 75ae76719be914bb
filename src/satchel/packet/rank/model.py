"""The fitted weights, and the arithmetic on columns of signals.

Each stage of ranking (terms, shortlist, units and files) is a linear model. weights.json maps each
stage to the weight of each of its signals, and is written by benchmarks/refit.py.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import exp, sqrt
from operator import itemgetter, mul
from pathlib import Path

import msgspec

# Each signal's name, and a column with one value for each term, file or unit that is ranked.
Signals = dict[str, Sequence[float]]


@cache
def weights() -> dict[str, dict[str, float]]:
    data = Path(__file__).with_name("weights.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, dict[str, float]])


def weigh(stage: str, signals: Mapping[str, Sequence[float]]) -> list[float]:
    """Return the weighted sum of the signals for each thing that a stage ranks.

    A sum is the log of the thing's odds, up to a constant, so only differences between sums matter.
    `signals` must have every name that weights.json lists for the stage.
    """
    fitted = weights()[stage]
    factors = list(fitted.values())
    rows = zip(*(signals[name] for name in fitted), strict=True)
    return [sum(map(mul, factors, row)) for row in rows]


def scaled(values: Sequence[float]) -> list[float]:
    """Divide values by the largest of them, so that it becomes 1. All zeros stay zeros."""
    top = max(values, default=0) or 1
    return [value / top for value in values]


def highest_first(scores: Mapping[str, float]) -> list[tuple[str, float]]:
    """Return the items of a mapping by falling value. Equal ones keep their order."""
    return sorted(scores.items(), key=itemgetter(1), reverse=True)


def square_roots(values: Sequence[float]) -> list[float]:
    """Take the square root of each value, which brings weak matches closer to the best one."""
    return list(map(sqrt, values))


def neighbour_sums(values: Sequence[float], runs: Iterable[range], decay: float) -> list[float]:
    """Return, for each position, a weighted sum of the other values in its run.

    Each step further away multiplies a value's weight by `decay`. With a decay of 0.5, the values
    `[0, 8, 0, 0]` give `[4, 0, 4, 2]`.
    """
    sums = [0.0] * len(values)
    for run in runs:
        for direction in (run, reversed(run)):
            carried = 0.0
            for position in direction:
                sums[position] += carried
                carried = decay * carried + (1 - decay) * values[position]
    return sums


def softmax(scores: Sequence[float]) -> list[float]:
    """Turn the sums that `weigh` returns into shares that add up to 1."""
    top = max(scores, default=0)  # Subtracting it keeps `exp` from overflowing.
    odds = [exp(score - top) for score in scores]
    total = sum(odds)
    return [value / total for value in odds]
