"""What ranking knows about one file's units without reading the file again."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import msgspec

from satchel.index.terms import key_of, spaced, terms, terms_of
from satchel.index.units import units_of
from satchel.records.code import Span, Symbol, Unit
from satchel.records.patterns import lazy_pattern

BRANCH = lazy_pattern(r"\n[ \t}]*+(?:if|elif|else|for|while|case|switch|match|try|except|catch)\b")
PROSE = lazy_pattern(r"\n[ \t]*+(?:# |//|/?\*|\"\"\"|>>>|[A-Za-z]++ [a-z]++ [a-z]++ [a-z]++ )")
LEVELS = 4  # Of how often a unit uses a term: once, twice, up to four times, or more.
TELLING = 12  # Characters. A shorter line is punctuation or a keyword.


class UnitFeatures(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A unit, and what kind of text it is."""

    start: int
    end: int
    name: str
    kind: str
    head: Span | None
    size: int  # Characters.
    key: str  # The last part of its name, as `key_of` spells it.
    outer_key: str  # The same, of the class around it.
    inner_keys: tuple[str, ...]  # The same, of the other symbols that it defines.
    own_terms: tuple[str, ...]
    outer_terms: tuple[str, ...]
    branches: int  # This and the rest count lines.
    prose: int
    distinct: int  # Lines that the file has only once: the rest is boilerplate.

    def unit(self, score: float = 0.0) -> Unit:
        return Unit(self.start, self.end, score, self.name, self.kind, self.head)


class FileFeatures(msgspec.Struct, frozen=True, array_like=True):
    """A file's units, and for each term the units that use it, decoded only when asked for."""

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
    distinct, inner = _distinct_lines(lines), _inner_keys(units, symbols)
    features = []
    uses: dict[str, list[int]] = defaultdict(list)
    for number, unit in enumerate(units):
        text = "".join(("\n", *lines[unit.start - 1 : unit.end]))
        counts = Counter(chain.from_iterable(map(terms_of, spaced(text).split())))
        code = number * LEVELS
        for term, count in counts.items():
            uses[term].append(code + (count - 1 if count < 4 else 2 if count == 4 else 3))
        outer, own = f"..{unit.name}".split(".")[-2:]
        features.append(
            UnitFeatures(
                unit.start,
                unit.end,
                unit.name,
                unit.kind,
                unit.head,
                size=len(text) - 1,
                key=key_of(own),
                outer_key=key_of(outer),
                inner_keys=tuple(inner[number]),
                own_terms=tuple(terms(own)),
                outer_terms=terms_of(outer),
                branches=len(BRANCH.findall(text)),
                prose=len(PROSE.findall(text)),
                distinct=sum(distinct[unit.start - 1 : unit.end]),
            )
        )
    spread = {term: len(codes) for term, codes in uses.items()}
    return msgspec.msgpack.encode((features, uses)), spread


def _distinct_lines(lines: Sequence[str]) -> list[bool]:
    """Tell of each line whether it says something, and the file has it only once."""
    stripped = list(map(str.strip, lines))
    uses = Counter(stripped)
    return [uses[line] == 1 and len(line) >= TELLING for line in stripped]


def _inner_keys(units: Sequence[Unit], symbols: Sequence[Symbol]) -> dict[int, list[str]]:
    """List by unit the symbols that are no unit themselves, such as a small class's methods."""
    starts = [unit.start for unit in units]
    keys: dict[int, list[str]] = defaultdict(list)
    for symbol in symbols:
        number = bisect_right(starts, symbol.signature[0]) - 1
        if number >= 0 and units[number].name != symbol.name:
            keys[number].append(key_of(symbol.name.rpartition(".")[2]))
    return keys
