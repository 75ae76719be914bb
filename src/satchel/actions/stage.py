"""Put a part of a file in a packet or take it out: a unit, or any range of lines.

As with staging in git, the lines are *staged* when the packet quotes them. `actions.edit` does the
same for whole items.
"""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from satchel.actions.edit import choice_of, choose, kept_only
from satchel.actions.pack import Draft
from satchel.graph.refs import canonical, lines_ref, unit_ref
from satchel.index.kinds import is_parsed
from satchel.index.units import units_of
from satchel.records.code import Span, Symbol, Unit
from satchel.records.errors import SatchelError
from satchel.records.packet import Item, Packet, Request


class Source(Struct, frozen=True):
    """A file's redacted lines, cut into units."""

    path: str
    lines: tuple[str, ...]
    units: tuple[Unit, ...] = ()
    symbols: tuple[Symbol, ...] = ()

    def unit_at(self, line: int) -> Unit:
        """Return the unit that holds a line; between units, that line alone."""
        last_started = bisect_right(self.units, line, key=lambda unit: unit.start) - 1
        if last_started >= 0 and line <= self.units[last_started].end:
            return self.units[last_started]
        return Unit(line, line)


def source_of(path: str, lines: Sequence[str]) -> Source:
    """Cut a file into its units. For a long one, this takes a while."""
    from satchel.index.parse import parse

    symbols = parse(path, "".join(lines)).symbols if is_parsed(path) else ()
    return Source(path, tuple(lines), tuple(units_of(path, lines, symbols)), symbols)


def quoted_lines(packet: Packet, path: str) -> set[int]:
    """Return the numbers of a file's lines that a packet quotes."""
    runs = (run for item in packet.items if item.candidate.path == path for run in item.runs)
    return {number for start, end in runs for number in range(start, end + 1)}


def is_staged(packet: Packet, source: Source, span: Span) -> bool:
    """Tell whether a packet quotes all of some lines. Blank ones need not be among them."""
    return _nonblank_lines(source, span) <= quoted_lines(packet, source.path)


def staged(draft: Draft, source: Source, span: Span) -> Draft:
    """Take some lines out if all of them are in, and otherwise put them in.

    Earlier choices within them are taken back first, so doing it twice leaves none behind.
    """
    path, wanted = source.path, _nonblank_lines(source, span)
    items = [item for item in draft.packet.items if item.candidate.path == path]
    if not wanted:
        raise SatchelError("There is no text here.", remedy="Move to some, or select with v.")
    was_in = is_staged(draft.packet, source, span)
    if was_in and any(item.required for item in items):
        raise SatchelError(f"{path} is required.", remedy="To drop it, press space on its row.")

    # A choice of the whole file stands; only choices of some of its lines are taken back.
    chosen = [item for item in items if item.choice and item.choice.ref != path]
    if was_in:
        request = _without_pins(draft.request, chosen, span)
    else:
        request = _without_drops(draft, source, chosen, span)
    if request != draft.request:
        draft = draft.with_request(request)
        quoted = wanted & quoted_lines(draft.packet, path)
        is_toggled = not quoted if was_in else quoted == wanted
        if is_toggled:
            return draft
    ref = unit_ref(draft.project, path, span, source.symbols, len(source.lines))
    choice = choice_of(draft, ref, "omitted" if was_in else None)
    return draft.with_request(choose(request, choice))


def _without_pins(request: Request, items: Sequence[Item], span: Span) -> Request:
    """Take back the pins that lie wholly within a span."""
    first, last = span
    for item in items:
        start, end = item.candidate.span
        if not _is_dropped(item) and first <= start <= end <= last:
            request = _without_choice(request, item)
    return request


def _without_drops(draft: Draft, source: Source, items: Sequence[Item], span: Span) -> Request:
    """Take back the drops that overlap a span. What they dropped outside it stays out."""
    request = draft.request
    first, last = span
    for item in items:
        start, end = item.candidate.span
        if _is_dropped(item) and start <= last and first <= end:
            request = _without_choice(request, item)
            above, below = (start, first - 1), (last + 1, end)
            for rest in (above, below):
                if _nonblank_lines(source, rest):
                    drop = choice_of(draft, lines_ref(source.path, rest), "omitted")
                    request = choose(request, drop)
    return request


def _is_dropped(item: Item) -> bool:
    return item.choice is not None and item.choice.detail == "omitted"


def _without_choice(request: Request, item: Item) -> Request:
    return replace(request, choices=tuple(old for old in request.choices if old != item.choice))


def only(draft: Draft, typed: Sequence[str]) -> Draft:
    """Keep only what some refs name, as a person typed them, and what is required or pinned."""
    known = {item.ref for item in draft.packet.items}
    refs = {ref if ref in known else canonical(draft.project, ref) for ref in typed}
    folders = tuple(ref for ref in refs if ref.endswith("/"))
    refs.update(ref for ref in known if ref.startswith(folders))
    return kept_only(draft, refs)


def _nonblank_lines(source: Source, span: Span) -> set[int]:
    first, last = span
    return {line for line in range(first, last + 1) if source.lines[line - 1].strip()}
