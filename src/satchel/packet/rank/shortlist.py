"""The first step of ranking: which files to look into, by search and by history."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from math import log

from msgspec import Struct

from satchel.index.history import Commit, CommitHistory
from satchel.packet.rank.matches import Matches, term_signals, term_weights
from satchel.packet.rank.mentions import Mention, mentions_in
from satchel.packet.rank.model import Signals, rooted, scaled, weigh
from satchel.packet.rank.query import Query
from satchel.packet.rank.reader import Reader

CODE_FILES, OTHER_FILES = 20, 3
SIMILAR = 20  # Commits that are like the task.
FEW_FILES = 4
KEY_TERMS = 20
RECENT = 1_000  # Commits that are counted for churn and for what changes together.
LINKED = 2.0  # What a recorded link adds to a file's score. Too few tasks have one to fit it.
ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench\w*|fixtures?|testutils?|testing)/"
)
RECORD_OR_RULE = re.compile(
    r"(?:^|/)(?:change|history|news|release.?notes|releases/|whats.?new|announce|licen[cs]e|authors"
    r"|contributors|agents\.md|claude\.md|gemini\.md|\.(?!github/workflows)[^/]+/)",
    re.IGNORECASE,
)

Similar = Sequence[tuple[float, Commit]]


class Shortlist(Struct, frozen=True):
    """The files that a task most likely concerns, and the grounds."""

    query: Query
    weights: dict[str, float]  # Of each of the task's terms that the code uses.
    key_terms: dict[str, float]  # The most telling terms. A word of the title may be in no code.
    mentions: list[Mention]
    similar: Similar
    scores: dict[str, float]  # By path, best first; code before documents and settings.
    signals: Signals  # For the same files.
    others: frozenset[str]  # Those of them that are not code.

    def lift(self, path: str) -> float:
        """Return what recorded links add to a file's score."""
        return _lifts(self.mentions).get(path, 0)


def shortlist(query: Query, reader: Reader, declared: Sequence[Mention] = ()) -> Shortlist:
    """Pick the likeliest files of code, and a few documents and settings files."""
    history = reader.project.history
    weights = term_weights(*term_signals(reader.code, query))
    in_code = Matches(reader.code, weights)
    key_terms = _key_terms(query, in_code.gains)
    in_others = Matches(reader.texts, {term: weights.get(term, 1) for term in key_terms})
    known = [*reader.code.lengths, *reader.texts.lengths]
    mentions = [*mentions_in(query.text, known), *declared]
    similar = history.similar({term: weights.get(term, 0.5) for term in query.terms()}, SIMILAR)
    past = history_scores(history, similar)
    notes = {note.path for note in reader.project.notes.all}  # They have their own way in.

    def may_compete(path: str) -> bool:
        if path in notes or is_record_or_rule(path) or not reader.is_open(path):
            return False
        return not query.is_copied_in(reader.whole(path))

    scores: dict[str, float] = {}
    signals: dict[str, list[float]] = defaultdict(list)
    shelves = ((in_code, CODE_FILES, reader.is_open), (in_others, OTHER_FILES, may_compete))
    for matches, count, is_allowed in shelves:
        paths, found = file_signals(query, matches, mentions, past)
        for at, score in _best(paths, found, mentions, count, is_allowed):
            scores[paths[at]] = score
            for name, values in found.items():
                signals[name].append(values[at])
    others = frozenset(scores.keys() - reader.code.lengths.keys())
    return Shortlist(query, weights, key_terms, mentions, similar, scores, dict(signals), others)


def is_record_or_rule(path: str) -> bool:
    """Tell whether a file is a changelog or the like, or a rule file, which has its own way in."""
    return bool(RECORD_OR_RULE.search(path))


