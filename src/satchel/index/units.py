"""Cut a file into units: the whole, named pieces that are ranked, packed and pinned.

A function or a small class is one unit. A large class is cut into its members, and a long function
into its signature and blocks of statements. Lines that belong to no symbol are split into
statements by their indentation, and short statements are grouped. A document is cut at its
headings.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from satchel.index.kinds import is_document, is_source, suffix_of
from satchel.index.statements import COMMENT_OR_DECORATOR, definition_in, setting_in, statements
from satchel.records.code import Span, Symbol, Unit
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import headings
from satchel.sources.paths import is_markdown

LONG_FUNCTION = 120  # Lines. A longer one is split at its blocks.
LONG_TEXT = 4_000  # Characters. Any other symbol or statement is split past this.
SMALL_CLASS = 1_200  # Characters. A larger class is its members, and what stands between them.
BLOCK = 1_200  # Characters. Statements with no name are grouped up to this size.
FEW_LINES = 4  # A shorter constant or setting is grouped with its neighbours.
DEEPEST = 40  # Levels of nesting that are cut. Anything deeper is not looked into.
IMPORT = lazy_pattern(
    r"\s*+(?:import\b|from \S+ import\b|(?:pub(?:\(\w+\))? )?(?:use|mod) |using [\w.]+;|#include"
    r"|require\w*[ (]|package |(?:const|let|var) [^=]{1,200}= require\(|if TYPE_CHECKING"
    r"|export (?:type )?[{*][^=]* from )"
)
TABLE = lazy_pattern(r"\[+([^\[\]\n]{1,100})\]+\s*$")
UNDERLINE = lazy_pattern(r"([=\-~^*#+\"])\1{2,}\s*$")
WORD = lazy_pattern(r"\w")


def units_of(path: str, lines: Sequence[str], symbols: Sequence[Symbol]) -> list[Unit]:
    """Return a file's units in order, given the symbols that the parser found in it.

    The units do not overlap. Only lines with no word, such as closing brackets, lie outside them.
    """
    symbols = [*symbols, *_calls_around(lines, symbols)] if symbols else _sections(path, lines)
    outer_first = sorted(symbols, key=lambda symbol: (symbol.start, -symbol.end))
    major = [symbol for symbol in outer_first if symbol.end <= len(lines) and not _is_minor(symbol)]
    return list(_Cutter(path, lines).cut((1, len(lines)), major, owner=None, depth=0))


class _Cutter:
    """Cuts one file into units.

    In every method, `owner` is the symbol whose lines are being cut, or None at the top of the
    file. `depth` counts the levels of recursion.
    """

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._lines = lines
        self._symbol_in = definition_in if is_source(path) else setting_in
        self._offsets = [0, *accumulate(map(len, lines))]

    def cut(
        self, span: Span, symbols: Sequence[Symbol], owner: Symbol | None, depth: int
    ) -> Iterator[Unit]:
        """Yield the units of a span, given the symbols in it, sorted with the outer ones first."""
        next_line, position = span[0], 0
        while position < len(symbols):
            symbol, first_inner = symbols[position], position + 1
            position = first_inner
            # The symbols that start inside this one are handled with it.
            while position < len(symbols) and symbols[position].start <= symbol.end:
                position += 1
            if symbol.start >= next_line:
                yield from self._cut_plain((next_line, symbol.start - 1), owner, depth)
                yield from self._cut_symbol(symbol, symbols[first_inner:position], depth)
                next_line = symbol.end + 1
        yield from self._cut_plain((next_line, span[1]), owner, depth)

    def _cut_symbol(self, symbol: Symbol, inner: Sequence[Symbol], depth: int) -> Iterator[Unit]:
        """Yield a symbol as one unit, or in pieces if it is too large. `inner` are its members."""
        inner = [member for member in inner if member.end <= symbol.end]
        if self._is_whole(symbol, bool(inner)) or depth > DEEPEST:
            yield Unit(symbol.start, symbol.end, name=symbol.name, kind=symbol.kind)
            return
        first = symbol.start
        if symbol.kind == "function":
            yield Unit(symbol.start, symbol.signature[1], name=symbol.name, kind="head")
            first = symbol.signature[1] + 1
        yield from self.cut((first, symbol.end), inner, symbol, depth + 1)

    def _is_whole(self, symbol: Symbol, has_members: bool) -> bool:
        """Tell whether a symbol is small enough to be one unit."""
        if symbol.kind == "function":
            return symbol.end - symbol.signature[0] < LONG_FUNCTION
        limit = SMALL_CLASS if has_members or symbol.kind == "class" else LONG_TEXT
        return self._size((symbol.start, symbol.end)) <= limit

    def _cut_plain(self, span: Span, owner: Symbol | None, depth: int) -> Iterator[Unit]:
        """Yield the units of lines in which the parser found no symbol."""
        span = self._trimmed(span)
        if not any(map(WORD.search, self._lines[span[0] - 1 : span[1]])):
            return
        nameless: list[Span] = []
        for part in self._statements(span, owner, depth):
            if isinstance(part, Symbol):
                yield from self._blocks(nameless, owner)
                yield from self._cut_symbol(part, (), depth + 1)
                nameless = []
            else:
                nameless.append(part)
        yield from self._blocks(nameless, owner)

    def _statements(self, span: Span, owner: Symbol | None, depth: int) -> Iterator[Span | Symbol]:
        """Yield each statement of a span: as a symbol if it defines one, and otherwise as its span.

        A statement that is too long is split into the statements inside it, or failing that into
        lines.
        """
        spans = statements(self._lines, span)
        for statement in map(self._trimmed, spans):
            symbol = self._symbol_in(self._lines, statement)
            if symbol and not _is_minor(symbol) and not (owner and owner.start == symbol.start):
                yield symbol
            elif self._size(statement) <= LONG_TEXT:
                yield statement
            elif len(spans) > 1 and depth <= DEEPEST:
                yield from self._statements(statement, owner, depth + 1)
            else:  # There is no structure to go by, as in a long string.
                first, last = statement
                for number in range(first, last + 1):
                    yield number, number

    def _blocks(self, spans: Sequence[Span], owner: Symbol | None) -> Iterator[Unit]:
        """Group neighbouring statements into units. A file's imports get units of their own."""
        name, plain_kind, head = "", "", None
        if owner:
            name, plain_kind = owner.name, "block"
            if owner.kind == "function":
                head = (owner.start, owner.signature[1])
        for are_imports, run in groupby(spans, lambda span: not owner and self._is_import(span)):
            if are_imports:
                kind, limit = "imports", LONG_TEXT
            else:
                kind, limit = plain_kind, BLOCK
            for start, end in self._grouped(list(run), limit):
                if any(map(WORD.search, self._lines[start - 1 : end])):
                    yield Unit(start, end, name=name, kind=kind, head=head)

    def _grouped(self, run: Sequence[Span], limit: int) -> list[Span]:
        """Merge consecutive spans into groups of up to `limit` characters.

        A group may be half as large again, where the alternative is to leave a tiny one.
        """
        tiny, stretched = limit // 8, limit + limit // 2
        groups = [run[0]]
        for start, end in run[1:]:
            merged = (groups[-1][0], end)
            has_tiny_part = min(self._size(groups[-1]), self._size((start, end))) < tiny
            allowed = stretched if has_tiny_part else limit
            if self._size(merged) <= allowed:
                groups[-1] = merged
            else:
                groups.append((start, end))
        return groups

    def _is_import(self, span: Span) -> bool:
        """Tell whether a statement's first line, after any comments, is an import."""
        for line in self._lines[span[0] - 1 : span[1]]:
            if IMPORT.match(line):  # This comes first, since `#include` looks like a comment.
                return True
            if not line.lstrip().startswith(COMMENT_OR_DECORATOR):
                return False
        return False

    def _trimmed(self, span: Span) -> Span:
        """Return a span without the blank lines at its ends."""
        start, end = span
        while start < end and not self._lines[start - 1].strip():
            start += 1
        while start < end and not self._lines[end - 1].strip():
            end -= 1
        return start, end

    def _size(self, span: Span) -> int:
        """Count the characters in a span."""
        return self._offsets[span[1]] - self._offsets[span[0] - 1]


