"""Fitted weights, and the arithmetic that applies them. benchmarks/refit.py writes the weights."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import exp, sqrt
from operator import mul
from pathlib import Path

import msgspec

Signals = dict[str, Sequence[float]]  # By name, one value for each thing that is ranked.


@cache
def weights() -> dict[str, dict[str, float]]:
    data = Path(__file__).with_name("weights.json").read_bytes()
    return msgspec.json.decode(data, type=dict[str, dict[str, float]])


def weigh(stage: str, signals: Mapping[str, Sequence[float]]) -> list[float]:
    """Return each thing's score: the log of its odds, up to a constant."""
    fitted = weights()[stage]
    factors = list(fitted.values())
    rows = zip(*(signals[name] for name in fitted), strict=True)
    return [sum(map(mul, factors, row)) for row in rows]


def scaled(values: Sequence[float]) -> list[float]:
    """Scale so that the largest is 1."""
    top = max(values, default=0) or 1
    return [value / top for value in values]


def rooted(values: Sequence[float]) -> list[float]:
    """Flatten values, so that a weak match counts for more against the best one."""
    return list(map(sqrt, values))


def around(values: Sequence[float], runs: Iterable[range], reach: float) -> list[float]:
    """Add up the values on both sides of each in its run, each step counting `reach` as much."""
    sums = [0.0] * len(values)
    for run in runs:
        for direction in (run, reversed(run)):
            carried = 0.0
            for at in direction:
                sums[at] += carried
                carried = reach * carried + (1 - reach) * values[at]
    return sums


def shares(scores: Sequence[float]) -> list[float]:
    """Turn scores into shares that add up to 1."""
    top = max(scores, default=0)
    odds = [exp(score - top) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
