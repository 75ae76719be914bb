#!/usr/bin/env python3
"""Fit the weights of inference to replay cases, and print them. Needs the `bench` extra.

    refit.py CASES... --mirrors DIR [--folds DIR] > weights.json

Each step of ranking is a weighted sum of signals whose softmax should fall on what the real change
edited. Signals are gathered with the weights that are installed, so after a large change, install
the result and run again. `--folds` also writes a set of weights for each fold of cases/folds.toml,
fitted without that fold's repositories.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case, load_cases, load_folds, oldest_first, rewind, task_text
from mirrors import BenchmarkError
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from satchel.actions.project import open_project
from satchel.actions.tasks import find_task
from satchel.graph.scope import scope_of
from satchel.packet.rank.matches import Matches, term_signals
from satchel.packet.rank.model import Signals
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.shortlist import file_signals, history_scores
from satchel.packet.rank.suggest import rank

# How hard each step's weights are pulled to zero; chosen on repositories that were left out.
SHRINK = {"terms": 0.006, "shortlist": 0.003, "units": 0.01, "files": 0.015}
NOT_CODE = 0.5  # What an edit to a document or a settings file counts, against one to code.

Array = Any  # Of numpy.
Group = tuple[Array, Array]  # The signals of things that compete, and the edits of each.
Weights = dict[str, dict[str, float]]


@dataclass
class Sample:
    """One case's signals by step, and the share of its edits that each thing got."""

    repo: str
    names: dict[str, list[str]]
    groups: dict[str, list[Group]]
    terms: Array  # The signals of each term.
    matches: Array  # What each term, at a weight of 1, adds to each unit's match.
    edits: Array  # By unit.


def sample_of(
    case: Case, ranking: Ranking, of_terms: Signals, wide: tuple[list[str], Signals]
) -> Sample:
    """`wide` has every file of code that the shortlist was drawn from, and their signals."""
    table = ranking.table
    edits, by_file = _edits(case, ranking)
    groups = {
        "shortlist": [(_matrix(wide[1]), np.array([by_file.get(path, 0) for path in wide[0]]))],
        "files": [
            (_matrix(ranking.signals["files"]), np.array([by_file.get(p, 0) for p in table.rows]))
        ],
    }
    signals = _matrix(ranking.signals["units"])
    files = (slice(rows.start, rows.stop) for rows in table.rows.values())
    groups["units"] = [(signals[rows].copy(), edits[rows]) for rows in files if edits[rows].any()]
    names = {"terms": of_terms, "shortlist": wide[1], **ranking.signals}
    matches = csr_matrix(np.array([table.match({term: 1}) for term in ranking.shortlist.weights]).T)
    listed = {step: list(signals) for step, signals in names.items()}
    return Sample(case.repo, listed, groups, _matrix(of_terms), matches, edits)


def _edits(case: Case, ranking: Ranking) -> tuple[Array, dict[str, float]]:
    """Return the share of a case's edits in each unit, and in each file."""
    table = ranking.table
    sites = [(site.path, site.marks, 1.0) for site in case.sites]
    sites += [(site.path, site.lines[:1], NOT_CODE) for site in case.other_sites]
    total = sum(weight for _, _, weight in sites)
    by_unit = np.zeros(len(table.units))
    by_file: dict[str, float] = {}
    for path, lines, weight in sites:
        by_file[path] = by_file.get(path, 0) + weight / total
        if path in table.rows:
            for line in lines:
                by_unit[table.row_at(path, line)] += weight / total / len(lines)
    return by_unit, by_file


def _matrix(signals: Signals) -> Array:
    return np.array(list(signals.values()), np.float32).T


