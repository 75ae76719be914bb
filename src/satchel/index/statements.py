"""Find statements by their indentation, in any language and in settings files.

The parsers only report definitions. This is how the code between them, and inside a long one,
is cut without breaking a statement.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from satchel.records.code import Span, Symbol
from satchel.records.patterns import lazy_pattern

# A line that starts with one of these belongs to the line below it.
COMMENT_OR_DECORATOR = ("#", "//", "/*", "*", "@", "--", "<!--")
# A line that continues the statement above it, as `else` or `.then(...)` does.
CONTINUES = lazy_pattern(r"\}?\s*+(?:else|elif|elsif|except|catch|finally|rescue)\b|\??\.\w")
# A line that cannot start a statement, because it opens with a bracket, an operator or `end`.
CLOSES = lazy_pattern(r"[)\]}{>?:]|&&|\|\||</|/>|end\b|fi\b|done\b|esac\b")
LONG_QUOTES = ('"""', "'''", "`")
# Those, and what may hold one without opening a string: a short string, a pattern or a comment.
QUOTED = lazy_pattern(
    r"\"\"\"|'''|`|\"(?:[^\"\\]|\\.)*+\"|'(?:[^'\\]|\\.)*+'|[(=] ?/(?:[^/\\]|\\.)++/| (?://|#) .*"
)
ESCAPE = lazy_pattern(r"\\[\\`\"']")
DEFINITION = lazy_pattern(r"\s*+(?:async |local )?(def|function|func|fn|sub|class) ([\w.]+)")
SHELL_FUNCTION = lazy_pattern(r"(\w[\w-]*+) ?\(\) \{")
# A test, a command or a route: a call that takes a title, and further on a function.
TITLED_CALL = lazy_pattern(
    r"\s*+(?!(?:if|for|while|return|await|switch)\b)(\w[\w.\s(]{0,120}?)[ (]\s*+(['\"`])(.+?)\2"
)
CALLBACK = lazy_pattern(r"=> \{|\bfunc(?:tion)? ?\(| do\b[ |\w,]{0,80}+$", re.MULTILINE)
SUITES = ("describe", "context", "suite")
KEY = lazy_pattern(r"\s*+['\"]?([\w.$@/-]{1,60})['\"]?:\s*+[\[{]?$")
LONGEST_LINE = 2_000  # Characters. A longer line is data, and is not looked into.
LONGEST_TITLE = 60
LONGEST_SIGNATURE = 40  # Lines.


def statements(lines: Sequence[str], span: Span) -> list[Span]:
    """Split a span of lines into statements, and return their spans.

    It is cut wherever one of its least indented statements starts. The first line's indentation is
    not counted, so a span that is one long statement gives the statements inside it.
    """
    depths = _depths(lines, span)
    least = min(depths.values(), default=0)
    starts = [span[0], *(number for number, depth in depths.items() if depth == least)]
    return [(start, after - 1) for start, after in pairwise([*starts, span[1] + 1])]


def definition_in(lines: Sequence[str], span: Span) -> Symbol | None:
    """Return a symbol for a statement if it defines a function, a class, a test or a command.

    A call with a title and a callback, such as `it("adds up", () => {`, is named by its title.
    """
    first, last = span
    opening = _opening(lines, span)
    text = "".join(lines[opening - 1 : last])
    if match := DEFINITION.match(text):
        name, is_class = match[2], match[1] == "class"
    elif match := SHELL_FUNCTION.match(text):
        name, is_class = match[1], False
    elif (match := TITLED_CALL.match(text)) and CALLBACK.search(text):
        name, is_class = match[3][:LONGEST_TITLE], any(word in match[1] for word in SUITES)
    else:
        return None
    signature = (opening, _signature_end(lines, opening, last))
    return Symbol(name, "class" if is_class else "function", first, last, signature)


def setting_in(lines: Sequence[str], span: Span) -> Symbol | None:
    """Return a symbol for a statement of YAML or JSON if it is a key with a block of values."""
    opening = _opening(lines, span)
    key = KEY.match(lines[opening - 1])
    return Symbol(key[1], "section", *span, (opening, opening)) if key else None


def _depths(lines: Sequence[str], span: Span) -> dict[int, int]:
    """Map each line that could start a statement, except the span's first, to its depth.

    The depth is twice the indentation, plus one for a line such as `else`. That makes an `else`
    deeper than its `if`, so that the two are kept together.

    This loop runs for every line between a file's definitions, so its steps are not separate calls.
    """
    depths = {}
    open_quote = ""  # The quote of the multi-line string that the line is in.
    decorating = False  # Whether the line is among a decorator's arguments.
    above = ""  # The previous line, without its indentation.
    for number in range(span[0], span[1] + 1):
        line = lines[number - 1]
        text = line.lstrip()
        attached = decorating or above.startswith(COMMENT_OR_DECORATOR) or above.endswith("\\\n")
        if number > span[0] and text and not (open_quote or attached or CLOSES.match(text)):
            depths[number] = 2 * (len(line) - len(text)) + bool(CONTINUES.match(text))
        if open_quote or not text.startswith(COMMENT_OR_DECORATOR):
            open_quote = _quote_left_open(text, open_quote)
        if text.startswith("@"):
            decorating = text.count("(") > text.count(")")
        elif decorating and above.startswith(")"):
            decorating = False
        above = text
    return depths


def _quote_left_open(text: str, open_quote: str) -> str:
    """Return the quote of the string that is still open at the end of a line, if there is one.

    `open_quote` is the same for the line before. Indentation means nothing inside such a string.
    """
    if len(text) > LONGEST_LINE or not any(quote in text for quote in LONG_QUOTES):
        return open_quote
    while text:
        if open_quote:
            _, closed, text = ESCAPE.sub("", text).partition(open_quote)
            if closed:
                open_quote = ""
        elif match := QUOTED.search(text):
            open_quote = match[0] if match[0] in LONG_QUOTES else ""
            text = text[match.end() :]
        else:
            break
    return open_quote


def _opening(lines: Sequence[str], span: Span) -> int:
    """Return a statement's first line after its comments and decorators."""
    opening, last = span
    while opening < last and lines[opening - 1].lstrip().startswith(COMMENT_OR_DECORATOR):
        opening += 1
    if opening > span[0] and lines[opening - 2].lstrip().startswith("@"):
        # A decorator's arguments may span lines.
        for below in range(opening, min(last, opening + LONGEST_SIGNATURE) + 1):
            if DEFINITION.match(lines[below - 1]):
                return below
    return opening


def _signature_end(lines: Sequence[str], opening: int, last: int) -> int:
    """Return the line that opens a definition's body, or `opening` if none is found."""
    for number in range(opening, min(last, opening + LONGEST_SIGNATURE) + 1):
        if lines[number - 1].rstrip().endswith((":", "{", " do")):
            return number
    return opening
