"""Extract from a task's text what can be searched for: terms, names and quoted strings.

A term is the stem of a word, or of two neighbouring words joined. A key is a whole name without its
case and underscores. `index.terms` defines both.

Where a word stands says how much it matters. So the text is first divided into the title, the prose
and the code blocks, and the boilerplate of a bug form is left out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from satchel.index.terms import STOP_WORDS, key_of, spaced, stem, terms, terms_of, words_of
from satchel.packet.rank.model import highest_first
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Task
from satchel.sources.markdown import prose

LONGEST = 24_000  # Characters of a task that are read. What follows is usually a log.
MOST_TERMS = 400
MOST_PHRASES = 24
MOST_STRINGS = 12
SHORTEST_STRING = 4
VERSION_LINE_WORDS = 4  # A line this short that has a version number only lists a package.
# How certain it is that a word is the name of a symbol, by where it stands.
IN_PROSE, IN_BLOCK, IN_TITLE, AS_CODE = 0.1, 0.4, 0.5, 1.0

# HTML comments, unanswered fields, words such as "doesn't", and URLs. Of a link to a file on a
# forge, only the part before the file's path matches.
NOISE = lazy_pattern(
    r"<!--.{0,2000}?-->|_No response_|\b[A-Za-z]{2,6}n['’]t\b"
    r"|https?://(?:[^\s)>]{1,200}?/blob/\w+/|[^\s)>]+)",
    re.DOTALL,
)
# A line that acts as a heading: `## Steps`, `**Steps**` or `Steps:`.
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
IN_BACKTICKS = lazy_pattern(r"`([^`\n]{1,200})`")
NAME = lazy_pattern(r"(?:--|(?<=\w)\.)?\w[\w-]*+\(?")
# A `NAME` that is spelled like code: `--flag`, `.member`, `camelCase`, `snake_case` or `call(`.
CODE_LIKE = lazy_pattern(r"^--|^\.|[a-z][A-Z]|_|\($")
# The first word of a title such as "merge fails on empty input", which is probably a function.
SUBJECT = lazy_pattern(r"^(\w+)[?!]? (?:is|should|must|does|fails|returns|raises|throws)\b")
# The function in a line of a stack trace.
FRAME = lazy_pattern(r"(?:line \d{1,6}, in|:\d{1,6}: in|\.py in|^\s{0,12}at) ([\w.]{1,200})", re.M)
# Any of `Query.phrases`. `MESSAGE` and `IN_QUOTES` find `Query.strings`.
QUOTED = lazy_pattern(r"\"([^\"\n]{8,120})\"|`([^`\n]{8,120})`|(?:Error|Warning|error): (.{8,120})")
MESSAGE = lazy_pattern(r"(?:Error|Warning|error): (.{8,120})")
IN_QUOTES = lazy_pattern(
    r'(?<![\w=(])"([^"\n`]{4,120})"|“([^”\n]{4,120})”' r"|(?<![\w=(])'([^'\n`]{4,120})'(?!\w)"
)
IDENTIFIER = lazy_pattern(r"[A-Za-z_][\w-]{3,80}")
QUALIFIED = r"[A-Za-z_$][\w$]{0,80}(?:(?:\.|::|#)[\w$]{1,80}){0,6}"  # `a.b`, `a::b` or `a#b`.
FLAG = r"--[\w-]{2,80}"
# Text in backticks that is one name, perhaps with a call's arguments.
SYMBOL = lazy_pattern(rf"[@.]?({FLAG}|{QUALIFIED}[?!]?)(?:\(.*\))?")
# A name in prose, and the bracket that makes it a call. "file(s)" is not a call.
BARE_SYMBOL = lazy_pattern(
    rf"(?<![\w/.@-])({FLAG}|{QUALIFIED}(?:[?!](?=\())?)(?![\w/])(\((?!s\)))?"
)
# A spelling that English never has: `camelCase`, `a_b`, `a::b`, `Cart.total` or `PascalCase`.
ONLY_CODE = lazy_pattern(r"^[a-z]{2,}\w*[A-Z]|\w_\w|::|^[A-Z]\w+\.[a-z]\w|^[A-Z][a-z]+[A-Z][a-z]")
FILE_NAME = lazy_pattern(
    r"/|\.(?:md|json|ya?ml|toml|txt|rst|py|[jt]sx?|go|rs|[ch]|java|rb|css|html|sh)$"
)
FEATURE = lazy_pattern(r"(?i)\b(?:add|implement|support|introduce|create|new|feat(?:ure)?|allow)\b")
# Words that any task might use. They say what to do, and not which code to do it in.
GENERIC_TERMS = frozenset(
    terms(
        "add all better bug change check class clean code def everything file fix function help "
        "import improve issue look make new please problem project read refactor remove "
        "rename return review src task tidy todo up update use work"
    )
)


class Query(Struct, frozen=True):
    """What a task's text offers to search for."""

    text: str  # The title with the task's labels, and then its body.
    written_title: str
    is_feature: bool

    # Search terms.
    order: dict[str, int]  # Every term, and how many others come before it.
    title: frozenset[str]  # Those of the title and labels.
    prose: Counter[str]  # Those of the title, and of the body outside its code blocks.
    quoted: Counter[str]  # Those of what is written as code in the prose.
    pasted: Counter[str]  # Those of code blocks and logs.
    pairs: frozenset[str]  # Those that join two words.
    topics: frozenset[str]  # Those of single words, apart from `GENERIC_TERMS`.
    spelling: dict[str, str]  # The words that each term came from.

    # These only raise the rank of the code that has them.
    names: dict[str, float]  # The key of each word, and how certain it is to name a symbol.
    phrases: tuple[str, ...]  # Quoted text and error messages, from anywhere in the task.
    identifiers: tuple[str, ...]  # Names that are written as code, as they are spelled.

    # `named` looks each of these up, and the footer reports those that the packet lacks.
    symbols: tuple[str, ...]  # What the prose gives as one name, such as `Order.total`.
    strings: tuple[str, ...]  # Error messages, and what the prose quotes other than names or paths.

    def terms(self) -> list[str]:
        """Return the terms to search for: the title's first, and those of code blocks last."""
        ordered = (*sorted(self.title), *self.quoted, *self.prose, *self.pasted)
        return list(dict.fromkeys(ordered))[:MOST_TERMS]

    def spelled(self, search_terms: Iterable[str]) -> list[str]:
        """Turn terms back into the task's own words, for showing to a person.

        Generic words are left out. So is a word that is part of another in the result, as "cart"
        is part of `cart_total`.
        """
        telling = [term for term in search_terms if term not in GENERIC_TERMS]
        words = [self.spelling.get(term, term) for term in telling]
        by_key = {key_of(word): word for word in words}
        longest = []
        for key, word in by_key.items():
            if not any(key in other and key != other for other in by_key):
                longest.append(word)
        return longest

    def is_copied_in(self, file_text: str) -> bool:
        """Tell whether more than half of a file is lines of the task.

        Such a file, an exported issue for example, matches best and tells an agent nothing new.
        """
        if len(file_text) >= 2 * len(self.text):
            return False
        lines = (line.strip("# \n") for line in file_text.split("\n"))
        copied = sum(len(line) for line in lines if line in self.text)
        return 2 * copied > len(file_text)


