"""Cut a file into the runs of lines that an excerpt keeps or leaves out."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from satchel.records.code import Piece, Symbol

LONGEST = 800  # Characters. A longer function is cut into blocks.
SHORTEST = 160  # Less than this tells a reader nothing, unless it is a whole function.
WORST_CUT = 100


def pieces(lines: Sequence[str], symbols: Sequence[Symbol]) -> tuple[Piece, ...]:
    """Cover `lines` in order: a short definition is one piece, and a long one several blocks."""
    offsets = [0, *accumulate(map(len, lines))]
    starts: list[int] = []
    for first, last in pairwise(_edges(lines, symbols, offsets)):
        starts += _blocks(lines, offsets, first, last)
    return tuple(Piece(first + 1, last) for first, last in pairwise([*starts, len(lines)]))


def owners_of(count: int, symbols: Sequence[Symbol]) -> list[Symbol | None]:
    """Return the innermost symbol around each of `count` lines."""
    owners: list[Symbol | None] = [None] * count
    for symbol in _outer_first(symbols):
        end = min(symbol.end, count)
        owners[symbol.start - 1 : end] = [symbol] * (end - symbol.start + 1)
    return owners


def _outer_first(symbols: Sequence[Symbol]) -> list[Symbol]:
    return sorted(symbols, key=lambda each: (each.start, -each.end))


def _edges(lines: Sequence[str], symbols: Sequence[Symbol], offsets: Sequence[int]) -> list[int]:
    """Return where definitions begin and end, as counts of lines before that place."""
    places, functions, openings = {0, len(lines)}, set(), {0}
    whole_until = 0
    for symbol in _outer_first(symbols):
        start, end = symbol.start - 1, min(symbol.end, len(lines))
        if whole_until <= start < end:
            while end < len(lines) and not lines[end].strip():
                end += 1
            places |= {start, end}
            openings.add(start)
            if symbol.kind == "function":
                functions.add((start, end))
            if offsets[end] - offsets[start] <= LONGEST:
                whole_until = end
    # A scrap that opens something, such as a class's first line, goes with what follows it.
    # Any other, such as a closing brace, goes with what it follows.
    edges = [0]
    for first, last in pairwise(sorted(places)):
        if offsets[last] - offsets[edges[-1]] >= SHORTEST or (first, last) in functions:
            edges.append(last)
        elif first == edges[-1] and first not in openings:
            edges[-1] = last
    if len(edges) > 1 and edges[-1] < len(lines):
        edges.pop()
    return edges if edges[-1] == len(lines) else [*edges, len(lines)]


def _blocks(lines: Sequence[str], offsets: Sequence[int], first: int, last: int) -> Iterator[int]:
    """Yield where each block of a run starts. Blocks part at the shallowest gap in reach."""
    yield first
    while offsets[last] - offsets[first] > LONGEST:
        best, lowest = first + 1, WORST_CUT
        for at in range(first + 1, last):
            size = offsets[at] - offsets[first]
            if size > LONGEST or offsets[last] - offsets[at] < SHORTEST:
                break
            harm = _harm(lines[at - 1], lines[at]) if size >= 2 * SHORTEST else WORST_CUT
            if harm <= lowest:
                best, lowest = at, harm
        if offsets[last] - offsets[best] < SHORTEST:
            return
        yield (first := best)


def _harm(before: str, line: str) -> int:
    """Say how bad a place the gap between two lines is for a cut."""
    text, above = line.lstrip(), before.strip()
    if not text or text[0] in ")]{}.":
        return WORST_CUT - 1
    indent = min(len(line[: -len(text)].expandtabs(4)), WORST_CUT // 2)
    if not above or above.endswith('"""'):
        return indent
    joined = above.endswith((",", "(", "[", "{", ":", "\\")) or above.startswith(("#", "//", "@"))
    return indent + (24 if joined else 9)
