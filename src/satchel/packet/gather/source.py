"""Source: the files in a task's scope, and the units that inference suggests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.kinds import is_source
from satchel.packet.gather.collector import Collector
from satchel.packet.gather.files import add_files, file_candidate
from satchel.records.code import Unit
from satchel.records.packet import Tier
from satchel.records.scouting import Scouting, picks_key

if TYPE_CHECKING:
    from satchel.packet.rank.reader import Reader
    from satchel.packet.rank.suggestion import Suggestion
    from satchel.records.unsearched import Unsearched

MOST_UNSEARCHED = 100
NAMED_WHOLE = 2_000  # Characters. A longer source file that is merely named gives its best units.


def gather_source(collector: Collector) -> None:
    """Add the files in the task's scope and, if the index may be opened, the inferred code."""
    if not collector.indexed:
        _add_scope(collector, {}, ())
        return

    from satchel.packet.gather.units import add_units
    from satchel.packet.rank.reader import Reader
    from satchel.packet.rank.suggest import infer

    project = collector.project
    reader = Reader(project)
    found = infer(reader, collector.task, collector.scope, _picks(collector, reader))
    collector.read_for_ranking = reader.lines_read
    _add_scope(collector, found.in_scope, found.suggestions)
    suggested = {each.path for each in found.suggestions if each.tier < Tier.NEARBY}
    for each in collector.scope:
        if each.named and not each.span:
            _limit_named(collector, each, has_units=each.path in suggested)
    sliced = (project.settings.map, project.settings.terms)  # `gather_map_and_terms` adds these.
    add_units(collector, (each for each in found.suggestions if each.path not in sliced))
    collector.read_for_ranking = {}  # A file that is pinned later is read then.
    collector.quotes = [replace(each, text=collector.clean(each.text, 80)) for each in found.quotes]
    collector.unsearched += (collector.clean(f"files that {hider} hides") for hider in found.hiders)
    collector.unsearched += (collector.clean(str(each)) for each in _unsearched_code(collector))


def _unsearched_code(collector: Collector) -> list[Unsearched]:
    """Return the source files, and the folders that may hold some, which are not in the index."""
    found = []
    for each in collector.project.index.unsearched():
        names = [f"file.{suffix.lstrip('.')}" for suffix in each.suffixes] or [each.path]
        if not each.files or any(map(is_source, names)):
            found.append(each)
    return found[:MOST_UNSEARCHED]


def _picks(collector: Collector, reader: Reader) -> list[Suggestion]:
    """Return what a model picked for the task, if it has been scouted."""
    journal = collector.project.journal
    saved = journal.get(picks_key(collector.task.id), Scouting)
    if not saved:
        return []

    from satchel.packet.rank.picks import scouted

    picks, warnings = scouted(reader, collector.task, saved)
    for warning in warnings:
        collector.warn(warning)
    return picks


def _add_scope(
    collector: Collector, units: Mapping[str, Sequence[Unit]], suggestions: Sequence[Suggestion]
) -> None:
    """Add the scope's files: those named one by one before a folder's, and the likeliest first."""
    places = {path: at for at, path in enumerate(dict.fromkeys(each.path for each in suggestions))}

    def order(each: Scoped) -> tuple[bool, bool, int]:
        return bool(each.group), each.named, places.get(each.path, len(places))

    found = []
    for each in sorted(collector.scope, key=order):
        hop = f"{each.owner}: {each.group or each.ref} is {each.reason}"
        candidate = replace(
            file_candidate(each.ref, each.path, "declared", Tier.SCOPE, each.reason, hop),
            span=each.span or (1, 0),
            units=tuple(units.get(each.path, ())),
            left_out=each.left_out,
        )
        found.append((candidate, bool(each.group)))
    add_files(collector, found)


def _limit_named(collector: Collector, file: Scoped, *, has_units: bool) -> None:
    """Keep a long file that the text merely names from crowding out the rest.

    Of source code, the units are items of their own. Any other file is whole if there is room.
    """
    added = collector.candidates.get(file.ref)
    if not added or added.tier != Tier.SCOPE or sum(map(len, added.lines)) <= NAMED_WHOLE:
        return
    if not is_source(file.path):
        scored = tuple(unit for unit in added.units if unit.score)
        added = replace(added, most="excerpt", units=scored, named=True)
    elif has_units:
        added = replace(added, most="pointer", named=True)
    else:
        added = replace(added, most="outline")
    collector.candidates[file.ref] = added
