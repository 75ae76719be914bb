"""The first step of ranking: choose the few files whose units are worth scoring.

It works from the search index and the commit history, and reads no source file. Code competes with
code, and documents and settings files have a few places of their own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from math import log

from msgspec import Struct

from satchel.index.history import Commit, CommitHistory
from satchel.index.search import IN_NAME, IN_PATH, WHOLE_NAME
from satchel.packet.rank.matches import (
    Matches,
    term_signals,
    term_weights,
)
from satchel.packet.rank.mentions import Mention, mentions_in
from satchel.packet.rank.model import Signals, scaled, square_roots, weigh
from satchel.packet.rank.query import Query
from satchel.packet.rank.reader import Reader

CODE_FILES, OTHER_FILES = 20, 3  # How many of each are shortlisted.
SIMILAR = 20  # Commits that are like the task.
FEW_FILES = 4  # A commit that changes no more files than this is a small one.
KEY_TERMS = 20
RECENT = 1_000  # Commits that are counted for churn and for what changes together.
LINKED = 2.0  # What a recorded link adds to a file's score. Too few tasks have one to fit it.
EXAMPLE_OR_FIXTURE = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench\w*|fixtures?|testutils?|testing)/"
)
RECORD_OR_RULE = re.compile(
    r"(?:^|/)(?:change|history|news|release.?notes|releases/|whats.?new|announce|licen[cs]e|authors"
    r"|contributors|agents\.md|claude\.md|gemini\.md|\.(?!github/workflows)[^/]+/)",
    re.IGNORECASE,
)

Similar = Sequence[tuple[float, Commit]]  # Commits with their likeness to the task, best first.


class Shortlist(Struct, frozen=True):
    """The files that a task most likely concerns, with the evidence that later steps use again."""

    query: Query
    weights: dict[str, float]  # Of each of the task's terms that the code uses.
    key_terms: dict[str, float]  # The most telling terms. A word of the title may be in no code.
    mentions: list[Mention]
    similar: Similar
    scores: dict[str, float]  # By path, best first; code before documents and settings.
    signals: Signals  # For the same files.
    others: frozenset[str]  # Those of them that are not code.

    def link_bonus(self, path: str) -> float:
        """Return what recorded links add to a file's score."""
        return _link_bonuses(self.mentions).get(path, 0)


def shortlist(query: Query, reader: Reader, declared: Sequence[Mention] = ()) -> Shortlist:
    """Pick the likeliest files of code, and a few documents and settings files."""
    history = reader.project.history
    weights = term_weights(*term_signals(reader.code, query))
    in_code = Matches(reader.code, weights)
    key_terms = _key_terms(query, in_code.gains)
    in_others = Matches(reader.texts, {term: weights.get(term, 1) for term in key_terms})
    known_paths = [*reader.code.lengths, *reader.texts.lengths]
    mentions = [*mentions_in(query.text, known_paths), *declared]
    similar = history.similar({term: weights.get(term, 0.5) for term in query.terms()}, SIMILAR)
    past = history_scores(history, similar)
    notes = {note.path for note in reader.project.notes.all}  # `rank.notes` searches these.

    def may_compete(path: str) -> bool:
        if path in notes or is_record_or_rule(path) or not reader.is_open(path):
            return False
        return not query.is_copied_in(reader.whole(path))

    scores: dict[str, float] = {}
    signals: dict[str, list[float]] = defaultdict(list)
    shelves = ((in_code, CODE_FILES, reader.is_open), (in_others, OTHER_FILES, may_compete))
    for matches, count, is_allowed in shelves:
        paths, columns = file_signals(query, matches, mentions, past)
        for index, score in _best_files(paths, columns, mentions, count, is_allowed):
            scores[paths[index]] = score
            for name, column in columns.items():
                signals[name].append(column[index])
    return Shortlist(
        query=query,
        weights=weights,
        key_terms=key_terms,
        mentions=mentions,
        similar=similar,
        scores=scores,
        signals=dict(signals),
        others=frozenset(scores.keys() - reader.code.lengths.keys()),
    )


def is_record_or_rule(path: str) -> bool:
    """Tell whether a file is a changelog, a licence, a rule file or in a tool's dot folder.

    Such a file shares words with many tasks, and so is not offered as a match. Rule files reach a
    packet through `gather.rules`.
    """
    return bool(RECORD_OR_RULE.search(path))