def history_scores(history: CommitHistory, similar: Similar) -> dict[str, dict[str, float]]:
    """Score files by the commits that touched them: those like the task, and recent ones."""
    found = {"similar commits": _touched((score**3, commit) for score, commit in similar)}
    # Only such a commit can bring in a file that shares no word with the task.
    small = ((score, commit) for score, commit in similar if len(commit.files) <= FEW_FILES)
    found["small similar commits"] = _touched(small)
    for name, half_life in (("churn", RECENT // 3), ("just edited", 4)):
        commits = enumerate(history.focused[: min(RECENT, 6 * half_life)])
        found[name] = _touched((0.5 ** (age / half_life), commit) for age, commit in commits)
    return found


def file_signals(
    query: Query,
    matches: Matches,
    mentions: Sequence[Mention],
    past: Mapping[str, Mapping[str, float]],
) -> tuple[list[str], Signals]:
    """Return the files of a shelf that anything points to, sorted, and the signals of each."""
    weights = matches.weights
    title = {term: weights.get(term, 1) for term in sorted(query.title)}
    found = {
        "text": matches.in_text(weights),
        "title": matches.in_text(title),
        "path": matches.in_field("/", weights),
        "title in path": matches.in_field("/", title),
        "names": matches.in_field("+", weights),
        "defines": matches.in_field("=", query.names) if matches.search.has_symbols else {},
    }
    named = {mention.path: mention for mention in reversed(mentions)}
    pointed_at = set(named).union(past["small similar commits"], *found.values())
    paths = sorted(matches.search.lengths.keys() & pointed_at)
    found["similar commits"] = dict(past["similar commits"])

    def column(scores: Mapping[str, float]) -> list[float]:
        return scaled([scores.get(path, 0) for path in paths])

    signals: Signals = {name: column(scores) for name, scores in found.items()}
    signals |= {name: rooted(signals[name]) for name in ("text", "similar commits")}
    signals["named"] = [named[path].sure / len(named) if path in named else 0 for path in paths]
    signals["cited"] = [path in named and bool(named[path].spans) for path in paths]
    signals["in a trace"] = [path in named and bool(named[path].frames) for path in paths]
    signals["example or fixture"] = [bool(ASIDE.search(path)) for path in paths]
    for name in ("churn", "just edited"):
        signals[name] = [log(0.03 + value) for value in column(past[name])]
    return paths, signals


def companions(likely: Mapping[str, float], history: CommitHistory) -> dict[str, float]:
    """Score files by how often they changed with the likely ones."""
    scores: dict[str, float] = defaultdict(float)
    for path, chance in likely.items():
        commits = [commit for commit in history.focused[:RECENT] if path in commit.files]
        for other, count in Counter(each for commit in commits for each in commit.files).items():
            if other != path:
                scores[other] += chance * count / (len(commits) + 3)
    return scores


def _best(
    paths: Sequence[str],
    signals: Signals,
    mentions: Sequence[Mention],
    count: int,
    is_allowed: Callable[[str], bool],
) -> list[tuple[int, float]]:
    """Return the places in `paths` of the best files, with their scores."""
    lifts = _lifts(mentions)
    fitted = zip(paths, weigh("shortlist", signals), strict=True)
    scores = [score + lifts.get(path, 0) for path, score in fitted]
    ranked = sorted(enumerate(scores), key=lambda pair: -pair[1])
    return list(islice(((at, score) for at, score in ranked if is_allowed(paths[at])), count))


def _lifts(mentions: Iterable[Mention]) -> dict[str, float]:
    return {mention.path: LINKED * mention.sure for mention in mentions if mention.linked}


def _key_terms(query: Query, gains: Mapping[str, float]) -> dict[str, float]:
    found = dict(islice(gains.items(), KEY_TERMS))
    absent = [term for term in query.order if term in query.topics and term not in gains]
    absent = [term for term in absent if term in query.title or len(found) < KEY_TERMS]
    return found | dict.fromkeys(absent[: KEY_TERMS // 2], min(found.values(), default=1.0))


def _touched(commits: Iterable[tuple[float, Commit]]) -> dict[str, float]:
    """Add up weighted commits by file. One that touched many files says less of each."""
    scores: dict[str, float] = defaultdict(float)
    for weight, commit in commits:
        share = weight / len(commit.files) ** 0.5
        for path in commit.files:
            scores[path] += share
    return scores
