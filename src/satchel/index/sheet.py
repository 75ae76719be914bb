"""What ranking knows about one file's pieces without reading the file again."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import msgspec

from satchel.index.pieces import owners_of, pieces
from satchel.index.terms import key_of, spaced, terms_of
from satchel.records.code import Symbol

IMPORT = re.compile(r"\n(?:import\b|from \S+ import |(?:pub )?use |using |#include|require)")
BRANCH = re.compile(r"\n[ \t}]*(?:if|elif|else|for|while|case|switch|match|try|except|catch)\b")
PROSE = re.compile(r"\n[ \t]*+(?:# |//|/?\*|\"\"\"|>>>|[A-Za-z]++ [a-z]++ [a-z]++ [a-z]++ )")
LEVELS = 4  # Of how often a piece uses a term: once, twice, up to four times, or more.


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A piece, and what kind of text it is."""

    start: int
    end: int
    size: int
    name: str  # Of the symbol that it is, or is a part of; empty between symbols.
    kind: str
    opens: bool  # Whether that symbol starts here.
    key: str  # The last part of the name, as `key_of` spells it.
    own_terms: tuple[str, ...]  # Of that last part.
    outer_terms: tuple[str, ...]  # Of the class around it.
    imports: int  # This and the rest count lines.
    branches: int
    prose: int
    entries: int  # Items of a list, table or signature.


class Sheet(msgspec.Struct, frozen=True, array_like=True):
    """A file's blocks, and for each term the blocks that use it, decoded only when asked for."""

    blocks: list[Block]
    uses: dict[str, msgspec.Raw]

    def codes(self, term: str) -> list[int]:
        """Return `block number * LEVELS + level` for each block that uses a term."""
        raw = self.uses.get(term)
        return _CODES.decode(raw) if raw else []


_CODES = msgspec.msgpack.Decoder(list[int])
_SHEET = msgspec.msgpack.Decoder(Sheet)


def read_sheet(data: bytes) -> Sheet:
    return _SHEET.decode(data)


def write_sheet(lines: Sequence[str], symbols: Sequence[Symbol]) -> tuple[bytes, dict[str, int]]:
    """Return a file's encoded sheet, and how many of its pieces use each term."""
    owners = owners_of(len(lines), symbols)
    blocks = []
    uses: dict[str, list[int]] = defaultdict(list)
    for number, piece in enumerate(pieces(lines, symbols)):
        text = "".join(("\n", *lines[piece.start - 1 : piece.end]))
        counts = Counter(chain.from_iterable(map(terms_of, spaced(text).split())))
        code = number * LEVELS
        for term, count in counts.items():
            uses[term].append(code + (count - 1 if count < 4 else 2 if count == 4 else 3))
        owner = owners[piece.start - 1] or owners[(piece.start + piece.end) // 2 - 1]
        outer, _, own = (owner.name if owner else "").rpartition(".")
        blocks.append(
            Block(
                piece.start,
                piece.end,
                len(text) - 1,
                owner.name if owner else "",
                owner.kind if owner else "",
                bool(owner) and not piece.inside,
                key_of(own),
                terms_of(own),
                terms_of(outer.rpartition(".")[2]),
                len(IMPORT.findall(text)),
                len(BRANCH.findall(text)),
                len(PROSE.findall(text)),
                text.count(",\n"),
            )
        )
    spread = {term: len(codes) for term, codes in uses.items()}
    return msgspec.msgpack.encode((blocks, uses)), spread
