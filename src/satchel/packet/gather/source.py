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
    from satchel.packet.rank.suggest import Inferred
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
    inferred = infer(reader, collector.task, collector.scope, _picks(collector, reader))
    collector.read_for_ranking = reader.lines_read
    _add_scope(collector, inferred.in_scope, inferred.suggestions)
    suggested = {suggestion.path for suggestion in inferred.suggestions if suggestion.is_quoted}
    for file in collector.scope:
        if file.named and not file.span:
            _limit_named(collector, file, has_units=file.path in suggested)
    added_later = (project.settings.map, project.settings.terms)  # By `gather_map_and_terms`.
    add_units(collector, (one for one in inferred.suggestions if one.path not in added_later))
    collector.read_for_ranking = {}  # A file that is pinned later is read then.

    _note_search_results(collector, inferred)


def _note_search_results(collector: Collector, inferred: Inferred) -> None:
    """Tell the footer where the task's names and strings are, and which code was not searched."""
    for quote in inferred.quotes:
        collector.quotes.append(replace(quote, text=collector.clean(quote.text, 80)))
    for hider in inferred.hiders:
        collector.unsearched.append(collector.clean(f"files that {hider} hides"))
    for unsearched in _unsearched_code(collector):
        collector.unsearched.append(collector.clean(str(unsearched)))


def _unsearched_code(collector: Collector) -> list[Unsearched]:
    """Return the source files, and the folders that may hold some, which are not in the index."""
    code = []
    for entry in collector.project.index.unsearched():
        # `is_source` goes by a file's name, so each suffix in a folder is tried as one.
        names = [f"file.{suffix.lstrip('.')}" for suffix in entry.suffixes] or [entry.path]
        if not entry.files or any(map(is_source, names)):
            code.append(entry)
    return code[:MOST_UNSEARCHED]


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
    likeliest_first = dict.fromkeys(suggestion.path for suggestion in suggestions)
    places = {path: place for place, path in enumerate(likeliest_first)}

    def order(link: Scoped) -> tuple[bool, bool, int]:
        return bool(link.group), link.named, places.get(link.path, len(places))

    files = []
    for link in sorted(collector.scope, key=order):
        hop = f"{link.owner}: {link.group or link.ref} is {link.reason}"
        candidate = replace(
            file_candidate(link.ref, link.path, "declared", Tier.SCOPE, link.reason, hop),
            span=link.span or (1, 0),
            units=tuple(units.get(link.path, ())),
            left_out=link.left_out,
        )
        files.append((candidate, bool(link.group)))
    add_files(collector, files)


def _limit_named(collector: Collector, file: Scoped, *, has_units: bool) -> None:
    """Keep a long file that the task's text names, but does not link, from crowding out the rest.

    A source file becomes a pointer if some of its units are suggested, since those are items of
    their own, and otherwise an outline. Any other file is whole if there is room, and otherwise
    gives its scored units.
    """
    added = collector.candidates.get(file.ref)
    if not added or added.tier != Tier.SCOPE or sum(map(len, added.lines)) <= NAMED_WHOLE:
        return
    if not is_source(file.path):
        scored = tuple(unit for unit in added.units if unit.score)
        added = replace(added, max_detail="excerpt", units=scored, named=True)
    elif has_units:
        added = replace(added, max_detail="pointer", named=True)
    else:
        added = replace(added, max_detail="outline")
    collector.candidates[file.ref] = added
