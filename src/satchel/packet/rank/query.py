"""What a task's text says about the code that it needs: terms, names and phrases."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from satchel.index.terms import STOP_WORDS, key_of, spaced, stem, terms, terms_of, words_of
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.sources.markdown import prose

LONGEST = 24_000  # Characters of a task that are read. What follows is usually a log.
MOST_TERMS = 400
MOST_PHRASES = 24
MOST_STRINGS = 12
SHORTEST_STRING = 4
# How surely a word is meant as the name of a symbol, by where it stands.
IN_PROSE, IN_BLOCK, IN_TITLE, AS_CODE = 0.1, 0.4, 0.5, 1.0

NOISE = lazy_pattern(  # Of a link to a file on a forge, the file's path stays.
    r"<!--.{0,2000}?-->|_No response_|\b[A-Za-z]{2,6}n['’]t\b"
    r"|https?://(?:[^\s)>]{1,200}?/blob/\w+/|[^\s)>]+)",
    re.DOTALL,
)
LABEL = lazy_pattern(r"#{1,6} .|\*\*[^*]{1,100}\*\*:?\s*$|[A-Z][\w ()/-]{1,50}:\s*$")
SET_UP = lazy_pattern(  # Headings of what a bug form asks about the reporter's machine.
    r"(?i)(?:\b|_)(?:versions?|environment|operating system|os|platform|did you install"
    r"|system info\w*|checklist|confirmation|definition of done)\b"
)
FORM = lazy_pattern(  # Headings that belong to the form, and not to the task.
    r"(?i)\?|\b(?:descri|reproduc|expect|actual|behavio|context|criteria|summary|problem"
    r"|solution|steps|output|notes|screenshots|sample|example|design)"
)
VERSION = lazy_pattern(r"[\s=:]v?\d{1,4}\.\d{1,4}\.\d")
SPAN = lazy_pattern(r"`([^`\n]{1,200})`")
NAME = lazy_pattern(r"(?:--|(?<=\w)\.)?\w[\w-]*+\(?")
CODE_LIKE = lazy_pattern(r"^--|^\.|[a-z][A-Z]|_|\($")
SUBJECT = lazy_pattern(r"^(\w+)[?!]? (?:is|should|must|does|fails|returns|raises|throws)\b")
FRAME = lazy_pattern(r"(?:line \d{1,6}, in|:\d{1,6}: in|\.py in|^\s{0,12}at) ([\w.]{1,200})", re.M)
QUOTED = lazy_pattern(r"\"([^\"\n]{8,120})\"|`([^`\n]{8,120})`|(?:Error|Warning|error): (.{8,120})")
MESSAGE = lazy_pattern(r"(?:Error|Warning|error): (.{8,120})")
IN_QUOTES = lazy_pattern(
    r'(?<![\w=(])"([^"\n`]{4,120})"|“([^”\n]{4,120})”' r"|(?<![\w=(])'([^'\n`]{4,120})'(?!\w)"
)
IDENTIFIER = lazy_pattern(r"[A-Za-z_][\w-]{3,80}")
QUALIFIED = r"[A-Za-z_$][\w$]{0,80}(?:(?:\.|::|#)[\w$]{1,80}){0,6}"
FLAG = r"--[\w-]{2,80}"
SYMBOL = lazy_pattern(rf"[@.]?({FLAG}|{QUALIFIED}[?!]?)(?:\(.*\))?")
# A name in prose, and the bracket that makes it a call. "file(s)" is none.
BARE_SYMBOL = lazy_pattern(
    rf"(?<![\w/.@-])({FLAG}|{QUALIFIED}(?:[?!](?=\())?)(?![\w/])(\((?!s\)))?"
)
ONLY_CODE = lazy_pattern(r"^[a-z]{2,}\w*[A-Z]|\w_\w|::|^[A-Z]\w+\.[a-z]\w|^[A-Z][a-z]+[A-Z][a-z]")
FILE_NAME = lazy_pattern(
    r"/|\.(?:md|json|ya?ml|toml|txt|rst|py|[jt]sx?|go|rs|[ch]|java|rb|css|html|sh)$"
)
FEATURE = lazy_pattern(r"(?i)\b(?:add|implement|support|introduce|create|new|feat(?:ure)?|allow)\b")
# Words that say what to do, and nothing of where.
CHORES = frozenset(
    terms(
        "add all better bug change check class clean code def everything file fix function help "
        "import improve issue look make new please problem project read refactor remove "
        "rename return review src task tidy todo up update use work"
    )
)


class Query(Struct, frozen=True):
    """A task, as search sees it."""

    text: str
    order: dict[str, int]  # Every term, and how many others come before it.
    title: frozenset[str]
    prose: Counter[str]
    quoted: Counter[str]  # Terms of names that are written as code in the prose.
    pasted: Counter[str]  # Terms of code blocks and logs.
    pairs: frozenset[str]  # Terms that join two words.
    topics: frozenset[str]  # Single words that say what the work is about.
    names: dict[str, float]  # What may be the key of a symbol, and how surely.
    phrases: tuple[str, ...]  # Quoted strings and error messages.
    spelling: dict[str, str]
    heading: str  # The title as written.
    identifiers: tuple[str, ...]  # Names that are written as code anywhere, as they are spelled.
    symbols: tuple[str, ...]  # What the prose gives as one name, such as `Order.total`.
    strings: tuple[str, ...]  # What the prose quotes, other than names and paths.
    is_feature: bool

    def terms(self) -> list[str]:
        """Return the terms to search for, from the title to what was pasted."""
        ordered = (*sorted(self.title), *self.quoted, *self.prose, *self.pasted)
        return list(dict.fromkeys(ordered))[:MOST_TERMS]

    def spelled(self, found: Iterable[str]) -> list[str]:
        """Return terms as the task spells them. Chores go, and so do parts of a longer name."""
        names = [self.spelling.get(term, term) for term in found if term not in CHORES]
        keys = {key_of(name): name for name in names}
        return [name for key, name in keys.items() if sum(key in other for other in keys) == 1]

    def is_copied_in(self, file: str) -> bool:
        """Tell whether a file's text is only a copy of the task, which would match best."""
        if len(file) >= 2 * len(self.text):
            return False
        stripped = (line.strip("# \n") for line in file.split("\n"))
        return 2 * sum(len(line) for line in stripped if line in self.text) > len(file)


