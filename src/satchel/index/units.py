"""Cut a file into units: the whole, named things that are ranked, packed and pinned."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from satchel.index.kinds import is_document, is_source, suffix_of
from satchel.index.statements import ABOVE, definition_in, setting_in, statements
from satchel.records.code import Span, Symbol, Unit
from satchel.records.patterns import lazy_pattern
from satchel.sources.markdown import headings
from satchel.sources.paths import is_markdown

LONG_FUNCTION = 120  # Lines. A longer one is split at its blocks.
LONG_TEXT = 4_000  # Characters. Any other symbol or statement is split past this.
SMALL_CLASS = 1_200  # Characters. A larger class is its members, and what stands between them.
BLOCK = 1_200  # Characters. Statements with no name are grouped up to this size.
FEW_LINES = 4  # A shorter constant or setting is grouped with its neighbours.
DEEPEST = 40
IMPORT = lazy_pattern(
    r"\s*+(?:import\b|from \S+ import\b|(?:pub(?:\(\w+\))? )?(?:use|mod) |using [\w.]+;|#include"
    r"|require\w*[ (]|package |(?:const|let|var) [^=]{1,200}= require\(|if TYPE_CHECKING"
    r"|export (?:type )?[{*][^=]* from )"
)
TABLE = lazy_pattern(r"\[+([^\[\]\n]{1,100})\]+\s*$")
UNDERLINE = lazy_pattern(r"([=\-~^*#+\"])\1{2,}\s*$")
WORD = lazy_pattern(r"\w")


def units_of(path: str, lines: Sequence[str], symbols: Sequence[Symbol]) -> list[Unit]:
    """Return a file's units in order. Only blank lines and closing brackets lie outside them."""
    found = [*symbols, *_calls_around(lines, symbols)] if symbols else _sections(path, lines)
    outer_first = sorted(found, key=lambda each: (each.start, -each.end))
    known = [each for each in outer_first if each.end <= len(lines) and not _is_minor(each)]
    return list(_Cutter(path, lines).region((1, len(lines)), known, None, 0))


