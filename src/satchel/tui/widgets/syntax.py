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
OWN_LINE = re.compile(r"\[cut: .*\]$")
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
    quoted = [n for n in range(first, last) if not OWN_LINE.match(texts[n])]
    lines: list[Line] = [[(text, "frame")] for text in texts]
    for n, line in zip(quoted, coloured([texts[n] for n in quoted], suffix_of(item)), strict=True):
        lines[n] = line
    return lines


def suffix_of(item: Item) -> str:
    if item.candidate.kind == "diff":
        return "diff"
    return item.candidate.path.rpartition(".")[2] or ("txt" if item.section == "evidence" else "md")


def coloured(texts: list[str], suffix: str) -> list[Line]:
    """Colour lines. Each keeps exactly its text, whatever the lexer does."""
    lexer = _lexer(suffix.lower())
    source = "".join(f"{text}\n" if len(text) <= LONGEST_LINE else "\n" for text in texts)
    lines: list[list[StyledText]] = [[]]
    for token, value in lexer.get_tokens(source[:LONGEST_TEXT]) if lexer else ():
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
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    # Not get_lexer_for_filename, which compiles a thousand patterns and scans for plugins.
    known = [
        (suffix not in names, names[0])
        for _, names, patterns, _ in get_all_lexers(plugins=False)
        if names and f"*.{suffix}" in patterns
    ]
    return get_lexer_by_name(min(known)[1], stripnl=False) if known else None
