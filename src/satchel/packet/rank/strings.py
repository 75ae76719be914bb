"""Search the project's files for a string that a task quotes, such as an error message."""

import re
from collections.abc import Iterator

from satchel.index.terms import terms, words_of
from satchel.packet.rank.ranking import Ranking
from satchel.packet.rank.shortlist import is_record_or_rule
from satchel.records.patterns import lazy_pattern

COMMON_WORD = 12  # Files. One word that is in more of them points to none.
MOST_FILES = 30  # That are read to find one string.
MOST_FILES_FOR_TITLE = 200
FEWEST_WORDS = 3  # A shorter part of a message could be from any other.
MARKDOWN_ESCAPE = lazy_pattern(r"\\([][_*#`<>|])")
# A word that a program may have filled into a message: it has a digit, a slash, a quote or a dot.
VALUE = lazy_pattern(r"""(?<!\S)\S*?(?:[\d/'"`]|\w\.\w)\S*""")
# Where a format string takes such a word: `{name}`, `${name}`, `%s` or `$name`, perhaps in quotes.
PLACEHOLDER = r"""[\\'"`(]{0,2}(?:[$#]?\{[\w.:!?#]{0,60}\}|[%$][\w.()]{1,30})[\\'"`).,:]{0,3}"""
# Where a string goes on in the next line: two literals, perhaps with an operator between them, or a
# backslash inside one.
WRAP = r"""(?:["'`][ \t+.\\]{0,4}\n[ \t+.]{0,200}[A-Za-z$@]{0,2}["'`]|\\\n[ \t]{0,200})"""

Line = tuple[str, int]  # A path and a line number.


def as_in_the_code(ranking: Ranking, text: str) -> tuple[str, list[Line] | None]:
    """Return the spelling of a quoted string that the project has, and the lines that hold it.

    If it has none, the string is returned as it is. An empty list then means that the project lacks
    it, which the footer reports, and None that there is nothing to report.
    """
    lines = _occurrences(ranking, text)
    if lines:
        return text, lines
    for spelling in _other_spellings(ranking, text):
        if found := _occurrences(ranking, spelling):
            return spelling, found
    if lines is None or not _is_worth_reporting(ranking, text):
        return text, None
    return text, []


def _other_spellings(ranking: Ranking, text: str) -> Iterator[str]:
    """Yield a string without Markdown's escapes, and then as code would write that message.

    A task quotes a message as it was printed, `Gave up after 3 tries`. The code may have it as a
    format string, `Gave up after {count} tries`, or else have only a part, `Gave up after`.
    """
    unescaped = MARKDOWN_ESCAPE.sub(r"\1", text)
    if unescaped != text:
        yield unescaped
    yield from _as_literal(ranking, unescaped)
    fixed = max((part.strip() for part in VALUE.split(unescaped)), key=len)
    if fixed != unescaped and len(fixed.split()) >= FEWEST_WORDS:
        yield fixed
        yield from _as_literal(ranking, fixed)


def _as_literal(ranking: Ranking, message: str) -> Iterator[str]:
    """Find a message with placeholders for its values, or wrapped, and yield its longest line."""
    words = message.split()
    if len(words) < FEWEST_WORDS:
        return
    pattern = f"(?: {WRAP}|{WRAP} | )".join(map(_word_or_placeholder, words))
    for path in _files_to_read(ranking, VALUE.sub("", message))[:MOST_FILES]:
        if match := re.search(pattern, ranking.reader.whole(path)):
            longest = max((line.strip() for line in re.split(WRAP, match[0])), key=len)
            if len(longest.split()) >= FEWEST_WORDS:
                yield longest


def _word_or_placeholder(word: str) -> str:
    return f"(?:{re.escape(word)}|{PLACEHOLDER})" if VALUE.match(word) else re.escape(word)


def _occurrences(ranking: Ranking, text: str) -> list[Line] | None:
    """List the lines that hold a string: those in code first, then in tests, then in other text.

    None means that the search says nothing: the text is an ordinary word, or it was not found and
    there were too many files to read them all.
    """
    query = ranking.query
    if not terms(text) or _may_be_prose(text, query.text):
        return None
    paths = _files_to_read(ranking, text)
    if len(paths) > COMMON_WORD and len(words_of(text)) == 1:
        return None
    most_files = MOST_FILES_FOR_TITLE if text in query.written_title else MOST_FILES
    lines = _lines_with(ranking, text, paths[:most_files])
    if not lines and len(paths) > most_files:
        return None
    return lines


def _is_worth_reporting(ranking: Ranking, text: str) -> bool:
    """Tell whether the footer should name a string that was not found."""
    # A command or an expression that is not in the code is only an example.
    is_example = " " in text and f"`{text}`" in ranking.query.text
    is_number = not any(map(str.isalpha, text))  # Most often the version that has a bug.
    if is_example or is_number:
        return False
    # Rule files, changelogs and the like are never inferred, but what they have is not missing.
    paths = list(filter(is_record_or_rule, ranking.reader.texts.may_hold(text)))
    return not _lines_with(ranking, text, paths[:MOST_FILES])


def _lines_with(ranking: Ranking, text: str, paths: list[str]) -> list[Line]:
    """List the lines of some files that hold a string. A copy of the task does not count."""
    lines: list[Line] = []
    for path in paths:
        content = ranking.reader.whole(path)
        if text in content and not ranking.query.is_copied_in(content):
            lines += [(path, number) for number in ranking.reader.lines_with(path, text)]
    return lines


def _files_to_read(ranking: Ranking, text: str) -> list[str]:
    """List the files that may hold a string, going by the index. Shortlisted code comes first."""
    reader = ranking.reader
    code = sorted(reader.code.may_hold(text), key=lambda path: path not in ranking.table.rows)
    others = [path for path in reader.texts.may_hold(text) if not is_record_or_rule(path)]
    return [*code, *reader.tests.may_hold(text), *others]


def _may_be_prose(text: str, task_text: str) -> bool:
    """Tell whether a word may be an ordinary proper noun, such as TypeScript, and not code."""
    is_quoted = f"`{text}" in task_text or f'"{text}"' in task_text
    return text.isalpha() and text[0].isupper() and not is_quoted
