"""Signals about whole files, from search and from history."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from math import log

from satchel.index.history import Commit, History
from satchel.index.terms import terms
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.model import Signals, rooted, scaled
from satchel.packet.rank.places import Place, own_name
from satchel.packet.rank.pool import Pool
from satchel.packet.rank.query import Query

ASIDE = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench\w*|fixtures?|testutils?|testing)/"
)
RECENT = 1_000  # Commits that are counted for churn and for what changes together.
BEST_OF = ("text", "title", "named symbol", "quoted string", "similar lines", "like the seeds")

Similar = Sequence[tuple[float, Commit]]


def file_signals(
    query: Query, matches: Matches, places: Sequence[Place], history: History, similar: Similar
) -> tuple[list[str], Signals]:
    """Return the files that anything points to, sorted, and the signals of each."""
    worth = matches.worth
    found = {
        "text": matches.in_text(worth),
        "title": matches.in_text(term for term in worth if term in query.title),
        "path": matches.in_field("/", worth),
        "title in path": matches.in_field("/", {t: worth.get(t, 1) for t in sorted(query.title)}),
        "names": matches.in_field("+", worth),
        "defines": matches.in_field("=", query.names),
        "similar commits": _touched((score**3, commit) for score, commit in similar),
    }
    named = {place.path: place for place in reversed(places)}
    paths = sorted(matches.search.lengths.keys() & set(named).union(*found.values()))

    def column(scores: Mapping[str, float]) -> list[float]:
        return scaled([scores.get(path, 0) for path in paths])

    signals: Signals = {name: column(scores) for name, scores in found.items()}
    signals |= {name: rooted(signals[name]) for name in ("text", "similar commits")}
    signals["named"] = [named[path].sure / len(named) if path in named else 0 for path in paths]
    signals["cited"] = [path in named and bool(named[path].spans) for path in paths]
    signals["in a trace"] = [path in named and bool(named[path].frames) for path in paths]
    signals["example or fixture"] = [bool(ASIDE.search(path)) for path in paths]
    for name, half_life in (("churn", RECENT // 3), ("just edited", 4)):
        commits = enumerate(history.focused[: min(RECENT, 6 * half_life)])
        edits = _touched((0.5 ** (age / half_life), commit) for age, commit in commits)
        signals[name] = [log(0.03 + value) for value in column(edits)]
    return paths, signals


def shortlist_signals(
    pool: Pool, blocks: Signals, matches: Matches, likely: Mapping[str, float]
) -> Signals:
    """Return what more can be said of the shortlisted files, given the likeliest of them."""
    paths, top = list(pool.ranges), max(matches.worth.values(), default=1)
    folders: dict[str, float] = defaultdict(float)
    for path, chance in likely.items():
        folders[path.rpartition("/")[0]] += chance
    names = [terms(own_name(path)) or [""] for path in paths]
    return {
        **{f"best {name}": list(map(max, pool.by_file(blocks[name]))) for name in BEST_OF},
        "best three": [sum(nlargest(3, own)) / 3 for own in pool.by_file(blocks["text"])],
        "comments": [sum(own) / len(own) for own in pool.by_file(blocks["comments"])],
        "file name": [sum(matches.worth.get(t, 0) for t in n) / top / len(n) for n in names],
        "same folder": [folders[path.rpartition("/")[0]] - likely.get(path, 0) for path in paths],
        "place in shortlist": [log(1 + at) for at in range(len(paths))],
    }


def companions(likely: Mapping[str, float], history: History) -> dict[str, float]:
    """Score files by how often they changed with the likely ones."""
    scores: dict[str, float] = defaultdict(float)
    for path, chance in likely.items():
        commits = [commit for commit in history.focused[:RECENT] if path in commit.files]
        for other, count in Counter(each for commit in commits for each in commit.files).items():
            if other != path:
                scores[other] += chance * count / (len(commits) + 3)
    return scores


def _touched(commits: Iterable[tuple[float, Commit]]) -> dict[str, float]:
    """Add up weighted commits by file. One that touched many files says less of each."""
    scores: dict[str, float] = defaultdict(float)
    for weight, commit in commits:
        share = weight / len(commit.files) ** 0.5
        for path in commit.files:
            scores[path] += share
    return scores
