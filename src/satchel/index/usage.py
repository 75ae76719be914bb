"""Where one file uses a name, found in its text as it is now."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from satchel.index.languages import language_of
from satchel.records.code import Span, Symbol
from satchel.records.patterns import lazy_pattern

ACCESS = lazy_pattern(r"\s*+(?:\??\.|::|->|\\)\s*+([\w$]+)")
LONGEST_STATEMENT = 2000


class Usage:
    """A file's code, without its comments and plain strings. Each part is made on first use."""

    def __init__(self, path: str, text: str, symbols: Callable[[], Sequence[Symbol]]) -> None:
        self._language, self._text, self._read_symbols = language_of(path), text, symbols
        self._member_lines: dict[str, Sequence[int]] = {}

    @cached_property
    def symbols(self) -> Sequence[Symbol]:
        return self._read_symbols()

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {symbol.name: symbol.kind for symbol in self.symbols}

    def holds(self, outer: str, inner: str) -> bool:
        """Tell whether one symbol is written inside another, and not only named after it."""
        spans = self._spans
        return inner in spans and spans[outer][0] <= spans[inner][0] <= spans[outer][1]

    def is_namespace(self, name: str) -> bool:
        """Tell whether a class only groups names, so that using it is no use of them."""
        has_namespaces = bool(self._language and self._language.namespaces)
        return has_namespaces and name not in self._method_owners

    def may_name(self, *words: str) -> bool:
        """A quick test for any of `words`: False is certain, True is not."""
        return any(word in self._text for word in words)

    def withholds(self, name: str) -> bool:
        """Tell whether a name that the file imports is kept from those who take `*` from it."""
        rule = self._language and self._language.withholds
        return bool(rule and rule(self._text, name))

    def first_line_matching(self, pattern: re.Pattern[str]) -> int | None:
        """Search the text as it is written, strings and all."""
        match = pattern.search(self._text)
        return self._text.count("\n", 0, match.start()) + 1 if match else None

    def lines_with(self, word: str) -> list[int]:
        """List the lines that have a name."""
        return [self._line(start) for start in self._find(word)]

    def lines_with_member(self, word: str) -> Sequence[int]:
        """List the lines that access a member or call it, but not those that define one."""
        if word not in self._member_lines:  # A thousand classes may have a member of one name.
            starts = (start for start in self._find(word) if self._is_member_use(word, start))
            self._member_lines[word] = tuple(map(self._line, starts))
        return self._member_lines[word]

    def _is_member_use(self, word: str, start: int) -> bool:
        before = self._code[start - 1]
        if before == ".":
            return True
        needs_no_receiver = self._language and self._language.implicit_self
        if needs_no_receiver or before in ":>" or self._code.startswith("(", start + len(word)):
            return not self._defines(word, self._line(start))
        return False

    def _defines(self, word: str, line: int) -> bool:
        """Tell whether a line is in the signature of a symbol with this name."""
        holder = self.symbol_at(line)
        if not holder:
            return False
        return holder.name.rpartition(".")[2] == word and line <= holder.signature[1]

    def accesses(self, word: str) -> list[tuple[int, str]]:
        """List each use of a name with the member that follows it, or "" where it stands alone."""
        return [
            (self._line(start), m[1] if (m := ACCESS.match(self._code, start + len(word))) else "")
            for start in self._find(word)
        ]

    def symbol_at(self, line: int) -> Symbol | None:
        """Return the innermost symbol that holds a line."""
        return self._holders[line] if 0 < line < len(self._holders) else None

    def bound_with(self, symbol: Symbol) -> list[str]:
        """Name a symbol, and the constants that share its lines."""
        if symbol.kind != "constant":
            return [symbol.name]
        return list(self._constants_by_end.get(symbol.end, ()))

    def is_inert(self, line: int) -> bool:
        """Tell whether a line is blank or only a comment."""
        if not 0 < line <= len(self._lines):
            return True
        quoted = self._written[line - 1].lstrip()[:3]
        string = quoted.startswith(("'", '"', "`")) and quoted not in ('"""', "'''")
        return not string and not self._lines[line - 1].strip()

    def statement(self, first: int) -> range:
        """Return the lines from `first` until its brackets are closed."""
        depth, last = 0, first - 1
        for line in self._lines[last : last + LONGEST_STATEMENT]:
            last += 1
            depth += sum(map(line.count, "({[")) - sum(map(line.count, ")}]"))
            if depth <= 0 and not line.endswith("\\"):
                break
        return range(first, last + 1)

    @cached_property
    def exported(self) -> dict[int, list[tuple[str, str]]]:
        """The lines of each bare list of exports, with each name on them and its outer name."""
        pattern = self._language and self._language.export_list
        if not pattern:
            return {}
        found = {}
        for match in re.finditer(rf"(?m)^{pattern}", self._code):
            for line, text in enumerate(match[1].split("\n"), self._line(match.start(1) - 1)):
                entries = ([word for word in x.split() if word != "type"] for x in text.split(","))
                found[line] = [(words[0], words[-1]) for words in entries if words]
        return found

    def _find(self, word: str) -> Iterator[int]:
        if not word or word not in self._text:  # Most often, so the code is never made.
            return
        code, start = self._code, 0
        while (start := code.find(word, start + 1)) > 0:
            if not _joins(code[start - 1]) and not _joins(code[start + len(word)]):
                yield start

    def _line(self, offset: int) -> int:
        return bisect_left(self._ends, offset) + 1

    @cached_property
    def _spans(self) -> dict[str, Span]:
        return {symbol.name: (symbol.start, symbol.end) for symbol in self.symbols}

    @cached_property
    def _method_owners(self) -> set[str]:
        return {name.rpartition(".")[0] for name, kind in self.kinds.items() if kind == "function"}

    @cached_property
    def _constants_by_end(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for symbol in self.symbols:
            if symbol.kind == "constant":
                names.setdefault(symbol.end, []).append(symbol.name)
        return names

    @cached_property
    def _lines(self) -> list[str]:
        return self._language.code_lines(self._text) if self._language else self._written

    @cached_property
    def _written(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _code(self) -> str:
        return "\n".join(["", *self._lines, ""])

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self._lines]))

    @cached_property
    def _holders(self) -> list[Symbol | None]:
        """The innermost symbol at each line, by the line's number."""
        holders: list[Symbol | None] = [None] * (max((x.end for x in self.symbols), default=0) + 1)
        for symbol in self.symbols:
            holders[symbol.start : symbol.end + 1] = [symbol] * (symbol.end + 1 - symbol.start)
        return holders


def _joins(character: str) -> bool:
    return character.isalnum() or character in "_$"