def history_scores(history: CommitHistory, similar: Similar) -> dict[str, dict[str, float]]:
    """Score files by the commits that touched them, and return each set of scores by its name.

    "churn" and "just edited" both count recent commits, and differ in how fast they forget. "small
    similar commits" is not a signal: it lets in a file that shares no word with the task.
    """
    # Cubing leaves little weight to all but the most similar commits.
    cubed = [(likeness**3, commit) for likeness, commit in similar]
    small = [(likeness, commit) for likeness, commit in similar if len(commit.files) <= FEW_FILES]
    return {
        "similar commits": _scores_by_file(cubed),
        "small similar commits": _scores_by_file(small),
        "churn": _recently_changed(history, half_life=RECENT // 3),
        "just edited": _recently_changed(history, half_life=4),
    }


def _recently_changed(history: CommitHistory, half_life: int) -> dict[str, float]:
    """Score files by recent commits. A commit's weight halves with every `half_life` newer ones."""
    commits = history.focused[: min(RECENT, 6 * half_life)]
    return _scores_by_file((0.5 ** (age / half_life), commit) for age, commit in enumerate(commits))


def file_signals(
    query: Query,
    matches: Matches,
    mentions: Sequence[Mention],
    past: Mapping[str, Mapping[str, float]],
) -> tuple[list[str], Signals]:
    """Return the sorted paths of a shelf's files that anything points to, and their signals.

    A file is included if it matches a term, is mentioned, or was changed by a small similar commit.
    `past` is the result of `history_scores`.
    """
    by_signal = _match_scores(query, matches)
    named = {mention.path: mention for mention in reversed(mentions)}
    pointed_at = set(named).union(past["small similar commits"], *by_signal.values())
    paths = sorted(matches.search.lengths.keys() & pointed_at)
    by_signal["similar commits"] = dict(past["similar commits"])

    def column(scores: Mapping[str, float]) -> list[float]:
        return scaled([scores.get(path, 0) for path in paths])

    signals: Signals = {name: column(scores) for name, scores in by_signal.items()}
    for name in ("text", "similar commits"):
        signals[name] = square_roots(signals[name])
    signals |= _mention_signals(named, paths)
    signals["example or fixture"] = [bool(EXAMPLE_OR_FIXTURE.search(path)) for path in paths]
    for name in ("churn", "just edited"):
        signals[name] = [log(0.03 + value) for value in column(past[name])]
    return paths, signals


def _match_scores(query: Query, matches: Matches) -> dict[str, dict[str, float]]:
    """Score files by each way in which they can match the task's terms, under its signal's name."""
    weights = matches.weights
    title = {term: weights.get(term, 1) for term in sorted(query.title)}
    defines = matches.in_field(WHOLE_NAME, query.names) if matches.search.has_symbols else {}
    return {
        "text": matches.in_text(weights),
        "title": matches.in_text(title),
        "path": matches.in_field(IN_PATH, weights),
        "title in path": matches.in_field(IN_PATH, title),
        "names": matches.in_field(IN_NAME, weights),
        "defines": defines,
    }


def _mention_signals(named: Mapping[str, Mention], paths: Sequence[str]) -> Signals:
    """Return how the task points at each file. The more files it names, the less each counts."""
    certainties = {path: mention.certainty / len(named) for path, mention in named.items()}
    return {
        "named": [certainties.get(path, 0) for path in paths],
        "cited": [path in named and bool(named[path].spans) for path in paths],
        "in a trace": [path in named and bool(named[path].frames) for path in paths],
    }


def changed_together(likely: Mapping[str, float], history: CommitHistory) -> dict[str, float]:
    """Score files by how often they were committed with the `likely` files, which are weighted."""
    scores: dict[str, float] = defaultdict(float)
    for path, weight in likely.items():
        commits = [commit for commit in history.focused[:RECENT] if path in commit.files]
        counts = Counter(other for commit in commits for other in commit.files)
        for other, count in counts.items():
            if other != path:
                # The 3 keeps a file with one or two commits from looking like a certainty.
                scores[other] += weight * count / (len(commits) + 3)
    return scores


def _best_files(
    paths: Sequence[str],
    signals: Signals,
    mentions: Sequence[Mention],
    count: int,
    is_allowed: Callable[[str], bool],
) -> list[tuple[int, float]]:
    """Return the index in `paths` and the score of each of the `count` best allowed files."""
    bonuses = _link_bonuses(mentions)
    fitted = zip(paths, weigh("shortlist", signals), strict=True)
    scores = [score + bonuses.get(path, 0) for path, score in fitted]
    ranked = sorted(range(len(paths)), key=lambda index: -scores[index])
    allowed = (index for index in ranked if is_allowed(paths[index]))  # Lazy: it may read a file.
    return [(index, scores[index]) for index in islice(allowed, count)]


def _link_bonuses(mentions: Iterable[Mention]) -> dict[str, float]:
    return {mention.path: LINKED * mention.certainty for mention in mentions if mention.linked}


def _key_terms(query: Query, gains: Mapping[str, float]) -> dict[str, float]:
    """Return the terms by which tests, notes and documents are searched, with their weights.

    They are those with the highest `gains` in the code. A word that no code uses may still be in a
    document, so a few of those are added with the lowest weight: the title's, or any if there is
    room.
    """
    key_terms = dict(islice(gains.items(), KEY_TERMS))
    not_in_code = [term for term in query.order if term in query.topics and term not in gains]
    if len(key_terms) == KEY_TERMS:
        not_in_code = [term for term in not_in_code if term in query.title]
    lowest = min(key_terms.values(), default=1.0)
    return key_terms | dict.fromkeys(not_in_code[: KEY_TERMS // 2], lowest)


def _scores_by_file(commits: Iterable[tuple[float, Commit]]) -> dict[str, float]:
    """Add up weighted commits by file. One that touched many files says less of each."""
    scores: dict[str, float] = defaultdict(float)
    for weight, commit in commits:
        share = weight / len(commit.files) ** 0.5
        for path in commit.files:
            scores[path] += share
    return scores
