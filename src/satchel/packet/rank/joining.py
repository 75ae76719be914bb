"""Join small units that stand together, since a heading for each would outweigh them."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from satchel.packet.lines import text_of
from satchel.packet.rank.suggestion import Place, Suggestion, short_name
from satchel.records.code import Span, Unit
from satchel.records.packet import Tier

SMALL_FILE = 800  # Characters. A file this small that matters at all goes in whole.
SMALL_UNIT = 450
SHORT_GAP = 110  # What lies between two small units is quoted with them, if it is this short.
LONGEST_RUN = 1_500
LONGEST_RANGE = 150  # Lines, of one entry under Nearby.


def joined(suggestions: Sequence[Suggestion], lines: Sequence[str]) -> dict[Place, Suggestion]:
    """Map the place of each of one file's suggestions to the suggestion that now stands for it."""
    found = {each.place: each for each in suggestions}
    if len(lines) <= SMALL_FILE and sum(map(len, lines)) <= SMALL_FILE:
        return dict.fromkeys(found, _as_one(suggestions, (1, len(lines)), lines))
    for run in (*_runs(suggestions, lines), *_listed_blocks(suggestions)):
        if len(run) > 1:
            span = (run[0].unit.start, max(each.unit.end for each in run))
            found |= dict.fromkeys((each.place for each in run), _as_one(run, span, lines))
    return found


def _runs(suggestions: Sequence[Suggestion], lines: Sequence[str]) -> Iterator[list[Suggestion]]:
    """Yield runs of small quoted guesses. What was named or picked stays an item of its own."""
    small = (each for each in suggestions if each.size <= SMALL_UNIT and not each.outline)
    guesses = (each for each in small if each.tier == Tier.INFERRED and not each.named)
    run: list[Suggestion] = []
    for each in sorted(guesses, key=lambda each: each.unit.span):
        if run and not _goes_on(run, each, suggestions, lines):
            yield run
            run = []
        run.append(each)
    yield run


def _listed_blocks(suggestions: Sequence[Suggestion]) -> Iterator[list[Suggestion]]:
    """Yield runs of blocks of one symbol that are only listed, since one range serves for them."""
    run: list[Suggestion] = []
    for each in sorted(suggestions, key=lambda each: each.unit.span):
        unit = each.unit
        is_listed = each.tier == Tier.NEARBY and unit.kind in ("", "head", "block")
        follows = run and unit.name == run[-1].unit.name and unit.start <= run[-1].unit.end + 2
        if not (is_listed and follows and unit.end - run[0].unit.start < LONGEST_RANGE):
            yield run
            run = []
        if is_listed:
            run.append(each)
    yield run


def _goes_on(
    run: Sequence[Suggestion], each: Suggestion, others: Sequence[Suggestion], lines: Sequence[str]
) -> bool:
    last = run[-1].unit
    gap = (last.end + 1, each.unit.start - 1)
    is_near = len(text_of(lines, *gap)) <= SHORT_GAP
    is_short = len(text_of(lines, run[0].unit.start, each.unit.end)) <= LONGEST_RUN
    quoted = (other.unit for other in others if other.tier < Tier.NEARBY)
    is_free = not any(gap[0] <= unit.start <= gap[1] for unit in quoted)
    return is_near and is_short and is_free and last.head == each.unit.head


def _as_one(parts: Sequence[Suggestion], span: Span, lines: Sequence[str]) -> Suggestion:
    """Return one suggestion for a span, with the reason of the part that would get room first."""
    best = min(parts, key=lambda each: (each.tier, not each.named, -each.likelihood))
    if len(parts) == 1 and best.unit.span == span and not best.outline:
        return best
    quoted = [each for each in parts if each.tier == best.tier]
    name, reason = short_name(best.unit), best.reason
    if best.unit.span != span and name and name not in reason:
        reason = f"{name}: {reason}"  # It is true of that part.
    is_one_symbol = len(parts) > 1 and all(each.unit.name == best.unit.name for each in parts)
    head = best.unit.head if best.unit.head and best.unit.head[1] < span[0] else None
    return replace(
        best,
        unit=Unit(*span, name=best.unit.name if is_one_symbol else "", head=head),
        size=len(text_of(lines, *span)),
        likelihood=sum(each.likelihood for each in quoted),
        reason=reason,
        chain=tuple(dict.fromkeys(chain(best.chain, *(each.chain[:1] for each in quoted)))),
        outline=(),
        serves=tuple(chain(*(e.serves for e in quoted))) if all(e.serves for e in quoted) else (),
    )
