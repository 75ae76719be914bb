"""What Vue and Svelte share: a file of script blocks, style blocks and markup.

Nothing here moves a line, so every line number is that of the file itself.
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
# Follows what is taken out of markup, so that a changed word there is a change to the component.
MARKUP_SIGN = ";"


def dialect(expressions: str, respell: Callable[[str], str]) -> Language:
    """Make a language whose markup holds code where the group `code` of `expressions` matches.

    `respell` turns each piece of that code into the names that a script would use.
    """

    def code(text: str) -> str:
        parts, start = [], 0
        for block in BLOCK.finditer(text):
            parts.append(_kept(text[start : block.start()], expressions, respell))
            parts.append(_block_code(block))
            start = block.end()
        return "".join([*parts, _kept(text[start:], expressions, respell)])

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
    """Yield each stretch of markup as `default`: it is the component that importers get."""
    bare = BLOCK.sub(lambda block: "\0" * bool(block["tag"]) + _line_ends(block[0]), text)
    line, counted = 1, 0
    for stretch in re.finditer(r"<[^\0]*[^\0\s]|\{[^\0]*[^\0\s]", bare):
        line += bare.count("\n", counted, stretch.start())
        counted = stretch.start()
        yield Symbol("default", "function", line, line + stretch[0].count("\n"), (line, line))


def imports(source: SourceFile) -> Iterator[Import]:
    yield from javascript.imports(source)
    for block in BLOCK.finditer(source.text):
        if path := re.search(r"""\ssrc=["'](\.[^"']+)""", block["attributes"] or ""):
            yield Import(path[1], source.text.count("\n", 0, block.start()) + 1)


def _block_code(block: re.Match[str]) -> str:
    if not block["tag"]:
        return _line_ends(block[0])
    if block["tag"] == "style" or not block["content"]:
        return _kept(block[0], r"v-bind\((?P<code>[^()\n]*+)\)", str)
    text = block.string
    before, after = (
        text[block.start() : block.start("content")],
        text[block.end("content") : block.end()],
    )
    return _signed(before) + block["content"] + _signed(after)


def _kept(text: str, expressions: str, respell: Callable[[str], str]) -> str:
    parts, start = [], 0
    for found in re.finditer(expressions, text):
        parts += [_signed(text[start : found.start("code")]), respell(found["code"])]
        start = found.end("code")
    return "".join([*parts, _signed(text[start:])])


def _signed(text: str) -> str:
    return re.sub(r"\S.*", MARKUP_SIGN, text)


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")
