"""Where a value starts and ends: in quotes, bare, in an expression, or on the lines below."""

import re
from collections.abc import Iterator

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.scanned import Offsets
from satchel.sources.secrets.values import Grade

# The first is how a shell command spells a quote inside quotes.
QUOTE = r"""(?:'"'"'|["]{3}|[']{3}|\\?["'`])"""
STRING = lazy_pattern(
    rf"(?:[bru@LN$]|br|rb)?(?P<quote>{QUOTE})(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\r\n])){{0,9000}}+)"
    r"(?P=quote)(?![A-Za-z\d])"
)
WORD = lazy_pattern(r"""(?:[^\s"'`\\<]){1,9000}""")
NEXT_IN_QUERY = lazy_pattern(r"&|[;,](?=[\w.-]+=|[A-Z][a-z]+$)")
# Outside a query, `&` may be one more sign in a password.
NEXT_SETTING = lazy_pattern(r"[;,](?=[\w.-]+=|[A-Z][a-z]+$)|&&$|&(?=[a-z_]*[aeiou][a-z_]{2,}=)")
QUOTED_SETTING = lazy_pattern(r"""(?:\benv|\s-e) ["']$""")
REST_OF_LINE = lazy_pattern(r"(?:&\w+ +|!!\w+ +)?((?:(?! [#;])[^\r\n]){1,9000})")
BLOCK_START = lazy_pattern(r"(?:[|>][+-]?|\\|\"{3}|'{3})?[ \t]*\r?\n")
BLOCK_LINE = lazy_pattern(r"""([+-]?[ \t]*(?:- +)?)["']?([^\s"']+?)["']?,?[ \t]*(?:\r?\n|\Z)""")
# What stands before a string that is the whole value: a fallback's operator, or a mere wrapper.
FALLBACK = lazy_pattern(
    r"(?:\|\||\?\?|\?:|\bor|\belse|\bdefault ?[=:(]|^\(|^\[\]byte\("
    r"""|(?i:env|env(?:iron)?\.(?:get|fetch))\(["']\w+["'],"""
    r"|\b(?:Secret\w*(?:::\w+)?|Some|String|String::from|Buffer\.from|[Gg]etBytes)\()\s*$"
)
# What follows fills a gap in other text, such as a prompt, and so is not the whole value.
FORMATTING = lazy_pattern(r"""["')]\s*%\s*\(|(?i:format!?|printf)\(""")
BRANCH = lazy_pattern(r"\s\?\s+(?:[^?]*\s:\s+)?$")  # What stands before a string in `a ? b : c`.
COLLECTION = lazy_pattern(r"[\[{][^\[\]{}()]{1,2000}[\]}]")
MEMBER = lazy_pattern(r"""(["'])([^"'\s]+)\1(?=\s*[,\]}])""")
ENTRY = lazy_pattern(r"""\r?\n( +)[\w.@-]+: ["']?([^\s"']+)["']?(?=\r?\n|\Z)""")
LONGEST_EXPRESSION = 2000  # Characters.


def quoted_value(text: str, at: int) -> Offsets | None:
    """Return what stands between the quotes, if a string starts at an offset."""
    found = STRING.match(text, at)
    return found.span("value") if found else None


def bare_value(text: str, at: int, before: str, *, whole_line: bool) -> Offsets | None:
    """Return a value that has no quotes: one word, or all of the line but its comment.

    `before` is the line up to the value's name. It shows whether the value is one of several, as
    in a query, a connection string or a pair of braces.
    """
    if whole_line:
        return _rest_of_line(text, at)
    if QUOTED_SETTING.search(before):  # `env 'PASSWORD=two words'`
        end = text.find(before[-1], at, at + 200)
        if end > at and "\n" not in text[at:end]:
            return at, end
    found = WORD.match(text, at)
    if not found:
        return None
    if text.startswith("<", found.end()) and not text.startswith("</", found.end()):
        return None  # A generic type.
    value = _value_in_word(found[0], before)
    return (at, at + len(value)) if value else None


