"""Suggested units as candidates, one for each."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from satchel.graph.refs import unit_ref
from satchel.packet.gather.collector import Collector, clean
from satchel.packet.gather.notes import note_candidate
from satchel.packet.gather.rules import rules_of
from satchel.packet.rank.suggestion import Suggestion, merged, short_name
from satchel.records.code import Unit
from satchel.records.errors import Unreadable
from satchel.records.packet import Candidate, Tier

SMALL_FILE = 800  # Characters. A file this small that matters at all goes in whole.


def add_units(collector: Collector, suggestions: Iterable[Suggestion]) -> None:
    """Add each suggestion whose file can still be read. Nobody asked for it, so none is a gap."""
    readable = [each for each in suggestions if _is_there(collector, each)]
    widened = {each.place: _whole_if_small(collector, each) for each in readable}
    refs = {place: _ref(collector, each.path, each.unit) for place, each in widened.items()}
    found = merged(widened.values())
    found.sort(key=lambda each: each.tier)
    for each in found:
        serves = tuple(refs[place] for place in each.serves if place in refs)
        if len(serves) < len(each.serves):  # One of them is a whole file in scope.
            serves = ()
        _add(collector, each, serves)


def _add(collector: Collector, found: Suggestion, serves: Sequence[str]) -> None:
    path, unit = found.path, found.unit
    ref = _ref(collector, path, unit)
    if ref in collector.candidates:
        return
    kind: str = found.kind
    if kind == "note":
        kind = note_candidate(collector.project.notes.at(path), "", "").kind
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
        units=(replace(unit, score=found.score, name=clean(short_name(unit), 60)),),
        outline=tuple(Unit(*span, score=found.score) for span in found.outline),
        most="outline" if found.outline else "excerpt",
        brings=tuple(brings),
        serves=tuple(serves),
        named=found.named,
        likelihood=found.likelihood,
    )
    collector.add_unit(candidate)


def _add_head(collector: Collector, block: Suggestion, head: Unit, rules: Sequence[str]) -> str:
    """Add the first lines of a long function, which only a block of it brings in."""
    ref, name = _ref(collector, block.path, head), clean(short_name(head), 60)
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


def _whole_if_small(collector: Collector, found: Suggestion) -> Suggestion:
    lines = collector.lines_of(found.path)
    if len(lines) > SMALL_FILE or (size := sum(map(len, lines))) > SMALL_FILE:
        return found
    if found.unit.kind == "imports" and found.serves:  # Its user brings the file.
        found = replace(found, tier=Tier.NEARBY)
    return replace(found, unit=Unit(1, len(lines)), size=size, outline=())


def _ref(collector: Collector, path: str, unit: Unit) -> str:
    length = len(collector.lines_of(path))
    return clean(unit_ref(collector.project, path, unit.span, collector.symbols(path), length))
