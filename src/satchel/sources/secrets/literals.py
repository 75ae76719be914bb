"""Finds where a value starts and ends: in quotes, bare, in an expression, or on the lines below.

Each function is given the offset just after a connector such as `=`. Whether the value is a secret
is for `assignments` to decide.
"""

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
# What opens a string or a bracket, closes a bracket, or may end an expression.
DELIMITER = lazy_pattern(rf"{QUOTE}|[()\[\]{{}},;\n]|=>|\s#|\s//")
LONGEST_EXPRESSION = 2000  # Characters.


def quoted_value(text: str, offset: int) -> Offsets | None:
    """Return what stands between the quotes, if a string starts at an offset."""
    string = STRING.match(text, offset)
    return string.span("value") if string else None


def bare_value(text: str, offset: int, before: str, *, whole_line: bool) -> Offsets | None:
    """Return a value that has no quotes: one word, or all of the line but its comment.

    `before` is the line up to the value's name. It shows whether the value is one of several, as
    in a query, a connection string or a pair of braces.
    """
    if whole_line:
        return _rest_of_line(text, offset)
    if QUOTED_SETTING.search(before):  # `env 'PASSWORD=two words'`
        end = text.find(before[-1], offset, offset + 200)
        if end > offset and "\n" not in text[offset:end]:
            return offset, end
    word = WORD.match(text, offset)
    if not word:
        return None
    if text.startswith("<", word.end()) and not text.startswith("</", word.end()):
        return None  # A generic type.
    value = _value_in_word(word[0], before)
    return (offset, offset + len(value)) if value else None


def _rest_of_line(text: str, offset: int) -> Offsets | None:
    """Return the rest of a setting's line, without its comment or a trailing comma."""
    rest = REST_OF_LINE.match(text, offset)
    if not rest or re.match(r"[*&][\w-]+\s*$|![A-Za-z]+ ", rest[1]):
        return None  # An alias, an anchor or a tag of YAML.
    value = rest[1].rstrip().removesuffix(",")
    return rest.start(1), rest.start(1) + len(value)


def _value_in_word(word: str, before: str) -> str:
    """Cut a word where the next setting or punctuation starts; empty if it is no value."""
    in_query = before.endswith(("?", "&", ";"))
    separator = NEXT_IN_QUERY if in_query else NEXT_SETTING
    value = separator.split(word, maxsplit=1)[0]
    if before.endswith(("${", "{")):
        value = value.partition("}")[0]
    if re.match(r"[\w.:!?]*[a-z!][(\[]|[(\[{]", value) and len(value) < 40:
        return ""  # A call or a collection.
    if value.endswith("...") and len(value) < 16:
        return ""  # Only a key's prefix, to show what goes here.
    return value.rstrip(".,;:)]}>")


def block_values(text: str, offset: int, indent: int) -> list[Offsets]:
    """Return the values that stand one to a line below a name, as in a YAML list or block."""
    opening = BLOCK_START.match(text, offset)
    if not opening:
        return []
    spans = []
    offset = opening.end()
    while line := BLOCK_LINE.match(text, offset):
        margin, value = line.groups()
        if len(margin) <= indent:
            break
        if value.endswith(":") or re.search(r"=[^=]", value):
            break  # A setting with a name of its own.
        spans.append(line.span(2))
        offset = line.end()
    return spans


def members(text: str, offset: int, indent: int) -> list[Offsets]:
    """Return the values of a flat list or mapping: in brackets, or on indented lines below."""
    if collection := COLLECTION.match(text, offset):
        return [member.span(2) for member in MEMBER.finditer(text, *collection.span())]
    spans = []
    while (line := ENTRY.match(text, offset)) and len(line[1]) > indent:
        spans.append(line.span(2))
        offset = line.end()
    return spans


def strings(text: str, offset: int) -> Iterator[tuple[Offsets, Grade]]:
    """Yield each string in the expression at an offset, with the least grade that makes it secret.

    A fallback, as in `env.KEY || "x"`, is the whole value, so a low grade is enough. The argument
    of a call may be anything, so it must look random.

    The expression ends with its line, unless a bracket or an operator is open. It also ends at a
    `{`, since what follows has names of its own.
    """
    start, depth = offset, 0
    while match := DELIMITER.search(text, offset, start + LONGEST_EXPRESSION):
        delimiter, offset = match[0], match.end()
        so_far = text[start : match.start()]
        if delimiter in "([":
            depth += 1
        elif delimiter in ")]" and depth:
            depth -= 1
        elif string := STRING.match(text, match.start()):
            offset = string.end()
            if least := _least_grade_after(so_far):
                yield string.span("value"), least
        elif delimiter == "\n":
            if not (depth or _continues(so_far, text[offset : offset + 80])):
                return
        elif delimiter != "," or not depth:
            return


def _least_grade_after(expression: str) -> Grade | None:
    """Return the grade that a string must reach, given the expression before it.

    The result is None if the string has a name of its own, as a keyword argument does.
    """
    if FORMATTING.search(expression):
        return Grade.RANDOM
    if FALLBACK.search(expression):
        return Grade.WORDS
    if BRANCH.search(expression):
        return Grade.MIXED
    if re.search(r"\w ?[=:] ?$", expression):
        return None
    return Grade.RANDOM


def _continues(expression: str, next_line: str) -> bool:
    """Tell whether an expression with no open bracket continues past the end of its line."""
    if expression.strip() in ("", "\\") or FALLBACK.search(expression):
        return True
    return next_line.lstrip().startswith(("||", "??"))
