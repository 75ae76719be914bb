"""Notes and decisions that nobody linked, but in which a section is about the task."""

from collections.abc import Iterator, Mapping
from heapq import nsmallest

from satchel.index.terms import terms
from satchel.packet.rank.mentions import module_of
from satchel.packet.rank.passages import best_units, share_of
from satchel.packet.rank.query import Query
from satchel.packet.rank.reader import Reader
from satchel.packet.rank.reasons import shared_words
from satchel.packet.rank.suggestion import Suggestion
from satchel.records.notes import RETIRED

READ, SUGGESTED = 10, 3  # Notes.
BEARS = 0.3  # The share of a task's key terms, by weight, that a section must hold.
LIKELIHOOD = 0.05  # Of a section that holds them all.


def bearing_notes(reader: Reader, query: Query, key_terms: Mapping[str, float]) -> list[Suggestion]:
    """Return the best section of each of the few notes that bear most on the task."""
    found = []
    for path in _likely_notes(reader, key_terms):
        for match in best_units(reader, path, key_terms, terms(module_of(path)))[:1]:
            bears = match.share >= BEARS and len(match.shared) > 1
            why = shared_words(reader, query, path, match.unit.span, match.shared)
            if bears and why and not query.is_copied_in(reader.whole(path)):
                likelihood = LIKELIHOOD * match.share
                found.append(
                    Suggestion(path, match.unit, match.size, likelihood, why[0], (why[1],), "note")
                )
    return nsmallest(SUGGESTED, found, key=lambda each: (-each.likelihood, each.path))


def _likely_notes(reader: Reader, key_terms: Mapping[str, float]) -> Iterator[str]:
    """Search the notes that are in force. The index leaves their folders out, so they are read."""
    tree = reader.project.tree
    notes = (note for note in reader.project.notes.all if note.kind != "chat")
    stamps = {note.path: tree.stamp(note.path) for note in notes if note.status not in RETIRED}

    def terms_in(path: str) -> str:
        return " ".join(dict.fromkeys(terms(tree.read_or_empty(path))))

    bags = tree.cache.each("note-terms", stamps, str, terms_in)
    held = {path: share_of(key_terms, set(bag.split())) for path, bag in bags.items()}
    likely = (path for path in held if held[path] >= BEARS)
    yield from nsmallest(READ, likely, key=lambda path: (-held[path], path))
