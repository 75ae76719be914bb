"""What ranking knows about one file's pieces without reading the file again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import msgspec

from satchel.index.pieces import owners_of, pieces
from satchel.index.terms import key_of, spaced, terms_of
from satchel.records.code import Symbol
from satchel.records.patterns import lazy_pattern

IMPORT = lazy_pattern(r"\n(?:import\b|from \S+ import |(?:pub )?use |using |#include|require)")
BRANCH = lazy_pattern(r"\n[ \t}]*+(?:if|elif|else|for|while|case|switch|match|try|except|catch)\b")
PROSE = lazy_pattern(r"\n[ \t]*+(?:# |//|/?\*|\"\"\"|>>>|[A-Za-z]++ [a-z]++ [a-z]++ [a-z]++ )")
LEVELS = 4  # Of how often a piece uses a term: once, twice, up to four times, or more.
TELLING = 12  # Characters. A shorter line is punctuation or a keyword.


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A piece, and what kind of text it is."""

    start: int
    end: int
    inside: bool  # It starts in the middle of a symbol.
    size: int
    name: str  # Of the symbol that most of it belongs to; empty between symbols.
    kind: str
    key: str  # The last part of that name, as `key_of` spells it.
    outer_key: str  # The same, of the class around it.
    own_terms: tuple[str, ...]
    outer_terms: tuple[str, ...]
    imports: bool
    branches: int  # This and the rest count lines.
    prose: int
    distinct: int  # Lines that the file has only once: the rest is boilerplate.


class Sheet(msgspec.Struct, frozen=True, array_like=True):
    """A file's blocks, and for each term the blocks that use it, decoded only when asked for."""

    blocks: list[Block]
    uses: dict[str, msgspec.Raw]

    def codes(self, term: str) -> list[int]:
        """Return `block number * LEVELS + level` for each block that uses a term."""
        raw = self.uses.get(term)
        return _CODES.decode(raw) if raw else []


_CODES = msgspec.msgpack.Decoder(list[int])
read_sheet = msgspec.msgpack.Decoder(Sheet).decode


def distinct_lines(lines: Sequence[str]) -> list[bool]:
    """Tell of each line whether it says something, and the file has it only once."""
    stripped = list(map(str.strip, lines))
    uses = Counter(stripped)
    return [uses[line] == 1 and len(line) >= TELLING for line in stripped]


def write_sheet(lines: Sequence[str], symbols: Sequence[Symbol]) -> tuple[bytes, dict[str, int]]:
    """Return a file's encoded sheet, and how many of its pieces use each term."""
    owners = owners_of(len(lines), symbols)
    distinct = distinct_lines(lines)
    blocks = []
    uses: dict[str, list[int]] = defaultdict(list)
    for number, piece in enumerate(pieces(lines, symbols)):
        run = slice(piece.start - 1, piece.end)
        text = "".join(("\n", *lines[run]))
        counts = Counter(chain.from_iterable(map(terms_of, spaced(text).split())))
        code = number * LEVELS
        for term, count in counts.items():
            uses[term].append(code + (count - 1 if count < 4 else 2 if count == 4 else 3))
        first, middle = owners[run.start], owners[(run.start + run.stop - 1) // 2]
        owner = first if first and first.kind == "function" else middle or first
        outer, own = f"..{owner.name if owner else ''}".split(".")[-2:]
        block = Block(
            piece.start,
            piece.end,
            inside=bool(first and first.start < piece.start),
            size=len(text) - 1,
            name=owner.name if owner else "",
            kind=owner.kind if owner else "",
            key=key_of(own),
            outer_key=key_of(outer),
            own_terms=terms_of(own),
            outer_terms=terms_of(outer),
            imports=bool(IMPORT.search(text)),
            branches=len(BRANCH.findall(text)),
            prose=len(PROSE.findall(text)),
            distinct=sum(distinct[run]),
        )
        blocks.append(block)
    spread = {term: len(codes) for term, codes in uses.items()}
    return msgspec.msgpack.encode((blocks, uses)), spread
