"""Turn the suggestions of `rank` into candidates.

Suggestions refer to each other by path and span, and candidates by ref. So small neighbours are
joined first, and each suggestion's `serves` is then translated to the refs of the joined units.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from satchel.graph.refs import unit_ref
from satchel.packet.gather.collector import Collector
from satchel.packet.gather.files import add_files, file_candidate
from satchel.packet.gather.notes import item_kind
from satchel.packet.gather.rules import rules_of
from satchel.packet.rank.joining import joined
from satchel.packet.rank.suggestion import Place, Suggestion, short_name
from satchel.records.code import Unit
from satchel.records.errors import Unreadable
from satchel.records.packet import Candidate, Tier

BEST_SECTIONS = 3  # Of a named file that is too long to be whole.
# A supporting unit scores at most this part of what the code that it serves does. So it is offered
# room after that code, and in little room other likely edits come before it.
SUPPORTING = 0.25


def add_units(collector: Collector, suggestions: Iterable[Suggestion]) -> None:
    """Add the units that ranking suggests, with neighbouring ones joined.

    One whose file can no longer be read is passed over in silence, since nobody asked for it.
    """
    units = []
    for suggestion in suggestions:
        if suggestion.tier == Tier.SCOPE:
            _add_named_file(collector, suggestion)
        elif _is_there(collector, suggestion):
            units.append(suggestion)
    joined_at = _join_neighbours(collector, units)
    distinct = {suggestion.place: suggestion for suggestion in joined_at.values()}
    refs = {place: _ref(collector, one.path, one.unit) for place, one in distinct.items()}

    for suggestion in sorted(distinct.values(), key=lambda one: (one.tier, -one.likelihood)):
        served = _served(suggestion, joined_at)
        score = suggestion.score
        if served:
            score = min(score, SUPPORTING * max(other.score for other in served))
        serves = tuple(dict.fromkeys(refs[other.place] for other in served))
        _add(collector, suggestion, refs[suggestion.place], serves, score)


def _join_neighbours(collector: Collector, units: Iterable[Suggestion]) -> dict[Place, Suggestion]:
    """Map each suggestion's place to the suggestion that holds it once neighbours are joined."""
    by_file: dict[str, list[Suggestion]] = defaultdict(list)
    for suggestion in units:
        by_file[suggestion.path].append(suggestion)
    joined_at: dict[Place, Suggestion] = {}
    for path, in_file in by_file.items():
        joined_at |= joined(in_file, collector.lines_of(path))
    return joined_at


def _served(suggestion: Suggestion, joined_at: Mapping[Place, Suggestion]) -> list[Suggestion]:
    """Return the units of which one must be quoted for a supporting unit to be of use.

    There are none if it serves a file in scope, which is not a suggestion, or if it was joined with
    a unit that it serves.
    """
    served = []
    for place in suggestion.serves:
        other = joined_at.get(place)
        if not other or other.place == suggestion.place:
            return []
        served.append(other)
    return served


def _add(
    collector: Collector, suggestion: Suggestion, ref: str, serves: Sequence[str], score: float
) -> None:
    path, unit = suggestion.path, suggestion.unit
    if ref in collector.candidates:
        return
    kind: str = suggestion.kind
    if kind == "note":
        kind = item_kind(collector.project.notes.kind_at(path))
    elif path in collector.project.tests:
        kind = "test"
    brings = list(rules_of(collector, path))
    if unit.head:
        brings.append(_add_head(collector, suggestion, Unit(*unit.head, name=unit.name), brings))
    candidate = Candidate(
        ref,
        kind,
        origin="scouted" if suggestion.tier == Tier.SCOUTED else "inferred",
        tier=suggestion.tier,
        reason=suggestion.reason,
        chain=suggestion.chain,
        flags=suggestion.flags,
        path=path,
        span=unit.span,
        units=(replace(unit, score=score, name=collector.clean(short_name(unit), 60)),),
        outline=tuple(Unit(*span, score=score) for span in suggestion.outline),
        max_detail="outline" if suggestion.outline else "excerpt",
        brings=tuple(brings),
        serves=tuple(serves),
        named=suggestion.named,
        likelihood=suggestion.likelihood,
    )
    collector.add_unit(candidate)


def _add_named_file(collector: Collector, suggestion: Suggestion) -> None:
    """Add a file that the task names by its title. It is fitted like one named by its path."""
    path = suggestion.path
    if path in collector.candidates or path == collector.task.path:
        return
    candidate = file_candidate(
        path, path, "inferred", suggestion.tier, suggestion.reason, suggestion.chain[0]
    )
    add_files(collector, [(candidate, False)])
    added = collector.candidates.get(path)
    if added and added.max_detail == "whole":
        best = added.units[:BEST_SECTIONS]
        collector.candidates[path] = replace(added, max_detail="excerpt", units=best, named=True)


def _add_head(collector: Collector, block: Suggestion, head: Unit, rules: Sequence[str]) -> str:
    """Add the first lines of a long function, which its blocks bring in, and return their ref."""
    ref, name = _ref(collector, block.path, head), collector.clean(short_name(head), 60)
    if ref not in collector.candidates:
        candidate = Candidate(
            ref,
            kind="code",
            origin="inferred",
            tier=Tier.NEARBY,
            reason=f"the head of {name}",
            chain=(f"{block.path}:{block.unit.start}-{block.unit.end} is a block of {name}",),
            path=block.path,
            span=head.span,
            units=(replace(head, name=name),),
            max_detail="excerpt",
            brings=tuple(rules),
        )
        collector.add_unit(candidate)
    return ref


def _is_there(collector: Collector, suggestion: Suggestion) -> bool:
    """Tell whether a unit can be quoted. Its file may have changed since the index looked."""
    try:
        lines = collector.lines_of(suggestion.path)
    except Unreadable:
        return False
    return suggestion.path != collector.task.path and suggestion.unit.end <= len(lines)


def _ref(collector: Collector, path: str, unit: Unit) -> str:
    length = len(collector.lines_of(path))
    ref = unit_ref(collector.project, path, unit.span, collector.symbols(path), length)
    return collector.clean(ref)
