"""Cut a file into the runs of lines that an excerpt keeps or leaves out."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from satchel.records.code import Piece, Symbol

LONGEST = 800  # Characters. A longer function is cut into blocks.
SHORTEST = 160  # A cut costs a mark, so a run of one-line definitions stays together.
DEEPEST = 100


def pieces(lines: Sequence[str], symbols: Sequence[Symbol]) -> tuple[Piece, ...]:
    """Cover `lines` in order: a short definition is one piece, and a long one several blocks."""
    offsets = [0, *accumulate(map(len, lines))]
    owners = owners_of(len(lines), symbols)
    starts: list[int] = []
    for first, last in pairwise(_edges(lines, symbols, offsets)):
        starts += _blocks(lines, offsets, first, last)
    found = []
    for first, last in pairwise([*starts, len(lines)]):
        owner = owners[first]
        inside = owner.name if owner and owner.start <= first else ""
        found.append(Piece(first + 1, last, inside=inside))
    return tuple(found)


def owners_of(count: int, symbols: Sequence[Symbol]) -> list[Symbol | None]:
    """Return the innermost symbol around each of `count` lines."""
    owners: list[Symbol | None] = [None] * count
    for symbol in sorted(symbols, key=lambda each: (each.start, -each.end)):
        end = min(symbol.end, count)
        owners[symbol.start - 1 : end] = [symbol] * (end - symbol.start + 1)
    return owners


def _edges(lines: Sequence[str], symbols: Sequence[Symbol], offsets: Sequence[int]) -> list[int]:
    """Return where definitions begin and end, as counts of lines before that place."""
    firm = {0, len(lines)}
    loose: set[int] = set()
    whole_until = 0
    for symbol in sorted(symbols, key=lambda each: (each.start, -each.end)):
        start, end = symbol.start - 1, min(symbol.end, len(lines))
        if start < whole_until or start >= end:
            continue
        while end < len(lines) and not lines[end].strip():
            end += 1
        size = offsets[end] - offsets[start]
        if size <= LONGEST:
            whole_until = end
        (firm if size >= SHORTEST or symbol.kind == "function" else loose).add(start)
        loose.add(end)
    edges = [0]
    for edge in sorted((firm | loose) - {0}):
        if edge in firm or offsets[edge] - offsets[edges[-1]] >= SHORTEST:
            edges.append(edge)
    return edges


def _blocks(lines: Sequence[str], offsets: Sequence[int], first: int, last: int) -> Iterator[int]:
    """Yield where each block of a run starts. Blocks part at the shallowest gap in reach."""
    while first < last:
        yield first
        if offsets[last] - offsets[first] <= LONGEST:
            return
        best, lowest = first + 1, 2 * DEEPEST
        for at in range(first + 1, last):
            size = offsets[at] - offsets[first]
            if size > LONGEST or offsets[last] - offsets[at] < SHORTEST:
                break
            depth = _depth(lines[at - 1], lines[at]) if size >= 2 * SHORTEST else 2 * DEEPEST
            if depth <= lowest:
                best, lowest = at, depth
        if lowest == 2 * DEEPEST and offsets[last] - offsets[best] < SHORTEST:
            return
        first = best


def _depth(before: str, line: str) -> int:
    """Say how bad a place the gap between two lines is for a cut."""
    text, above = line.lstrip(), before.strip()
    if not text or text[0] in ")]}.":
        return DEEPEST
    indent = min(len(line[: -len(text)].expandtabs(4)), DEEPEST // 2)
    if not above or above.endswith('"""'):
        return indent
    joined = above.endswith((",", "(", "[", "{", ":", "\\")) or above.startswith(("#", "//", "@"))
    return indent + (24 if joined else 9)
