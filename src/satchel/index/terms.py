"""Turn text into search terms, in the same way for code, tasks and commit messages.

A text is split into names, a name into words, and each word is reduced to its stem. So
`parseHeaders` in code matches "parsing the header" in a task. Every name of every indexed file
passes through here, which is why the results are cached.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from satchel.records.patterns import lazy_pattern

try:
    from Stemmer import Stemmer  # type: ignore[import-not-found]
except ImportError:  # PyStemmer has no wheels for the newest Python.
    from satchel.index.plain_stemmer import Stemmer

LONGEST_NAME = 80  # Anything longer is data: a hash, or an encoded image.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be because been being but by can could did do does
        each for from had has have here how i if in into is it its just may me might must my no not
        now of on only or our self should so some still such than that the their them then there
        these they this those to us very was we were what when where which while who why will with
        would you your
        без бы был была были было во вот все вы да для до его ее если есть же за из или их как
        когда ли мы на не нет но он она они от по под при со так там то уже что чтобы это этот""",
    )
)
# One word of a name: a run of capitals, a word with at most one capital, or a long number.
WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W\d_A-Z]+\d*|\d{3,}")
UNSPACED = lazy_pattern(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")  # Chinese, Japanese, Korean.
FIRST_UNSPACED = "\u3040"
# A word, with the vowel signs of India's scripts.
LETTERS = lazy_pattern(r"[\w\u0900-\u0963\u0966-\u0dff]+")
CYRILLIC = lazy_pattern(r"[\u0400-\u04ff]")
# A table for `bytes.translate`. It turns ASCII signs, except `_` and `-`, into spaces (32).
SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_-\n" else 32 for byte in range(256)
)


def spaced(text: str) -> str:
    """Replace punctuation with spaces, so that `split` gives the names in a text.

    Line ends are kept. Translating the bytes is far quicker than using a pattern.
    """
    return text.encode(errors="replace").translate(SEPARATORS).decode()


def words_of(name: str) -> tuple[str, ...]:
    """Split `parseHTTPHeader` or `parse-http_header` into words in lower case."""
    if not name.isascii():
        return _words_beyond_ascii(name)
    return tuple(map(str.lower, WORD.findall(name))) if len(name) <= LONGEST_NAME else ()


def _words_beyond_ascii(name: str) -> tuple[str, ...]:
    """Split a name that has characters outside ASCII into words.

    Chinese, Japanese and Korean text is not split at word breaks. Instead, each two characters in a
    row count as a word.
    """
    name = unicodedata.normalize("NFKC", name)
    pairs = []
    if max(name) >= FIRST_UNSPACED:  # The pattern is slow to compile, and an accent needs none.
        pairs = [a + b for run in UNSPACED.findall(name) for a, b in pairwise(run)]
        name = UNSPACED.sub(" ", name)
    words = [word for run in LETTERS.findall(name) for word in _split_at_capitals(run)]
    return (*map(flattened, words), *pairs)


def _split_at_capitals(name: str) -> list[str]:
    """Split a camel-case name in any alphabet into words.

    `WORD` knows only the capitals of ASCII. So it is run on a copy in which every capital is `A`
    and every other character outside ASCII is `a`, and the name is cut at the same offsets.
    """
    copy = "".join(map(_ascii_stand_in, name))
    return [name[word.start() : word.end()] for word in WORD.finditer(copy)]


def _ascii_stand_in(character: str) -> str:
    if character.isupper():
        return "A"
    return character if character.isascii() else "a"


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """Reduce an English or Russian word in lower case to its stem."""
    # A stemmer keeps state, so threads cannot share one; a new one costs next to nothing.
    stemmed: str = Stemmer("english", 0).stemWord(word)
    if not stemmed.isascii() and CYRILLIC.search(stemmed):
        stemmed = Stemmer("russian", 0).stemWord(stemmed)
    return stemmed


@lru_cache(maxsize=100_000)
def terms_of(name: str) -> tuple[str, ...]:
    """Return the search terms of one name, without repeats.

    They are the stems of its words, except stop words and single letters, and the stem of each two
    neighbouring words joined together. The pairs are what let "dry run" in a task find `dryRun`,
    `dry_run` and `--dry-run`.
    """
    words = words_of(name)
    stems = {stem(word): None for word in words if len(word) > 1 and word not in STOP_WORDS}
    for first, second in pairwise(words):
        stems[stem(first + second)] = None
    return tuple(stems)


def terms(text: str) -> list[str]:
    """Return the terms of a text in order, with repeats."""
    return [term for name in spaced(text).split() for term in terms_of(name)]


def flattened(text: str) -> str:
    """Normalise a text so that a substring search can find the `common_prefix` of a term in it."""
    return text.lower().replace("_", "").replace("ё", "е")


def common_prefix(term: str) -> str:
    """Return what every word with this stem starts with: `quer` for `queri`."""
    return term.removesuffix("i")


@lru_cache(maxsize=10_000)
def key_of(name: str) -> str:
    """Return what every spelling of a name shares: `toJSON` and `to_json` give `tojson`."""
    return "".join(words_of(name))
