"""What Vue and Svelte share: a file of script blocks, style blocks and markup.

The scripts are parsed as TypeScript. The markup is not parsed, but the expressions in it are kept
as code, so that a name that only the template uses is still found. Nothing here moves a line, so
every line number is that of the file itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from satchel.index.language import Language, SourceFile
from satchel.index.languages import javascript, typescript
from satchel.records.code import Import, Symbol
from satchel.records.patterns import lazy_pattern

# A value may hold a `>`, as in `generic="T extends A<B>"`.
ATTRIBUTES = r"""(?:[^<>"']++|"[^"]*+"|'[^']*+'){0,40}+"""
BLOCK = lazy_pattern(
    r"<!--[\s\S]*?(?:-->|\Z)"
    rf"|<(?P<tag>script|style)(?=[\s>])(?P<attributes>{ATTRIBUTES})"
    r"(?:(?<=/)>|>(?P<content>[\s\S]*?)(?:</(?P=tag)\s*>|\Z))"
)
# Replaces markup that is not code. A blank line would pass for a comment, and an edit to it would
# not count as a change to the component.
MASK = ";"


def dialect(expressions: str, respell: Callable[[str], str]) -> Language:
    """Return the `Language` for one kind of component file.

    `expressions` is a pattern whose group `code` matches the code in markup. `respell` turns each
    such piece of code into the names that a script would use.
    """

    def code(text: str) -> str:
        parts, start = [], 0
        for block in BLOCK.finditer(text):
            parts.append(_expressions_only(text[start : block.start()], expressions, respell))
            parts.append(_block_code(block))
            start = block.end()
        return "".join([*parts, _expressions_only(text[start:], expressions, respell)])

    return replace(
        typescript.LANGUAGE, prepare=scripts_only, extract=code, outside=markup, imports=imports
    )


def scripts_only(data: bytes) -> bytes:
    """Blank all but the content of the script blocks, byte for byte."""
    text = data.decode("latin-1")
    parts, start = [], 0
    for block in BLOCK.finditer(text):
        if block["tag"] == "script" and block["content"]:
            parts += [re.sub(r".", " ", text[start : block.start("content")]), block["content"]]
            start = block.end("content")
    return "".join(parts).encode("latin-1")


def markup(text: str) -> Iterator[Symbol]:
    """Yield a symbol for each stretch of markup between the script and style blocks.

    Each is named `default`, because the markup is part of the component that the file exports.
    """
    # Each block is reduced to a NUL, which ends a stretch, and its line breaks.
    bare = BLOCK.sub(lambda block: "\0" * bool(block["tag"]) + _line_ends(block[0]), text)
    line, counted = 1, 0
    for stretch in re.finditer(r"<[^\0]*[^\0\s]|\{[^\0]*[^\0\s]", bare):
        line += bare.count("\n", counted, stretch.start())
        counted = stretch.start()
        yield Symbol("default", "function", line, line + stretch[0].count("\n"), (line, line))


def imports(source: SourceFile) -> Iterator[Import]:
    """Yield the scripts' imports, and the files that a block loads with `src="./..."`."""
    yield from javascript.imports(source)
    for block in BLOCK.finditer(source.text):
        if path := re.search(r"""\ssrc=["'](\.[^"']+)""", block["attributes"] or ""):
            yield Import(path[1], source.text.count("\n", 0, block.start()) + 1)


def _block_code(block: re.Match[str]) -> str:
    """Return the code in a match of `BLOCK`, which is a comment, a style or a script."""
    if not block["tag"]:
        return _line_ends(block[0])
    if block["tag"] == "style" or not block["content"]:
        return _expressions_only(block[0], r"v-bind\((?P<code>[^()\n]*+)\)", str)
    text = block.string
    opening_tag = text[block.start() : block.start("content")]
    closing_tag = text[block.end("content") : block.end()]
    return _masked(opening_tag) + block["content"] + _masked(closing_tag)


def _expressions_only(text: str, expressions: str, respell: Callable[[str], str]) -> str:
    """Keep the code in some markup, and mask everything else."""
    parts, start = [], 0
    for match in re.finditer(expressions, text):
        parts += [_masked(text[start : match.start("code")]), respell(match["code"])]
        start = match.end("code")
    return "".join([*parts, _masked(text[start:])])


def _masked(text: str) -> str:
    """Replace the content of each line that is not blank with `MASK`."""
    return re.sub(r"\S.*", MASK, text)


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")