def query_of(task: Task) -> Query:
    """Analyse a task's title, its labels, and the parts of its card that state the work."""
    parts = (part for part in task.parts if part.role in task.brief_roles)
    brief = "\n".join(f"# {part.heading}\n{part.text}" for part in parts)[:LONGEST]
    written_title = task.title[:LONGEST]
    title = " ".join((written_title, *task.labels))
    text = f"{title}\n{brief}"

    prose_lines, block_lines = _prose_and_blocks(brief)
    written = "\n".join([written_title, *prose_lines])
    pasted = "\n".join(dict.fromkeys(block_lines))  # A log repeats its lines.
    inline_code = _inline_code(written)
    cleaned = f"{title}\n{written}\n{pasted}"

    title_terms = Counter((*terms(title), *_pairs(title)))
    prose_terms = Counter((*terms(written), *_pairs(written)))
    all_terms = dict.fromkeys((*terms(cleaned), *title_terms, *prose_terms))
    single_words = set(map(stem, _words(cleaned)))

    subjects = SUBJECT.findall(title)
    functions = [frame.rpartition(".")[2] for frame in FRAME.findall(brief)]
    code = " ".join((inline_code, *functions, *subjects))
    names = _name_certainties(title, written, pasted, code)
    identifiers = [
        word for word in IDENTIFIER.findall(text) if names.get(key_of(word), 0) >= AS_CODE
    ]
    phrases = ["".join(groups).strip() for groups in QUOTED.findall(text)]
    return Query(
        text=text,
        written_title=written_title,
        is_feature=task.kind in ("feature", "story") or bool(FEATURE.search(title)),
        order={term: position for position, term in enumerate(all_terms)},
        title=frozenset(title_terms),
        prose=prose_terms,
        quoted=Counter(terms(inline_code)),
        pasted=Counter(terms(pasted)),
        pairs=frozenset(all_terms.keys() - single_words),
        topics=frozenset((all_terms.keys() & single_words) - GENERIC_TERMS),
        spelling=_spelling(cleaned),
        names=dict(highest_first(names)[:MOST_TERMS]),
        phrases=_first_distinct(phrases, MOST_PHRASES),
        identifiers=_first_distinct(identifiers, MOST_PHRASES),
        symbols=_first_distinct((*subjects, *_symbols(written)), MOST_PHRASES),
        strings=_first_distinct(_strings(written, brief), MOST_STRINGS),
    )


