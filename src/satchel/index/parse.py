"""Parse one file with tree-sitter, and return its symbols and imports.

The file's `Language` says which nodes are definitions and what the file imports. This module walks
the syntax tree, works out the lines of each definition, and limits how long a file may take.
"""

from __future__ import annotations

import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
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
# The result for a file that was given up on. Its one import becomes a blind spot.
UNPARSED = Parsed(imports=(Import("", 1, kind="unparsed"),))
# With no suffix to go by, such a script is not parsed, though it may import what is.
SCRIPT = lazy_pattern(rf"#!.{{0,80}}\b(?:{INTERPRETERS})")
IMPORT_LINE = lazy_pattern(r"(?:import|from) [\w.]")
CHUNK = 4096  # Bytes that the parser is given between two looks at the clock.
DEEPEST = 60  # Levels of nesting that are searched for definitions.
SYMBOL_CACHES = 16  # Huge files share this many cache entries, which bounds the disk space used.
SHORT_TYPE = 16  # The fields of a type are its interface, so an outline shows this many lines.


def parse(path: str, text: str) -> Parsed:
    """Return the symbols and imports of a file, in the language that its suffix implies.

    Code with syntax errors gives what can still be read, and a file in no known language gives
    nothing. A file that takes too long gives `UNPARSED`. One that looks as if it could hang the
    parser is parsed in a process of its own, which can be killed.
    """
    if not language_of(path) or not text:
        return UNPARSED if SCRIPT.match(text) else Parsed()
    if len(text) <= CHUNK or not may_be_noise(text.encode(errors="replace")):
        return _parse_in_time((path, text))

    from satchel.index.workers import run_isolated

    return run_isolated(_parse_in_time, (path, text), _time_limit(text) + STARTUP_TIME) or UNPARSED


def symbols_in(cache: Cache, path: str, text: str) -> Sequence[Symbol]:
    """Return the symbols of a text without using the index.

    A huge file takes seconds to parse, so its symbols are kept in the cache.
    """
    if len(text) <= LARGEST:
        return _recent_symbols(path, text)
    inputs = f"{path} {len(text)} {zlib.crc32(text.encode())} {code_stamp('index')}"
    name = f"symbols-{zlib.crc32(path.encode(errors='replace')) % SYMBOL_CACHES}"
    return cache.get_or_compute(name, inputs, tuple[Symbol, ...], lambda: parse(path, text).symbols)


@lru_cache(maxsize=4)
def _recent_symbols(path: str, text: str) -> Sequence[Symbol]:
    """Parse a file only once for a task that links many of its symbols."""
    return parse(path, text).symbols


def _time_limit(text: str) -> float:
    return BASE_TIME + len(text) * TIME_PER_CHARACTER


def _parse_in_time(file: tuple[str, str]) -> Parsed:
    """Parse a path and its text, which come as a pair because a worker's job takes one argument."""
    try:
        return _parse(*file)
    except TimeoutError:
        return UNPARSED


def _parse(path: str, text: str) -> Parsed:
    language = language_of(path)
    assert language
    deadline = time.thread_time() + _time_limit(text)
    skimmed = language.skim(text) if language.skim else text
    # If the skimmed text has a syntax error, skimming may have caused it, so the whole is tried.
    for version in dict.fromkeys([skimmed, text]):
        data = version.encode(errors="replace")
        prepared = language.prepare(data) if language.prepare else data
        root = _tree(path, prepared, deadline)
        if not root.has_error:
            break
    symbols = tuple(_symbols(language, root, prefix="", depth=0))
    if language.outside:
        symbols = tuple(
            sorted([*symbols, *language.outside(text)], key=lambda symbol: symbol.start)
        )
    source = SourceFile(path, text, data, root, symbols, language, deadline)
    imports = list(dict.fromkeys(language.imports(source)))
    imports += _lost_imports(source, imports)
    offers = sorted(set(language.offers(source))) if language.offers else []
    mentions = sorted(language.mentions(source).items()) if language.mentions else []
    return Parsed(symbols, tuple(imports), tuple(offers), tuple(mentions))


def _lost_imports(source: SourceFile, imports: list[Import]) -> list[Import]:
    """Return a marker for the first import statement that a syntax error hid, if there is one.

    The marker becomes a blind spot, so that an impact answer says what it may have missed.
    """
    if not source.root.has_error:
        return []
    seen = {imported.line for imported in imports}
    for number, line in enumerate(source.code, 1):
        if IMPORT_LINE.match(line) and number not in seen:
            return [Import("", number, kind="unparsed")]
    return []