class _Cutter:
    """Cuts one file. `owner` is the symbol being cut up, and `depth` bounds the recursion."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._lines = lines
        self._symbol_in = definition_in if is_source(path) else setting_in
        self._offsets = [0, *accumulate(map(len, lines))]

    def region(
        self, span: Span, symbols: Sequence[Symbol], owner: Symbol | None, depth: int
    ) -> Iterator[Unit]:
        """Cut some lines at the symbols in them, which are sorted with the outer ones first."""
        line, at = span[0], 0
        while at < len(symbols):
            symbol, first_inner = symbols[at], at + 1
            at = first_inner
            while at < len(symbols) and symbols[at].start <= symbol.end:
                at += 1
            if symbol.start >= line:
                yield from self._plain((line, symbol.start - 1), owner, depth)
                yield from self._symbol(symbol, symbols[first_inner:at], depth)
                line = symbol.end + 1
        yield from self._plain((line, span[1]), owner, depth)

    def _symbol(self, symbol: Symbol, inner: Sequence[Symbol], depth: int) -> Iterator[Unit]:
        inner = [each for each in inner if each.end <= symbol.end]
        if self._is_whole(symbol, bool(inner)) or depth > DEEPEST:
            yield Unit(symbol.start, symbol.end, name=symbol.name, kind=symbol.kind)
            return
        first = symbol.start
        if symbol.kind == "function":
            yield Unit(symbol.start, symbol.signature[1], name=symbol.name, kind="head")
            first = symbol.signature[1] + 1
        yield from self.region((first, symbol.end), inner, symbol, depth + 1)

    def _is_whole(self, symbol: Symbol, has_members: bool) -> bool:
        if symbol.kind == "function":
            return symbol.end - symbol.signature[0] < LONG_FUNCTION
        grouping = has_members or symbol.kind == "class"
        return self._size((symbol.start, symbol.end)) <= (SMALL_CLASS if grouping else LONG_TEXT)

    def _plain(self, span: Span, owner: Symbol | None, depth: int) -> Iterator[Unit]:
        """Cut lines in which the parser found no symbol."""
        span = self._trimmed(span)
        if not any(map(WORD.search, self._lines[span[0] - 1 : span[1]])):
            return
        nameless: list[Span] = []
        for part in self._parts(span, owner, depth):
            if isinstance(part, Symbol):
                yield from self._blocks(nameless, owner)
                yield from self._symbol(part, (), depth + 1)
                nameless = []
            else:
                nameless.append(part)
        yield from self._blocks(nameless, owner)

    def _parts(self, span: Span, owner: Symbol | None, depth: int) -> Iterator[Span | Symbol]:
        """Yield each statement as the symbol that it is, or else as lines; a long one in parts."""
        found = statements(self._lines, span)
        for statement in map(self._trimmed, found):
            symbol = self._symbol_in(self._lines, statement)
            if symbol and not _is_minor(symbol) and not (owner and owner.start == symbol.start):
                yield symbol
            elif self._size(statement) <= LONG_TEXT:
                yield statement
            elif len(found) > 1 and depth <= DEEPEST:
                yield from self._parts(statement, owner, depth + 1)
            else:  # There is no structure to go by, as in a long string.
                yield from ((number, number) for number in range(statement[0], statement[1] + 1))

    def _blocks(self, found: Sequence[Span], owner: Symbol | None) -> Iterator[Unit]:
        """Group neighbouring statements. Imports stay together, and apart from the rest."""
        in_function = owner is not None and owner.kind == "function"
        name = owner.name if owner else ""
        head = (owner.start, owner.signature[1]) if owner and in_function else None
        for imports, run in groupby(found, lambda span: not owner and self._is_import(span)):
            kind = "imports" if imports else "block" if owner else ""
            for start, end in self._grouped(list(run), LONG_TEXT if imports else BLOCK):
                if any(map(WORD.search, self._lines[start - 1 : end])):
                    yield Unit(start, end, name=name, kind=kind, head=head)

    def _grouped(self, run: Sequence[Span], most: int) -> list[Span]:
        groups = [run[0]]
        for start, end in run[1:]:
            scrap = min(self._size(groups[-1]), self._size((start, end))) < most // 8
            if self._size((groups[-1][0], end)) <= (most + most // 2 if scrap else most):
                groups[-1] = (groups[-1][0], end)
            else:
                groups.append((start, end))
        return groups

    def _is_import(self, span: Span) -> bool:
        lines = self._lines[span[0] - 1 : span[1]]
        code = (line for line in lines if IMPORT.match(line) or not line.lstrip().startswith(ABOVE))
        return bool(IMPORT.match(next(code, "")))

    def _trimmed(self, span: Span) -> Span:
        start, end = span
        while start < end and not self._lines[start - 1].strip():
            start += 1
        while start < end and not self._lines[end - 1].strip():
            end -= 1
        return start, end

    def _size(self, span: Span) -> int:
        return self._offsets[span[1]] - self._offsets[span[0] - 1]


def _is_minor(symbol: Symbol) -> bool:
    """Tell whether a symbol is too small to stand alone: its heading would outweigh it."""
    lines = symbol.end - symbol.start + 1
    return lines == 1 or (symbol.kind in ("constant", "section") and lines < FEW_LINES)


def _calls_around(lines: Sequence[str], symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Yield the tests and commands in whose callbacks the parser found functions."""
    unowned = (each for each in symbols if "." not in each.name and each.kind == "function")
    if any(each.end <= len(lines) and lines[each.start - 1][0] in " \t" for each in unowned):
        starts = {each.start for each in symbols}
        for start, end in statements(lines, (1, len(lines))):
            while end > start and not lines[end - 1].strip():
                end -= 1
            if start not in starts and (found := definition_in(lines, (start, end))):
                yield found


def _sections(path: str, lines: Sequence[str]) -> list[Symbol]:
    """Return the sections of a document, or the tables of a settings file, as symbols."""
    titles: dict[int, str] = {}
    if is_markdown(path):
        titles = {each.start: each.title for each in headings(lines)}
    elif is_document(path):
        for number, (line, below) in enumerate(pairwise(lines), 1):
            if WORD.search(line) and UNDERLINE.match(below):
                titles[number] = line.strip()
    elif suffix_of(path) in ("toml", "ini", "cfg"):
        titles = {n: found[1] for n, line in enumerate(lines, 1) if (found := TABLE.match(line))}
    return [
        Symbol(titles[start], "section", start, after - 1, (start, start))
        for start, after in pairwise([*titles, len(lines) + 1])
    ]