def _rest_of_line(text: str, at: int) -> Offsets | None:
    found = REST_OF_LINE.match(text, at)
    if not found or re.match(r"[*&][\w-]+\s*$|![A-Za-z]+ ", found[1]):
        return None  # An alias, an anchor or a tag of YAML.
    return found.start(1), found.start(1) + len(found[1].rstrip().removesuffix(","))


def _value_in_word(word: str, before: str) -> str:
    """Cut a word where the next setting or punctuation starts; empty if it is no value."""
    in_query = before.endswith(("?", "&", ";"))
    value = (NEXT_IN_QUERY if in_query else NEXT_SETTING).split(word, maxsplit=1)[0]
    if before.endswith(("${", "{")):
        value = value.partition("}")[0]
    if re.match(r"[\w.:!?]*[a-z!][(\[]|[(\[{]", value) and len(value) < 40:
        return ""  # A call or a collection.
    if value.endswith("...") and len(value) < 16:
        return ""  # Only a key's prefix, to show what goes here.
    return value.rstrip(".,;:)]}>")


def block_values(text: str, at: int, indent: int) -> list[Offsets]:
    """Return the values that stand one to a line below a name, as in a YAML list or block."""
    opening = BLOCK_START.match(text, at)
    if not opening:
        return []
    spans = []
    at = opening.end()
    while (line := BLOCK_LINE.match(text, at)) and len(line[1]) > indent:
        if line[2].endswith(":") or re.search(r"=[^=]", line[2]):
            break  # A setting with a name of its own.
        spans.append(line.span(2))
        at = line.end()
    return spans


def members(text: str, at: int, indent: int) -> list[Offsets]:
    """Return the values of a flat list or mapping: in brackets, or on indented lines below."""
    if found := COLLECTION.match(text, at):
        return [each.span(2) for each in MEMBER.finditer(text, *found.span())]
    spans = []
    while (line := ENTRY.match(text, at)) and len(line[1]) > indent:
        spans.append(line.span(2))
        at = line.end()
    return spans


def strings(text: str, at: int) -> Iterator[tuple[Offsets, Grade]]:
    """Yield each string in the expression at an offset, with the least grade that makes it secret.

    A fallback, as in `env.KEY || "x"`, stands for the whole value. An argument may be anything.
    The expression ends with its line unless a bracket or an operator is open, and at a block,
    which has names of its own.
    """
    start, depth = at, 0
    marks = re.compile(rf"{QUOTE}|[()\[\]{{}},;\n]|=>|\s#|\s//")
    while found := marks.search(text, at, start + LONGEST_EXPRESSION):
        mark, at = found[0], found.end()
        so_far = text[start : found.start()]
        if mark in "([":
            depth += 1
        elif mark in ")]":
            depth -= 1
        elif string := STRING.match(text, found.start()):
            at = string.end()
            if least := _least_grade_after(so_far):
                yield string.span("value"), least
        elif mark == "\n":
            if not (depth or _goes_on(so_far, text[at : at + 80])):
                return
        elif mark != "," or not depth:
            return
        if depth < 0:
            return


def _least_grade_after(expression: str) -> Grade | None:
    """Grade a string by what stands before it. None if that gives it a name of its own."""
    if FORMATTING.search(expression):
        return Grade.RANDOM
    if FALLBACK.search(expression):
        return Grade.WORDS
    if BRANCH.search(expression):
        return Grade.MIXED
    return None if re.search(r"\w ?[=:] ?$", expression) else Grade.RANDOM


def _goes_on(expression: str, next_line: str) -> bool:
    """Tell whether an expression with no open bracket continues past the end of its line."""
    if expression.strip() in ("", "\\") or FALLBACK.search(expression):
        return True
    return next_line.lstrip().startswith(("||", "??"))