def _tree(path: str, data: bytes, deadline: float) -> Node:
    """Return the root of a syntax tree, or raise `TimeoutError` at the deadline.

    The deadline is needed because a grammar can take quadratic time on text that is not code.
    """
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
    language: Language,
    parent: Node,
    prefix: str,
    depth: int,
    wrapper_start: int = 0,
    in_function: bool = False,
) -> Iterator[Symbol]:
    """Yield the definitions below a node, visiting only the nodes that can hold one.

    `prefix` qualifies their names, as `Cart.` does. If `parent` is a wrapper, such as an `export`
    statement, `wrapper_start` is its first line, and the first definition in it starts there.
    `in_function` leaves out constants, which are only local variables there.

    This loop runs for every statement of every file, so it makes as few calls as it can.
    """
    if depth > DEEPEST:
        return
    siblings: list[Node] = []  # Those before the current node.
    for node in parent.named_children:
        node_type = node.type
        rule = language.rules.get(node_type)
        if definition := rule and rule(node):
            if definition.name and not (in_function and definition.kind == "constant"):
                start = wrapper_start or _first_line(language, node, siblings)
                yield _symbol(language, _qualified(prefix, definition), node, definition, start)
                for other in definition.also:
                    yield _symbol(language, prefix + other, node, definition, start)
            if definition.members:
                yield from _members(language, definition, prefix, depth)
        elif node_type in language.wrappers:
            start = wrapper_start or _first_line(language, node, siblings)
            yield from _symbols(language, node, prefix, depth + 1, start, in_function)
        elif node_type in language.containers or node_type == "ERROR":
            yield from _symbols(language, node, prefix, depth + 1, in_function=in_function)
        elif wrapper_start and node_type not in language.preamble:
            continue  # Template parameters and the like stand between a wrapper and its content.
        if node_type not in language.preamble:
            wrapper_start = 0
        siblings.append(node)


def _members(
    language: Language, definition: DefinitionNode, prefix: str, depth: int
) -> Iterable[Symbol]:
    """Return the definitions in a definition's body, qualified by its name if it has one."""
    if not definition.body:
        return ()
    if definition.name:
        prefix = f"{_qualified(prefix, definition)}."
    is_function = definition.kind == "function"
    return _symbols(language, definition.body, prefix, depth + 1, in_function=is_function)


def _qualified(prefix: str, definition: DefinitionNode) -> str:
    """Return a definition's full name, on one line and with single spaces."""
    return prefix + " ".join(definition.name.split())


def _first_line(language: Language, node: Node, siblings: list[Node]) -> int:
    """Return the line where a definition starts, with the comments and decorators just above it.

    `siblings` are the nodes that come before it. A blank line ends what belongs to it.
    """
    start = node.start_point[0] + 1
    for position in range(len(siblings) - 1, -1, -1):
        above = siblings[position]
        if above.type not in language.preamble or _last_line(above) < start - 1:
            return start
        first = above.start_point[0] + 1
        if position and _last_line(siblings[position - 1]) == first:
            return start  # It is a comment at the end of the previous statement's line.
        start = first
    first_child = siblings[0] if siblings else node
    return _start_above_block(node, first_child, start)


def _start_above_block(node: Node, first_child: Node, start: int) -> int:
    """Move the line `start` up over the comments above a block's first statement.

    Some grammars put those comments outside the block, where they are not the statement's siblings.
    """
    block = node.parent
    if block and block.start_byte == first_child.start_byte:
        above = block.prev_sibling
        while above and _is_comment_above(above, node, start):
            start, above = above.start_point[0] + 1, above.prev_sibling
    return start


def _is_comment_above(comment: Node, node: Node, start: int) -> bool:
    """Tell whether a comment is on the line before `start`, and is indented as `node` is."""
    return comment.type == "comment" and comment.start_point == (start - 2, node.start_point[1])


def _symbol(
    language: Language, name: str, node: Node, definition: DefinitionNode, start: int
) -> Symbol:
    """Make the symbol for a definition, and decide which of its lines are its signature."""
    first, last = node.start_point[0] + 1, _last_line(definition.through or node)
    signature_end = first
    if definition.kind == "type" and last - first < SHORT_TYPE:
        signature_end = last
    elif definition.body:
        before_body = definition.body.prev_sibling
        while before_body and before_body.type in language.preamble:
            before_body = before_body.prev_sibling
        if before_body:
            signature_end = max(first, _last_line(before_body))
    elif definition.kind == "function":  # With no body, as in a prototype, it is all signature.
        signature_end = min(last, first + SHORT_TYPE)
    return Symbol(name, definition.kind, start, last, (first, signature_end))


def _last_line(node: Node) -> int:
    """Return a node's last line. One that ends with a line break does not reach the next line."""
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row
