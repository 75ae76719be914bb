"""Find where one file uses a name, and which symbol each use is in.

This searches the file's current text, without its comments and plain strings. It knows nothing of
scopes or types, so any word with the right spelling counts as a use.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from satchel.index.languages import language_of
from satchel.records.code import Span, Symbol
from satchel.records.patterns import lazy_pattern

# A member after a name: `.total`, `?.total`, `::total`, `->total` or `\total`.
ACCESS = lazy_pattern(r"\s*+(?:\??\.|::|->|\\)\s*+([\w$]+)")
LONGEST_STATEMENT = 2000  # Lines.


class Usage:
    """Answers questions about the names in one file.

    Most files that are asked about do not contain the name at all, so every table is made on first
    use. For the same reason, `symbols` is a function that is called only if they are needed.
    """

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
        """Tell whether the symbol `inner` is written inside the symbol `outer`.

        Its name does not settle that: `Money.cents` may be assigned further down than `Money`.
        """
        if inner not in self._spans:
            return False
        start, end = self._spans[outer]
        inner_start, _ = self._spans[inner]
        return start <= inner_start <= end

    def is_namespace(self, name: str) -> bool:
        """Tell whether a class has no methods and only groups names, as a Ruby module may."""
        has_namespaces = bool(self._language and self._language.namespaces)
        return has_namespaces and name not in self._method_owners

    def may_name(self, *words: str) -> bool:
        """Tell whether the text has any of `words`, even in a comment or a longer word."""
        return any(word in self._text for word in words)

    def withholds(self, name: str) -> bool:
        """Tell whether importing `*` from this file leaves out a name that the file imports."""
        rule = self._language and self._language.withholds
        return bool(rule and rule(self._text, name))

    def first_line_matching(self, pattern: re.Pattern[str]) -> int | None:
        """Return the first line on which a pattern matches, including in strings and comments."""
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
        """List the line of each use of a name, with the member that follows it.

        For the name `money`, the code `money.cents` gives `cents`, and `money` alone gives "".
        """
        accesses = []
        for start in self._find(word):
            access = ACCESS.match(self._code, start + len(word))
            member = access[1] if access else ""
            accesses.append((self._line(start), member))
        return accesses

    def symbol_at(self, line: int) -> Symbol | None:
        """Return the innermost symbol that holds a line."""
        return self._holders[line] if 0 < line < len(self._holders) else None

    def bound_with(self, symbol: Symbol) -> list[str]:
        """Return the names that are defined together with a symbol, its own included.

        There are several only for constants, as in `a, b = 1, 2`.
        """
        if symbol.kind != "constant":
            return [symbol.name]
        return list(self._constants_by_end.get(symbol.end, ()))

    def is_inert(self, line: int) -> bool:
        """Tell whether a line has no effect, because it is blank, a comment or a docstring.

        A line that starts with an ordinary string does have one: it may be an item of a list.
        """
        if not 0 < line <= len(self._lines):
            return True
        opening = self._raw_lines[line - 1].lstrip()[:3]
        starts_string = opening.startswith(("'", '"', "`")) and opening not in ('"""', "'''")
        return not starts_string and not self._lines[line - 1].strip()

    def statement(self, first: int) -> range:
        """Return the lines of the statement that starts at `first`, going by its brackets."""
        depth, last = 0, first - 1
        for line in self._lines[last : last + LONGEST_STATEMENT]:
            last += 1
            depth += sum(map(line.count, "({[")) - sum(map(line.count, ")}]"))
            if depth <= 0 and not line.endswith("\\"):
                break
        return range(first, last + 1)

    @cached_property
    def exported(self) -> dict[int, list[tuple[str, str]]]:
        """Map each line of a plain export list to its pairs of local name and exported name.

        For example, `export { a, b as c }` gives `("a", "a")` and `("b", "c")`.
        """
        pattern = self._language and self._language.export_list
        if not pattern:
            return {}
        by_line = {}
        for match in re.finditer(rf"(?m)^{pattern}", self._code):
            first_line = self._line(match.start(1) - 1)
            for line, text in enumerate(match[1].split("\n"), first_line):
                by_line[line] = _exported_names(text)
        return by_line

    def _find(self, word: str) -> Iterator[int]:
        """Yield each offset in `_code` at which `word` stands as a whole name."""
        if not word or word not in self._text:  # Most often, so the code is never made.
            return
        code, start = self._code, 0
        while (start := code.find(word, start + 1)) > 0:
            before, after = code[start - 1], code[start + len(word)]
            if not _is_part_of_name(before) and not _is_part_of_name(after):
                yield start

    def _line(self, offset: int) -> int:
        """Return the number of the line that holds an offset in `_code`."""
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
        return self._language.code_lines(self._text) if self._language else self._raw_lines

    @cached_property
    def _raw_lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _code(self) -> str:
        """The code as one text, padded with line breaks so that every word has two neighbours."""
        return "\n".join(["", *self._lines, ""])

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self._lines]))

    @cached_property
    def _holders(self) -> list[Symbol | None]:
        """The innermost symbol at each line, by the line's number."""
        last_line = max((symbol.end for symbol in self.symbols), default=0)
        holders: list[Symbol | None] = [None] * (last_line + 1)
        for symbol in self.symbols:  # Members come after their class, and so overwrite it.
            holders[symbol.start : symbol.end + 1] = [symbol] * (symbol.end + 1 - symbol.start)
        return holders


def _exported_names(text: str) -> list[tuple[str, str]]:
    """Split `a, type B, c as d` into pairs of local name and exported name."""
    pairs = []
    for entry in text.split(","):
        if words := [word for word in entry.split() if word != "type"]:
            pairs.append((words[0], words[-1]))
    return pairs


def _is_part_of_name(character: str) -> bool:
    return character.isalnum() or character in "_$"
