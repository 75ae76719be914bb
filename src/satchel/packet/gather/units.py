"""Suggested units as candidates, one for each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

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
    by_file: dict[str, list[Suggestion]] = defaultdict(list)
    for each in suggestions:
        if each.tier == Tier.SCOPE:
            _add_named_file(collector, each)
        elif _is_there(collector, each):
            by_file[each.path].append(each)
    stands_for: dict[Place, Suggestion] = {}  # By each original, the joined one that holds it.
    for path, own in by_file.items():
        stands_for |= joined(own, collector.lines_of(path))
    found = {each.place: each for each in stands_for.values()}
    own_refs = {place: _ref(collector, each.path, each.unit) for place, each in found.items()}
    refs = {place: own_refs[each.place] for place, each in stands_for.items()}
    for each in sorted(found.values(), key=lambda each: (each.tier, -each.likelihood)):
        serves = dict.fromkeys(refs.get(place, "") for place in each.serves)
        # A supporting unit needs one of those that it serves to be in the packet. It is free of
        # that if it serves a file in scope, which has no ref here, or was joined with one of them.
        is_free = "" in serves or own_refs[each.place] in serves
        if is_free or not serves:
            _add(collector, each, own_refs[each.place], (), each.score)
        else:
            best = max(stands_for[place].score for place in each.serves)
            score = min(each.score, SUPPORTING * best)
            _add(collector, each, own_refs[each.place], tuple(serves), score)


def _add(
    collector: Collector, found: Suggestion, ref: str, serves: Sequence[str], score: float
) -> None:
    path, unit = found.path, found.unit
    if ref in collector.candidates:
        return
    kind: str = found.kind
    if kind == "note":
        kind = item_kind(collector.project.notes.kind_at(path))
    elif path in collector.project.tests:
        kind = "test"
    brings = list(rules_of(collector, path))
    if unit.head:
        brings.append(_add_head(collector, found, Unit(*unit.head, name=unit.name), brings))
    candidate = Candidate(
        ref,
        kind,
        "scouted" if found.tier == Tier.SCOUTED else "inferred",
        found.tier,
        found.reason,
        found.chain,
        found.flags,
        path=path,
        span=unit.span,
        units=(replace(unit, score=score, name=collector.clean(short_name(unit), 60)),),
        outline=tuple(Unit(*span, score=score) for span in found.outline),
        most="outline" if found.outline else "excerpt",
        brings=tuple(brings),
        serves=tuple(serves),
        named=found.named,
        likelihood=found.likelihood,
    )
    collector.add_unit(candidate)


def _add_named_file(collector: Collector, found: Suggestion) -> None:
    """Add a file that the task names by its title. It is fitted like one named by its path."""
    path = found.path
    if path in collector.candidates or path == collector.task.path:
        return
    candidate = file_candidate(path, path, "inferred", found.tier, found.reason, found.chain[0])
    add_files(collector, [(candidate, False)])
    added = collector.candidates.get(path)
    if added and added.most == "whole":
        best = added.units[:BEST_SECTIONS]
        collector.candidates[path] = replace(added, most="excerpt", units=best, named=True)


def _add_head(collector: Collector, block: Suggestion, head: Unit, rules: Sequence[str]) -> str:
    """Add the first lines of a long function, which only a block of it brings in."""
    ref, name = _ref(collector, block.path, head), collector.clean(short_name(head), 60)
    if ref not in collector.candidates:
        candidate = Candidate(
            ref,
            "code",
            "inferred",
            Tier.NEARBY,
            f"the head of {name}",
            (f"{block.path}:{block.unit.start}-{block.unit.end} is a block of {name}",),
            path=block.path,
            span=head.span,
            units=(replace(head, name=name),),
            most="excerpt",
            brings=tuple(rules),
        )
        collector.add_unit(candidate)
    return ref


def _is_there(collector: Collector, found: Suggestion) -> bool:
    """Tell whether a unit can be quoted. Its file may have changed since the index looked."""
    try:
        lines = collector.lines_of(found.path)
    except Unreadable:
        return False
    return found.path != collector.task.path and found.unit.end <= len(lines)


def _ref(collector: Collector, path: str, unit: Unit) -> str:
    length = len(collector.lines_of(path))
    return collector.clean(
        unit_ref(collector.project, path, unit.span, collector.symbols(path), length)
    )