def _is_minor(symbol: Symbol) -> bool:
    """Tell whether a symbol is too small to stand alone: its heading would outweigh it."""
    lines = symbol.end - symbol.start + 1
    return lines == 1 or (symbol.kind in ("constant", "section") and lines < FEW_LINES)


def _calls_around(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Yield a symbol for each top-level call such as `describe("Cart", () => {...})`.

    The parser reports the functions inside such a callback, but not the call. Without a symbol for
    it, the file would be cut at those functions, and the call would be torn apart.
    """
    if not _has_indented_function(lines, symbols):
        return
    starts = {symbol.start for symbol in symbols}
    for start, end in statements(lines, (1, len(lines))):
        while end > start and not lines[end - 1].strip():
            end -= 1
        if start not in starts and (call := definition_in(lines, (start, end))):
            yield call


def _has_indented_function(lines: Sequence[str], symbols: Sequence[Symbol]) -> bool:
    """Tell whether some function is indented although its name has no owner, such as a class."""
    for symbol in symbols:
        is_plain_function = symbol.kind == "function" and "." not in symbol.name
        if is_plain_function and symbol.end <= len(lines) and lines[symbol.start - 1][0] in " \t":
            return True
    return False


def _sections(path: str, lines: Sequence[str]) -> list[Symbol]:
    """Return the sections of a document, or the tables of a settings file, as symbols."""
    titles = dict(_titles(path, lines))
    return [
        Symbol(titles[start], "section", start, after - 1, (start, start))
        for start, after in pairwise([*titles, len(lines) + 1])
    ]


def _titles(path: str, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each heading, or of each table's name such as `[server]`."""
    if is_markdown(path):
        for heading in headings(lines):
            yield heading.start, heading.title
    elif is_document(path):
        for number, (line, below) in enumerate(pairwise(lines), 1):
            if WORD.search(line) and UNDERLINE.match(below):
                yield number, line.strip()
    elif suffix_of(path) in ("toml", "ini", "cfg"):
        for number, line in enumerate(lines, 1):
            if table := TABLE.match(line):
                yield number, table[1]
