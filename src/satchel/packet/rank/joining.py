"""Join small suggestions that stand together, since a heading for each would outweigh them.

A tiny file becomes one item. In any other file, neighbouring small guesses or picks become one
item, and neighbouring blocks of one function become one range under Nearby.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from satchel.packet.lines import text_of
from satchel.packet.rank.suggestion import Place, Suggestion, short_name
from satchel.records.code import Span, Unit
from satchel.records.packet import Tier

SMALL_FILE = 800  # Characters. A file this small that matters at all goes in whole.
SMALL_UNIT = 450  # Characters. A longer unit keeps a heading of its own.
SHORT_GAP = 110  # What lies between two small units is quoted with them, if it is this short.
LONGEST_RUN = 1_500  # Characters of joined units that are quoted.
LONGEST_RANGE = 150  # Lines, of one entry under Nearby.


def joined(suggestions: Sequence[Suggestion], lines: Sequence[str]) -> dict[Place, Suggestion]:
    """Map the place of each of one file's suggestions to the suggestion that now stands for it."""
    by_place = {suggestion.place: suggestion for suggestion in suggestions}
    # The first test only spares a long file the sum.
    if len(lines) <= SMALL_FILE and sum(map(len, lines)) <= SMALL_FILE:
        return dict.fromkeys(by_place, _as_one(suggestions, (1, len(lines)), lines))
    for run in (*_quoted_runs(suggestions, lines), *_listed_runs(suggestions)):
        if len(run) > 1:
            span = (run[0].unit.start, max(part.unit.end for part in run))
            whole = _as_one(run, span, lines)
            for part in run:
                by_place[part.place] = whole
    return by_place


def _quoted_runs(
    suggestions: Sequence[Suggestion], lines: Sequence[str]
) -> Iterator[list[Suggestion]]:
    """Yield runs of small quoted guesses, and of small units that were picked for one reason.

    What the task names stays an item of its own.
    """
    run: list[Suggestion] = []
    for suggestion in _from_the_top(suggestions):
        is_guess = suggestion.tier == Tier.INFERRED and not suggestion.named
        may_join = is_guess or suggestion.tier == Tier.SCOUTED
        if not may_join or suggestion.size > SMALL_UNIT or suggestion.outline:
            continue
        if run and not (
            _is_alike(run[-1], suggestion) and _continues(run, suggestion.unit, suggestions, lines)
        ):
            yield run
            run = []
        run.append(suggestion)
    yield run


def _is_alike(one: Suggestion, other: Suggestion) -> bool:
    """Tell whether two suggestions are both guesses, or else picks with the same reason."""
    return one.tier == other.tier and (one.tier == Tier.INFERRED or one.reason == other.reason)


def _listed_runs(suggestions: Sequence[Suggestion]) -> Iterator[list[Suggestion]]:
    """Yield runs of blocks of one symbol that are only listed, since one range serves for them."""
    run: list[Suggestion] = []
    for suggestion in _from_the_top(suggestions):
        unit = suggestion.unit
        is_listed_block = suggestion.tier == Tier.NEARBY and unit.kind in ("", "head", "block")
        if run and not (is_listed_block and _extends_range(run, unit)):
            yield run
            run = []
        if is_listed_block:
            run.append(suggestion)
    yield run


def _from_the_top(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    return sorted(suggestions, key=lambda suggestion: suggestion.unit.span)


def _extends_range(run: Sequence[Suggestion], unit: Unit) -> bool:
    """Tell whether a unit is the next block of a run's symbol, with at most one line between."""
    first, last = run[0].unit, run[-1].unit
    is_next = unit.name == last.name and unit.start <= last.end + 2
    return is_next and unit.end - first.start < LONGEST_RANGE


def _continues(
    run: Sequence[Suggestion], unit: Unit, others: Sequence[Suggestion], lines: Sequence[str]
) -> bool:
    """Tell whether a unit may be quoted as one item with a run, and with the lines between them."""
    first, last = run[0].unit, run[-1].unit
    is_near = len(text_of(lines, last.end + 1, unit.start - 1)) <= SHORT_GAP
    is_short = len(text_of(lines, first.start, unit.end)) <= LONGEST_RUN
    gap_is_quoted = any(
        other.is_quoted and last.end < other.unit.start < unit.start for other in others
    )
    return is_near and is_short and not gap_is_quoted and last.head == unit.head


def _as_one(parts: Sequence[Suggestion], span: Span, lines: Sequence[str]) -> Suggestion:
    """Return one suggestion for a span, with the reason of the part that would get room first."""
    best = min(parts, key=lambda part: (part.tier, not part.named, -part.likelihood))
    if len(parts) == 1 and best.unit.span == span and not best.outline:
        return best
    peers = [part for part in parts if part.tier == best.tier]
    chain = list(best.chain)
    for part in peers:
        chain += part.chain[:1]
    return replace(
        best,
        unit=_joined_unit(best.unit, parts, span),
        size=len(text_of(lines, *span)),
        likelihood=sum(part.likelihood for part in peers),
        reason=_joined_reason(best, parts, span),
        chain=tuple(dict.fromkeys(chain)),
        outline=(),
        serves=_joined_serves(peers),
    )


def _joined_reason(best: Suggestion, parts: Sequence[Suggestion], span: Span) -> str:
    """Return the best part's reason. If it holds for that part alone, say which that is."""
    name = short_name(best.unit)
    if len(parts) > 1 and all(part.reason == best.reason for part in parts):
        return best.reason
    if best.unit.span != span and name and name not in best.reason:
        return f"{name}: {best.reason}"
    return best.reason


def _joined_serves(parts: Sequence[Suggestion]) -> tuple[Place, ...]:
    """Return all that some parts serve; nothing if one of them is wanted for its own sake."""
    serves: tuple[Place, ...] = ()
    for part in parts:
        if not part.serves:
            return ()
        serves += part.serves
    return serves


def _joined_unit(best: Unit, parts: Sequence[Suggestion], span: Span) -> Unit:
    """Return a unit for a span. It has a name if its parts are several of one symbol."""
    first, last = span
    is_one_symbol = len(parts) > 1 and all(part.unit.name == best.name for part in parts)
    name = best.name if is_one_symbol else ""
    head = best.head
    if head and head[1] >= first:
        head = None  # The span includes it.
    return Unit(first, last, name=name, head=head)