def query_of(task: Task) -> Query:
    parts = (part for part in task.parts if part.role in task.brief_roles)
    brief = "\n".join(f"# {part.heading}\n{part.text}" for part in parts)[:LONGEST]
    title = " ".join((task.title[:LONGEST], *task.labels))
    said, shown = _prose_and_blocks(brief)
    written, pasted = "\n".join([task.title[:LONGEST], *said]), "\n".join(dict.fromkeys(shown))
    code_like = filter(CODE_LIKE.search, NAME.findall(SPAN.sub(" ", written)))
    quoted = " ".join((*SPAN.findall(written), *code_like))
    frames = " ".join(frame.rpartition(".")[2] for frame in FRAME.findall(brief))

    names: dict[str, float] = {}
    zones = ((written, IN_PROSE), (pasted, IN_BLOCK), (title, IN_TITLE))
    for zone, sure in zones:
        names |= {key: IN_PROSE if stem(key) in CHORES else sure for key in _keys(zone)}
    names |= dict.fromkeys(_keys(" ".join((quoted, frames, *SUBJECT.findall(title)))), AS_CODE)
    names |= {key: 2 * AS_CODE for key in _keys(title) if names[key] == AS_CODE}

    everything = f"{title}\n{written}\n{pasted}"
    in_title, in_prose = (Counter((*terms(each), *_pairs(each))) for each in (title, written))
    every = dict.fromkeys((*terms(everything), *in_title, *in_prose))
    words = {stem(word) for name in spaced(everything).split() for word in words_of(name)}
    spelled = dict.fromkeys(IDENTIFIER.findall(f"{title}\n{brief}"))
    identifiers = [word for word in spelled if names.get(key_of(word), 0) >= AS_CODE]
    phrases = ("".join(found).strip() for found in QUOTED.findall(f"{title}\n{brief}"))
    return Query(
        text=f"{title}\n{brief}",
        order={term: at for at, term in enumerate(every)},
        title=frozenset(in_title),
        prose=in_prose,
        quoted=Counter(terms(quoted)),
        pasted=Counter(terms(pasted)),
        pairs=frozenset(every.keys() - words),
        topics=frozenset((every.keys() & words) - CHORES),
        names=dict(sorted(names.items(), key=lambda pair: -pair[1])[:MOST_TERMS]),
        phrases=tuple(dict.fromkeys(phrases))[:MOST_PHRASES],
        spelling=_spelling(everything),
        heading=task.title[:LONGEST],
        identifiers=tuple(identifiers[:MOST_PHRASES]),
        symbols=tuple(dict.fromkeys((*SUBJECT.findall(title), *_symbols(written))))[:MOST_PHRASES],
        strings=tuple(dict.fromkeys(_strings(written, brief)))[:MOST_STRINGS],
        is_feature=task.kind in ("feature", "story") or bool(FEATURE.search(title)),
    )


