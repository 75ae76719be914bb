"""What a task's text says about the code that it needs: terms, names, places and phrases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from satchel.index.terms import STOP_WORDS, key_of, spaced, stem, terms, terms_of, words_of
from satchel.records.tasks import Task
from satchel.sources.markdown import prose

LONGEST = 24_000  # Characters of a task that are read. What follows is usually a log.
MOST_TERMS = 400
MOST_PHRASES = 24
NOISE = re.compile(r"<!--.{0,2000}?-->|https?://[^\s)>]+|^#+ [^`\n]*\?\s*$", re.S | re.M)
SPAN = re.compile(r"`([^`\n]{1,200})`")
CODE_LIKE = re.compile(
    r"(?<![\w-])(?:--[\w-]+|\w*(?:[a-z][A-Z]|\w_|_\w)\w*|\w+(?=\()|(?<=\w\.)\w+)"
)
PATH = re.compile(
    r"(?<![\w./\\-])([\w./\\-]{3,300})(?:(?::|#L|\", line )(\d{1,6})(?:-L?(\d{1,6}))?)?"
)
QUOTED = re.compile(r"\"([^\"\n]{8,120})\"|`([^`\n]{8,120})`|(?:Error|Warning|error): (.{8,120})")

# Words that say what to do, and nothing of where.
CHORES = frozenset(
    map(
        stem,
        (
            *STOP_WORDS,
            *spaced(
                "add all better bug change check clean code everything file fix help improve issue "
                "look make please problem project read refactor review tidy todo up update work"
            ).split(),
        ),
    )
)


@dataclass(frozen=True, slots=True)
class Place:
    """A file that a task names, by path or as a module."""

    path: str
    sure: float  # 1 where no other file answers to the name.
    spans: tuple[tuple[int, int], ...]  # From `path:12` and stack frames.


@dataclass(frozen=True, slots=True)
class Query:
    """A task, as search sees it."""

    title: frozenset[str]
    prose: Counter[str]
    quoted: Counter[str]  # Terms of names that are written as code in the prose.
    pasted: Counter[str]  # Terms of code blocks and logs.
    pairs: frozenset[str]  # Terms that join two words.
    first: dict[str, int]
    names: dict[str, float]  # What may be the key of a symbol, by how surely it is meant as one.
    phrases: tuple[str, ...]
    text: str
    topics: int  # How many different words say what the work is about.
    spelling: dict[str, str]

    def spelled(self, found: Iterable[str]) -> list[str]:
        """Return terms as the task spells them, each name once."""
        return list(dict.fromkeys(self.spelling.get(term, term) for term in found))

    def terms(self) -> list[str]:
        ordered = (*sorted(self.title), *self.quoted, *self.prose, *self.pasted)
        return list(dict.fromkeys(ordered))[:MOST_TERMS]


def query_of(task: Task) -> Query:
    brief = task.text(*task.brief_roles)
    text = f"{task.title}\n{brief}"[:LONGEST]
    lines = NOISE.sub(" ", text).split("\n")
    outside = dict(prose(lines))
    written = "\n".join(outside.values())
    pasted = "\n".join(dict.fromkeys(line for at, line in enumerate(lines, 1) if at not in outside))
    quoted = " ".join((*SPAN.findall(written), *CODE_LIKE.findall(SPAN.sub(" ", written))))
    title = " ".join((task.title, *task.labels))
    names: dict[str, float] = {}
    for sure, part in ((0.1, written), (0.4, pasted), (0.5, task.title), (1.0, quoted)):
        names |= dict.fromkeys(filter(None, map(key_of, spaced(part).split())), sure)
    names |= {key: 2.0 for key in map(key_of, spaced(task.title).split()) if names.get(key) == 1}
    single = {stem(word) for name in spaced(f"{title} {text}").split() for word in words_of(name)}
    counts = [Counter((*terms(each), *_pairs(each))) for each in (title, written)]
    every = dict.fromkeys((*terms(text), *counts[0], *counts[1]))
    phrases = ("".join(found).strip() for found in QUOTED.findall(text))
    return Query(
        frozenset(counts[0]),
        counts[1],
        Counter(terms(quoted)),
        Counter(terms(pasted)),
        frozenset(every.keys() - single),
        {term: at for at, term in enumerate(every)},
        dict(sorted(names.items(), key=lambda pair: -pair[1])[:MOST_TERMS]),
        tuple(dict.fromkeys(phrase for phrase in phrases if len(phrase) >= 8))[:MOST_PHRASES],
        text,
        len(single - CHORES),
        _spelling(text),
    )


def places_in(text: str, paths: Iterable[str]) -> list[Place]:
    """Find the files that a text names, by the longest ending that some of them share."""
    by_name = defaultdict(list)
    for path in paths:
        name = path.rpartition("/")[2]
        by_name[name].append(path)
        module = re.sub(r"/(?:__init__|index|mod)$", "", path.rpartition(".")[0])
        by_name[module.rpartition("/")[2], ""].append((module, path))  # type: ignore
    sure: dict[str, float] = {}
    spans = defaultdict(list)
    for word, first, last in dict.fromkeys(PATH.findall(text)):
        parts = word.replace("\\", "/").rstrip(".").split("/")
        found = _ending_in(parts, [(path, path) for path in by_name.get(parts[-1], ())])
        weight = 1.0
        if not found and len(parts) == 1:
            parts, weight = parts[0].split("."), 0.5
            while len(parts) > 1 and not found:
                modules = by_name.get((parts[-1], ""), ())  # type: ignore
                found = _ending_in(parts, modules, 2)  # type: ignore
                parts.pop()
        for path in found:
            sure[path] = max(sure.get(path, 0), weight / len(found))
            if first:
                spans[path].append((int(first), int(last or first)))
    return [Place(path, sure[path], tuple(spans[path])) for path in sure]


def _ending_in(parts: list[str], files: Iterable[tuple[str, str]], least: int = 1) -> list[str]:
    for start in range(len(parts) - least + 1 if files else 0):
        ending = "/" + "/".join(parts[start:])
        if found := [path for spelled, path in files if f"/{spelled}".endswith(ending)]:
            return found
    return []


def _spelling(text: str) -> dict[str, str]:
    names = spaced(text).split()
    found = {stem(key_of(f"{a}_{b}")): f"{a} {b}" for a, b in pairwise(names)}
    found |= {term: name for name in names for term in terms_of(name)}
    return found | {stem(word): word for name in names for word in words_of(name)}


def _pairs(text: str) -> Iterator[str]:
    """Yield each two words that stand together in prose, as the term of a name made of them."""
    for line in spaced(text).split("\n"):
        for left, right in pairwise(filter(None, map(words_of, line.split()))):
            if left[-1] not in STOP_WORDS and right[0] not in STOP_WORDS:
                yield stem(left[-1] + right[0])
