"""Read the symbols and imports of one file."""

from __future__ import annotations

import time
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from satchel.index.kinds import LARGEST, suffix_of
from satchel.index.language import DefinitionNode, Language, SourceFile
from satchel.index.language_registry import INTERPRETERS
from satchel.index.languages import language_of
from satchel.index.noise import may_be_noise
from satchel.records.code import Import, Parsed, Symbol
from satchel.records.patterns import lazy_pattern
from satchel.store.cache import Cache, code_stamp

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

# CPU seconds that a file may take: about fifty times what real code does.
BASE_TIME, TIME_PER_CHARACTER = 0.5, 5e-6
STARTUP_TIME = 3.0  # Seconds that a process of its own gets on top, even on a busy machine.
UNPARSED = Parsed(imports=(Import("", 1, kind="unparsed"),))
# With no suffix to go by, such a script is not parsed, though it may import what is.
SCRIPT = lazy_pattern(rf"#!.{{0,80}}\b(?:{INTERPRETERS})")
IMPORT_LINE = lazy_pattern(r"(?:import|from) [\w.]")
CHUNK = 4096
DEEPEST = 60
SHORT_TYPE = 16  # The fields of a type are its interface, so an outline shows this many lines.


def parse(path: str, text: str) -> Parsed:
    """Parse a file by its suffix. Broken code gives what can be read; other text gives nothing."""
    if not language_of(path) or not text:
        return UNPARSED if SCRIPT.match(text) else Parsed()
    if len(text) <= CHUNK or not may_be_noise(text.encode(errors="replace")):
        return _parse_in_time((path, text))

    from satchel.index.workers import run_isolated

    return run_isolated(_parse_in_time, (path, text), _time_limit(text) + STARTUP_TIME) or UNPARSED


def symbols_in(cache: Cache, path: str, text: str) -> Sequence[Symbol]:
    """Parse a file outside the index. A huge one takes seconds, so its symbols are cached."""
    if len(text) <= LARGEST:
        return _recent_symbols(path, text)
    inputs = f"{path} {len(text)} {zlib.crc32(text.encode())} {code_stamp('index')}"
    name = f"symbols-{zlib.crc32(path.encode(errors='replace')) % 16}"
    return cache.one(name, inputs, tuple[Symbol, ...], lambda: parse(path, text).symbols)


@lru_cache(maxsize=4)
def _recent_symbols(path: str, text: str) -> Sequence[Symbol]:
    """Parse a file only once for a task that links many of its symbols."""
    return parse(path, text).symbols


def _time_limit(text: str) -> float:
    return BASE_TIME + len(text) * TIME_PER_CHARACTER


def _parse_in_time(file: tuple[str, str]) -> Parsed:
    try:
        return _parse(*file)
    except TimeoutError:
        return UNPARSED


def _parse(path: str, text: str) -> Parsed:
    language = language_of(path)
    assert language
    deadline = time.thread_time() + _time_limit(text)
    skimmed = language.skim(text) if language.skim else text
    for version in dict.fromkeys([skimmed, text]):
        data = version.encode(errors="replace")
        root = _tree(path, language.prepare(data) if language.prepare else data, deadline)
        if not root.has_error:
            break
    symbols = tuple(_symbols(language, root, "", 0))
    if language.outside:
        symbols = tuple(sorted([*symbols, *language.outside(text)], key=lambda each: each.start))
    source = SourceFile(path, text, data, root, symbols, language, deadline)
    imports = list(dict.fromkeys(language.imports(source)))
    return Parsed(
        symbols,
        (*imports, *_lost_imports(source, imports)),
        tuple(sorted(set(language.offers(source)))) if language.offers else (),
        tuple(sorted(language.mentions(source).items())) if language.mentions else (),
    )


def _lost_imports(source: SourceFile, found: list[Import]) -> list[Import]:
    """Mark the first import statement that a syntax error hid, so that it counts as a gap."""
    if not source.root.has_error:
        return []
    seen = {each.line for each in found}
    for number, line in enumerate(source.code, 1):
        if IMPORT_LINE.match(line) and number not in seen:
            return [Import("", number, kind="unparsed")]
    return []


