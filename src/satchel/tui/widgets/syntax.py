"""Syntax colours for quoted text. Pygments loads on first use."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from satchel.records.packet import Item
from satchel.tui.widgets.pager import TAB
from satchel.tui.widgets.paint import Line, StyledText, plain

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Past these, text stays plain: some lexers take seconds on a long line.
LONGEST_LINE, LONGEST_TEXT = 500, 100_000
CUT_MARK = re.compile(r"\[cut: .*\]$")
ROLES = {
    "Comment": "comment",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Name.Function": "name",
    "Name.Class": "name",
    "Name.Tag": "name",
    "Name.Decorator": "number",
    "Name.Builtin": "source",
    "Generic.Heading": "bold",
    "Generic.Subheading": "bold",
    "Generic.Strong": "bold",
    "Generic.Inserted": "good",
    "Generic.Deleted": "error",
}


def block_lines(item: Item) -> list[Line]:
    """Colour an item's block: the quoted text by its language, and satchel's own lines dimly."""
    texts = item.text.expandtabs(TAB).split("\n")
    last = item.text.rstrip("\n").count("\n")
    first = 2 if texts[0].startswith("#") else 1  # Markdown has a fence below the heading.
    numbers = [number for number in range(first, last) if not CUT_MARK.match(texts[number])]
    quoted = coloured([texts[number] for number in numbers], suffix_of(item))
    lines: list[Line] = [[(text, "frame")] for text in texts]
    for number, line in zip(numbers, quoted, strict=True):
        lines[number] = line
    return lines


def suffix_of(item: Item) -> str:
    """Return the file suffix that decides how an item is coloured, even if it is in no file."""
    if item.candidate.kind == "diff":
        return "diff"
    if suffix := item.candidate.path.rpartition(".")[2]:
        return suffix
    return "txt" if item.section == "evidence" else "md"


def coloured(texts: list[str], suffix: str) -> list[Line]:
    """Colour lines. Each keeps exactly its text, whatever the lexer does."""
    lexer = _lexer(suffix.lower())
    if lexer is None:
        return [[(text, "")] for text in texts]
    source = "".join(f"{text}\n" if len(text) <= LONGEST_LINE else "\n" for text in texts)
    lines: list[list[StyledText]] = [[]]
    for token, value in lexer.get_tokens(source[:LONGEST_TEXT]):
        first, *others = value.split("\n")
        role = _role(str(token))
        lines[-1].append((first, role))
        lines += [[(text, role)] for text in others]
    lines += [[]] * len(texts)  # For the text that the lexer was not given.
    pairs = zip(texts, lines, strict=False)
    return [line if plain(line) == text else [(text, "")] for text, line in pairs]


@cache
def _role(token: str) -> str:
    return next((role for name, role in ROLES.items() if token.startswith(f"Token.{name}")), "")


@cache
def _lexer(suffix: str) -> Lexer | None:
    """Return the lexer for a suffix. Of several, one that has the suffix as a name is preferred."""
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Not get_lexer_for_filename, which compiles a thousand patterns and scans for plugins.
    named_after_it, others = [], []
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        if names and f"*.{suffix}" in patterns:
            if suffix in names:
                named_after_it.append(names[0])
            else:
                others.append(names[0])
    candidates = named_after_it or others
    return get_lexer_by_name(min(candidates), stripnl=False) if candidates else None