def samples(cases: Sequence[Case], mirrors: Path, scratch: Path) -> Iterator[Sample]:
    for case in oldest_first(cases, mirrors):
        print(case.id, file=sys.stderr)
        try:
            project = open_project(rewind(case, mirrors, scratch))
            text = None if case.task else task_text(case, mirrors)
        except BenchmarkError as error:
            print(f"  left out: {error}", file=sys.stderr)
            continue
        task, reader = find_task(project, case.task or None, text=text), Reader(project)
        ranking = rank(reader, task, scope_of(project, task))
        shortlist = ranking.shortlist
        if ranking.shares and shortlist.weights and case.sites:
            past = history_scores(project.history, shortlist.similar)
            matches = Matches(reader.code, shortlist.weights)
            wide = file_signals(ranking.query, matches, shortlist.mentions, past)
            yield sample_of(case, ranking, term_signals(reader.code, ranking.query)[1], wide)


def fit_softmax(groups: Sequence[Group], shrink: float) -> Array:
    """Find the weights under which each group's softmax best predicts its edits."""
    groups = [group for group in groups if group[1].any()]
    signals, edits = (np.concatenate(part) for part in zip(*groups, strict=True))
    sizes = np.array([len(group[1]) for group in groups])
    starts = np.cumsum(sizes) - sizes
    edits = edits / edits.sum()
    totals = np.add.reduceat(edits, starts)
    spread = signals.std(axis=0) + 0.05
    signals = ((signals - signals.mean(axis=0)) / spread).astype(np.float64)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = signals @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        sums = np.add.reduceat(np.exp(scores), starts)
        expected = np.exp(scores) * np.repeat(totals / sums, sizes)
        value = totals @ np.log(sums) - edits @ scores + shrink * weights @ weights
        return value, (expected - edits) @ signals + 2 * shrink * weights

    return minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread


def fit_terms(found: Sequence[Sample]) -> Array:
    """Fit the terms' weights so that the units that match best are the edited ones."""
    total = sum(each.edits.sum() for each in found)

    def loss(point: Array) -> tuple[float, Array]:
        weights, sharpness = point[:-1], point[-1]
        value = SHRINK["terms"] * weights @ weights
        slope: Array = np.append(2 * SHRINK["terms"] * weights, 0)
        for each in found:
            of_terms = np.exp(each.terms @ weights)
            scores = each.matches @ of_terms + 1e-6
            top = scores.argmax()
            text = np.sqrt(scores / scores[top])
            shares = np.exp(sharpness * text) / np.exp(sharpness * text).sum()
            value -= each.edits @ np.log(shares) / total
            excess = (each.edits.sum() * shares - each.edits) / total
            by_score = sharpness * excess * text / (2 * scores)
            by_score[top] -= sharpness * (excess @ text) / (2 * scores[top])
            by_term = of_terms * (each.matches.T @ by_score)
            slope += np.append(each.terms.T @ by_term, excess @ text)
        return value, slope

    start: Array = np.append(np.zeros(len(found[0].names["terms"])), 8)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x[:-1]


def fit(found: Sequence[Sample]) -> Weights:
    fitted = {"terms": fit_terms(found)}
    for step in ("shortlist", "units", "files"):
        groups = [group for each in found for group in each.groups[step]]
        fitted[step] = fit_softmax(groups, SHRINK[step])
    return {
        step: dict(zip(found[0].names[step], weights.round(3).tolist(), strict=True))
        for step, weights in fitted.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", type=Path, help="JSON Lines files")
    parser.add_argument("--mirrors", type=Path, required=True, help="holds owner+name git mirrors")
    parser.add_argument("--folds", type=Path, metavar="DIR", help="write fold-N.json there too")
    args = parser.parse_args()
    cases = [case for file in args.cases for case in load_cases(file)]
    with tempfile.TemporaryDirectory(prefix="refit-") as scratch:
        found = list(samples(cases, args.mirrors, Path(scratch).resolve()))
    print(json.dumps(fit(found), indent=1))
    if args.folds:
        args.folds.mkdir(parents=True, exist_ok=True)
        for number, left_out in enumerate(load_folds(), 1):
            weights = fit([each for each in found if each.repo not in left_out])
            (args.folds / f"fold-{number}.json").write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