def _first_distinct(texts: Iterable[str], count: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))[:count]


def _inline_code(written: str) -> str:
    """Return what prose has in backticks, and then its other words that are spelled like code."""
    other_words = NAME.findall(IN_BACKTICKS.sub(" ", written))
    code_like = filter(CODE_LIKE.search, other_words)
    return " ".join((*IN_BACKTICKS.findall(written), *code_like))


def _name_certainties(title: str, written: str, pasted: str, code: str) -> dict[str, float]:
    """Map the key of each word to how certain it is that the word names a symbol.

    A word that stands in several places gets the highest value. One that is both in the title and
    written as code gets twice the value of code.
    """
    certainties: dict[str, float] = {}
    for text, certainty in ((written, IN_PROSE), (pasted, IN_BLOCK), (title, IN_TITLE)):
        for key in _keys(text):
            certainties[key] = IN_PROSE if stem(key) in GENERIC_TERMS else certainty
    certainties |= dict.fromkeys(_keys(code), AS_CODE)
    for key in _keys(title):
        if certainties[key] == AS_CODE:
            certainties[key] = 2 * AS_CODE
    return certainties


def _symbols(written: str) -> Iterator[str]:
    """Yield the names in backticks, and then the calls, flags and words that can only be code."""
    for code in IN_BACKTICKS.findall(written):
        symbol = SYMBOL.fullmatch(code.strip())
        if symbol and not FILE_NAME.search(symbol[1]):
            yield symbol[1]
    for word, bracket in BARE_SYMBOL.findall(IN_BACKTICKS.sub(" ", written)):
        is_code = bracket or word.startswith("--") or ONLY_CODE.search(word)
        if is_code and not FILE_NAME.search(word):
            yield word


def _strings(written: str, brief: str) -> Iterator[str]:
    """Yield text in quotation marks, code in backticks that is not one name, and error messages."""
    in_quotes = ["".join(groups) for groups in IN_QUOTES.findall(written)]
    snippets = [
        code for code in IN_BACKTICKS.findall(written) if not SYMBOL.fullmatch(code.strip())
    ]
    for text in (*in_quotes, *snippets, *MESSAGE.findall(brief)):
        text = text.strip().strip("\"'")
        is_path = " " not in text and FILE_NAME.search(text)
        if len(text) >= SHORTEST_STRING and not is_path:
            yield text


def _prose_and_blocks(brief: str) -> tuple[list[str], list[str]]:
    """Return a task's lines of prose, and the lines of its code blocks.

    A bug form's own headings, its sections about the reporter's machine, and lists of versions
    are in neither.
    """
    lines = NOISE.sub(" ", brief).split("\n")
    prose_by_number = dict(prose(lines))
    prose_lines, block_lines = [], []
    in_set_up = False
    for number, line in enumerate(lines, 1):
        is_label = number in prose_by_number and LABEL.match(line)
        if is_label:
            in_set_up = bool(SET_UP.search(line))
        lists_version = len(line.split()) <= VERSION_LINE_WORDS and VERSION.search(line)
        if in_set_up or lists_version or (is_label and FORM.search(line)):
            continue
        if number in prose_by_number:
            prose_lines.append(line)
        else:
            block_lines.append(line)
    return prose_lines, block_lines


def _words(text: str) -> list[str]:
    """Split a text into words in lower case. A name such as `dryRun` gives two."""
    return [word for name in spaced(text).split() for word in words_of(name)]


def _keys(text: str) -> Iterator[str]:
    return filter(None, map(key_of, spaced(text).split()))


def _pairs(text: str) -> Iterator[str]:
    """Yield a term for each two neighbouring words of a line, so that "dry run" finds `dryRun`."""
    for line in spaced(text).split("\n"):
        for left, right in pairwise(filter(None, map(words_of, line.split()))):
            if left[-1] not in STOP_WORDS and right[0] not in STOP_WORDS:
                yield stem(left[-1] + right[0])


def _spelling(text: str) -> dict[str, str]:
    """Map each term to the words that it came from.

    A single word is preferred to a two-word name, and that to two separate words. Each loop runs
    backwards, so that the first occurrence in the text is the one that stays.
    """
    words = _words(text)
    spelling = {}
    for left, right in reversed(list(pairwise(words))):
        spelling[stem(left + right)] = f"{left} {right}"
    for name in reversed(spaced(text).split()):
        if len(words_of(name)) == 2:
            spelling |= dict.fromkeys(terms_of(name), name)
    for word in reversed(words):
        spelling[stem(word)] = word
    return spelling
