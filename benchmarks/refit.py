#!/usr/bin/env python3
"""Fit the weights of inference to replay cases, and print them. Needs numpy and scipy.

    refit.py CASES[:WEIGHT]... --mirrors DIR [--leave-out REPO]... > weights.json

Each stage is a linear score whose softmax should fall on what the real change edited. Signals
are gathered with the weights that are installed, so after a large change, install and run again.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import Case, load_cases, oldest_first, rewind, task_text
from satchel.packet.rank.code import Ranking, rank_code
from satchel.packet.rank.texts import Texts
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from satchel.actions.pack import find_task
from satchel.actions.project import open_project
from satchel.index.search import Search
from satchel.packet.rank.query import query_of

# How hard each stage's weights are pulled to zero; chosen on repositories that were left out.
SHRINK = {
    "terms": 0.006,
    "shortlist": 0.003,
    "seeds": 0.006,
    "pieces": 0.006,
    "files": 0.02,
    "lines": 0.0005,
}

Group = tuple[np.ndarray, np.ndarray]  # The signals of things that compete, and their edits.


@dataclass
class Sample:
    """One case's signals, and the share of its edits in each file, piece and line."""

    names: dict[str, list[str]]
    signals: dict[str, np.ndarray]
    considered: np.ndarray
    shortlisted: np.ndarray
    edits: np.ndarray
    lines: np.ndarray
    files: list[slice]
    matches: csr_matrix  # What each term, at a weight of 1, adds to each piece's score.


def sample_of(
    ranking: Ranking, sites: Sequence[tuple[str, Sequence[int]]], weight: float
) -> Sample:
    pool, share = ranking.pool, weight / len(sites)
    edits = np.zeros(len(pool.blocks))
    lines = {
        (pool.paths[at], line): 0.0
        for at in ranking.reading.lines
        for line in range(pool.blocks[at].start, pool.blocks[at].end + 1)
    }
    for path, marks in sites:
        for line in marks if path in pool.ranges else ():
            edits[pool.at(path, line)] += share / len(marks)
            if (path, line) in lines:
                lines[path, line] += share / len(marks)
    edited = [path for path, _ in sites]
    stages = ranking.signals.items()
    return Sample(
        {stage: list(signals) for stage, signals in stages},
        {stage: np.array(list(signals.values()), np.float32).T for stage, signals in stages},
        np.array([share * edited.count(path) for path in ranking.considered]),
        np.array([share * edited.count(path) for path in pool.ranges]),
        edits,
        np.array(list(lines.values())),
        [slice(run.start, run.stop) for run in pool.ranges.values()],
        csr_matrix(np.array([pool.match({term: 1}) for term in ranking.matches.worth]).T),
    )


def samples(cases: Sequence[tuple[Case, float]], mirrors: Path, scratch: Path) -> Iterator[Sample]:
    weights = dict(cases)
    for case in oldest_first(weights, mirrors):
        print(case.id, file=sys.stderr)
        weight = weights[case]
        work = rewind(case, mirrors, scratch)
        project = open_project(work)
        task = find_task(project, case.task, text=None if case.task else task_text(case, mirrors))
        search, texts = Search(project.index.db, "code"), Texts(project.tree)
        ranking = rank_code(query_of(task), search, project.history, texts)
        if ranking and ranking.matches.worth:
            yield sample_of(ranking, [(site.path, site.marks) for site in case.sites], weight)


def fit_softmax(groups: Sequence[Group], shrink: float) -> np.ndarray:
    groups = [group for group in groups if group[1].any()]
    signals, edits = (np.concatenate(part) for part in zip(*groups, strict=True))
    sizes = np.array([len(group[1]) for group in groups])
    starts = np.cumsum(sizes) - sizes
    edits = edits / edits.sum()
    totals = np.add.reduceat(edits, starts)
    spread = signals.std(axis=0) + 0.05
    signals = (signals - signals.mean(axis=0)) / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = signals @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        sums = np.add.reduceat(np.exp(scores), starts)
        expected = np.exp(scores) * np.repeat(totals / sums, sizes)
        value = totals @ np.log(sums) - edits @ scores + shrink * weights @ weights
        return value, (expected - edits) @ signals + 2 * shrink * weights

    return minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread


def fit_terms(found: Sequence[Sample]) -> np.ndarray:
    """Fit the terms' weights so that the pieces that match best are the edited ones."""
    total = sum(each.edits.sum() for each in found)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, sharpness = point[:-1], point[-1]
        value = SHRINK["terms"] * weights @ weights
        slope = np.append(2 * SHRINK["terms"] * weights, 0)
        for each in found:
            worth = np.exp(each.signals["terms"] @ weights)
            scores = each.matches @ worth + 1e-6
            top = scores.argmax()
            text = np.sqrt(scores / scores[top])
            chances = np.exp(sharpness * text) / np.exp(sharpness * text).sum()
            value -= each.edits @ np.log(chances) / total
            excess = (each.edits.sum() * chances - each.edits) / total
            by_score = sharpness * excess * text / (2 * scores)
            by_score[top] -= sharpness * (excess @ text) / (2 * scores[top])
            by_term = worth * (each.matches.T @ by_score)
            slope += np.append(each.signals["terms"].T @ by_term, excess @ text)
        return value, slope

    start = np.append(np.zeros(len(found[0].names["terms"])), 8)
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x[:-1]


def file_signals(sample: Sample, piece_weights: np.ndarray) -> np.ndarray:
    """Return the last stage's signals as they would be under new weights for pieces."""
    signals, column = sample.signals["files"].copy(), sample.names["files"].index
    scores = [sample.signals["pieces"][run] @ piece_weights for run in sample.files]
    signals[:, column("best piece")] = [each.max() for each in scores]
    signals[:, column("all pieces")] = [np.logaddexp.reduce(each) for each in scores]
    return signals


def fit(found: Sequence[Sample]) -> dict[str, dict[str, float]]:
    fitted = {"terms": fit_terms(found)}
    groups = [(each.signals["shortlist"], each.considered) for each in found]
    fitted["shortlist"] = fit_softmax(groups, SHRINK["shortlist"])
    for stage in ("seeds", "pieces"):
        groups = [(s.signals[stage][run], s.edits[run]) for s in found for run in s.files]
        fitted[stage] = fit_softmax(groups, SHRINK[stage])
    groups = [(file_signals(each, fitted["pieces"]), each.shortlisted) for each in found]
    fitted["files"] = fit_softmax(groups, SHRINK["files"])
    groups = [(each.signals["lines"], each.lines) for each in found]
    fitted["lines"] = fit_softmax(groups, SHRINK["lines"])
    return {
        stage: dict(zip(found[0].names[stage], weights.round(3).tolist(), strict=True))
        for stage, weights in fitted.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", help="a JSON Lines file, and how much each case counts")
    parser.add_argument("--mirrors", type=Path, required=True, help="holds owner+name git mirrors")
    parser.add_argument("--leave-out", action="append", default=[], metavar="OWNER/NAME")
    args = parser.parse_args()
    cases = [
        (case, float(weight or 1))
        for file, _, weight in (each.partition(":") for each in args.cases)
        for case in load_cases(Path(file))
        if case.repo not in args.leave_out
    ]
    with tempfile.TemporaryDirectory(prefix="refit-") as scratch:
        found = list(samples(cases, args.mirrors, Path(scratch).resolve()))
    print(json.dumps(fit(found), indent=1))


if __name__ == "__main__":
    main()
