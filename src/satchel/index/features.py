"""The facts about a file's units that ranking needs, in the form in which the index stores them.

They are computed when the file is indexed, so that ranking can score its units without reading or
parsing it again.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import msgspec

from satchel.index.terms import key_of, spaced, terms, terms_of
from satchel.index.units import units_of
from satchel.records.code import Span, Symbol, Unit
from satchel.records.patterns import lazy_pattern

# These match the start of a line that branches, and of one that is a comment or a sentence.
BRANCH = lazy_pattern(r"\n[ \t}]*+(?:if|elif|else|for|while|case|switch|match|try|except|catch)\b")
PROSE = lazy_pattern(r"\n[ \t]*+(?:# |//|/?\*|\"\"\"|>>>|[A-Za-z]++ [a-z]++ [a-z]++ [a-z]++ )")
# How often a unit uses a term is stored as a level: 0 for once, 1 for twice, 2 for three or four
# times, and 3 for more.
LEVELS = 4
SHORTEST_DISTINCT = 12  # Characters. A shorter line is taken for punctuation or a keyword.


class UnitFeatures(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A unit's position and name, with counts that describe its text."""

    start: int
    end: int
    name: str
    kind: str
    head: Span | None
    size: int  # Characters.
    # The examples are for a unit named `Cart.add_item`. A key is a name as `key_of` spells it.
    key: str  # The key of the last part of the name: `additem`.
    outer_key: str  # The key of the part before that: `cart`.
    inner_keys: tuple[str, ...]  # The keys of the other symbols that it defines.
    own_terms: tuple[str, ...]  # The search terms of `add_item`.
    outer_terms: tuple[str, ...]  # The search terms of `Cart`.
    branches: int  # How many of its lines start a branch or a loop.
    prose: int  # How many of its lines are comments or sentences.
    distinct: int  # How many of its lines occur only once in the file, and so are not boilerplate.

    def unit(self, score: float = 0.0) -> Unit:
        return Unit(self.start, self.end, score, self.name, self.kind, self.head)


class FileFeatures(msgspec.Struct, frozen=True, array_like=True):
    """A file's units, and for each term the units that use it.

    A task needs few of a file's terms, so the lists in `uses` stay encoded until `codes` is called.
    """

    units: list[UnitFeatures]
    uses: dict[str, msgspec.Raw]

    def codes(self, term: str) -> list[int]:
        """Return `unit number * LEVELS + level` for each unit that uses a term."""
        raw = self.uses.get(term)
        return _CODES.decode(raw) if raw else []


_CODES = msgspec.msgpack.Decoder(list[int])
decode_features = msgspec.msgpack.Decoder(FileFeatures).decode


def encode_features(
    path: str, lines: Sequence[str], symbols: Sequence[Symbol]
) -> tuple[bytes, dict[str, int]]:
    """Return a file's encoded features, and how many of its units use each term."""
    units = units_of(path, lines, symbols)
    distinct, inner_keys = _distinct_lines(lines), _inner_keys(units, symbols)
    features = []
    uses: dict[str, list[int]] = defaultdict(list)
    for number, unit in enumerate(units):
        text = "".join(("\n", *lines[unit.start - 1 : unit.end]))
        counts = Counter(chain.from_iterable(map(terms_of, spaced(text).split())))
        code = number * LEVELS
        # This runs for each term of each unit, so the level is computed in place. See `LEVELS`.
        for term, count in counts.items():
            uses[term].append(code + (count - 1 if count < 4 else 2 if count == 4 else 3))
        owner, _, short_name = unit.name.rpartition(".")
        outer_name = owner.rpartition(".")[2]
        features.append(
            UnitFeatures(
                unit.start,
                unit.end,
                unit.name,
                unit.kind,
                unit.head,
                size=len(text) - 1,
                key=key_of(short_name),
                outer_key=key_of(outer_name),
                inner_keys=tuple(inner_keys[number]),
                own_terms=tuple(terms(short_name)),
                outer_terms=terms_of(outer_name),
                branches=len(BRANCH.findall(text)),
                prose=len(PROSE.findall(text)),
                distinct=sum(distinct[unit.start - 1 : unit.end]),
            )
        )
    unit_counts = {term: len(codes) for term, codes in uses.items()}
    return msgspec.msgpack.encode((features, uses)), unit_counts


def _distinct_lines(lines: Sequence[str]) -> list[bool]:
    """Return a flag for each line: whether it occurs only once, and is not trivially short."""
    stripped = list(map(str.strip, lines))
    uses = Counter(stripped)
    return [uses[line] == 1 and len(line) >= SHORTEST_DISTINCT for line in stripped]


def _inner_keys(units: Sequence[Unit], symbols: Sequence[Symbol]) -> dict[int, list[str]]:
    """Map each unit's number to the keys of the symbols that are defined inside it.

    A small class is one unit, for example, and a task may name any of its methods.
    """
    starts = [unit.start for unit in units]
    keys: dict[int, list[str]] = defaultdict(list)
    for symbol in symbols:
        number = bisect_right(starts, symbol.signature[0]) - 1
        if number >= 0 and units[number].name != symbol.name:
            keys[number].append(key_of(symbol.name.rpartition(".")[2]))
    return keys