def _symbols(written: str) -> Iterator[str]:
    """Yield names in backticks, and outside them those that only code would spell so."""
    for span in SPAN.findall(written):
        if (found := SYMBOL.fullmatch(span.strip())) and not FILE_NAME.search(found[1]):
            yield found[1]
    for word, call in BARE_SYMBOL.findall(SPAN.sub(" ", written)):
        if (call or word.startswith("--") or ONLY_CODE.search(word)) and not FILE_NAME.search(word):
            yield word


def _strings(written: str, brief: str) -> Iterator[str]:
    """Yield the words in quotation marks, spans of code that are no name, and error messages."""
    spans = (span for span in SPAN.findall(written) if not SYMBOL.fullmatch(span.strip()))
    in_quotes = ("".join(found) for found in IN_QUOTES.findall(written))
    for text in (*in_quotes, *spans, *MESSAGE.findall(brief)):
        text = text.strip().strip("\"'")
        if len(text) >= SHORTEST_STRING and (" " in text or not FILE_NAME.search(text)):
            yield text


def _prose_and_blocks(brief: str) -> tuple[list[str], list[str]]:
    """Part prose from code blocks, leaving out a form's headings and the reporter's set-up."""
    lines = NOISE.sub(" ", brief).split("\n")
    outside = dict(prose(lines))
    said: list[str] = []
    shown: list[str] = []
    set_up = False
    for number, line in enumerate(lines, 1):
        label = number in outside and LABEL.match(line)
        if label:
            set_up = bool(SET_UP.search(line))
        listed_version = len(line.split()) <= 4 and VERSION.search(line)
        if not (set_up or listed_version or (label and FORM.search(line))):
            (said if number in outside else shown).append(line)
    return said, shown


def _keys(text: str) -> Iterator[str]:
    return filter(None, map(key_of, spaced(text).split()))


def _pairs(text: str) -> Iterator[str]:
    """Yield each two words that stand together in prose, as the term of a name made of them."""
    for line in spaced(text).split("\n"):
        for left, right in pairwise(filter(None, map(words_of, line.split()))):
            if left[-1] not in STOP_WORDS and right[0] not in STOP_WORDS:
                yield stem(left[-1] + right[0])


def _spelling(text: str) -> dict[str, str]:
    """Map each term to the first word, two words or two-word name that it came from."""
    names = spaced(text).split()
    words = [word for name in names for word in words_of(name)]
    found = {stem(a + b): f"{a} {b}" for a, b in reversed(list(pairwise(words)))}
    found |= {
        term: name
        for name in reversed(names)
        if len(words_of(name)) == 2
        for term in terms_of(name)
    }
    return found | {stem(word): word for word in reversed(words)}