def _tree(path: str, data: bytes, deadline: float) -> Node:
    """Parse, or give up at the deadline: a grammar can go quadratic on text that is not code."""
    from tree_sitter import Parser

    parser = Parser(_grammar(suffix_of(path)))
    if len(data) <= CHUNK:
        return parser.parse(data).root_node

    def is_late(*_: object) -> bool:
        return time.thread_time() > deadline

    def read(offset: int, _: object) -> bytes:
        # The lexer reports no progress, but it stops where the text does.
        return b"" if parsing and is_late() else data[offset : offset + CHUNK]

    # Later the nodes read their text through `read` too. It must not refer to their tree, since
    # the garbage collector cannot see that cycle.
    parsing = True
    try:
        tree = parser.parse(read, progress_callback=is_late)
    except ValueError as error:
        raise TimeoutError from error
    parsing = False
    if is_late():
        raise TimeoutError
    return tree.root_node


@cache
def _grammar(suffix: str) -> tree_sitter.Language:
    import tree_sitter

    language = language_of(f".{suffix}")
    assert language
    return tree_sitter.Language(language.grammar(suffix))


def _symbols(
    language: Language, parent: Node, prefix: str, depth: int, top: int = 0, local: bool = False
) -> Iterator[Symbol]:
    """Yield the definitions among a node's children, visiting only nodes that can hold one.

    `top` is the line where the first child's preamble starts, when that lies outside `parent`.
    Constants that are `local` to a function are passed over.
    """
    if depth > DEEPEST:
        return
    before: list[Node] = []
    for node in parent.named_children:
        kind = node.type
        rule = language.rules.get(kind)
        if found := rule and rule(node):
            name = prefix + " ".join(found.name.split())
            if found.name and not (local and found.kind == "constant"):
                start = _start(language, node, before, top)
                yield _symbol(language, name, node, found, start)
                for other in found.also:
                    yield _symbol(language, prefix + other, node, found, start)
            if found.members and found.body:
                inner = f"{name}." if found.name else prefix
                in_function = found.kind == "function"
                yield from _symbols(language, found.body, inner, depth + 1, 0, in_function)
        elif kind in language.wrappers or kind in language.containers or kind == "ERROR":
            start = _start(language, node, before, top) if kind in language.wrappers else 0
            yield from _symbols(language, node, prefix, depth + 1, start, local)
        elif top and kind not in language.preamble:
            continue  # Template parameters and the like stand between a wrapper and its content.
        if kind not in language.preamble:
            top = 0
        before.append(node)


def _start(language: Language, node: Node, before: list[Node], top: int) -> int:
    """Return the first line of the comments and decorators that touch a node from above."""
    if top:
        return top
    start = node.start_point[0] + 1
    for place in range(len(before) - 1, -1, -1):
        above = before[place]
        if above.type not in language.preamble or _last_line(above) < start - 1:
            return start
        first = above.start_point[0] + 1
        if place and _last_line(before[place - 1]) == first:
            return start  # It trails the code before it.
        start = first
    return _start_above_block(node, before[0] if before else node, start)


def _start_above_block(node: Node, first_child: Node, start: int) -> int:
    """Add the comments above a block's first statement, which some grammars put outside it."""
    block = node.parent
    if block and block.start_byte == first_child.start_byte:
        above = block.prev_sibling
        while above and _is_comment_above(above, node, start):
            start, above = above.start_point[0] + 1, above.prev_sibling
    return start


def _is_comment_above(comment: Node, node: Node, start: int) -> bool:
    return comment.type == "comment" and comment.start_point == (start - 2, node.start_point[1])


def _symbol(language: Language, name: str, node: Node, found: DefinitionNode, start: int) -> Symbol:
    first, last = node.start_point[0] + 1, _last_line(found.through or node)
    header = first
    if found.kind == "type" and last - first < SHORT_TYPE:
        header = last
    elif found.body:
        opening = found.body.prev_sibling
        while opening and opening.type in language.preamble:
            opening = opening.prev_sibling
        header = max(first, _last_line(opening)) if opening else first
    elif found.kind == "function":
        header = min(last, first + SHORT_TYPE)
    return Symbol(name, found.kind, start, last, (first, header))


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row
