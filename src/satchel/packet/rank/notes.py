"""Suggest sections of the notes and decisions that nobody linked, but that are about the task."""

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

MOST_SEARCHED = 10  # Notes that are searched section by section.
MOST_SUGGESTED = 3
LEAST_SHARE = 0.3  # The share of a task's key terms, by weight, that a section must hold.
LIKELIHOOD = 0.05  # Of a section that holds them all.


def relevant_notes(
    reader: Reader, query: Query, key_terms: Mapping[str, float]
) -> list[Suggestion]:
    """Return the best section of each of the few notes that are most relevant to the task."""
    suggestions = []
    for path in _likely_notes(reader, key_terms):
        matches = best_units(reader, path, key_terms, about=terms(module_of(path)))
        if not matches:
            continue
        best = matches[0]
        is_relevant = best.share >= LEAST_SHARE and len(best.shared) > 1
        reason = shared_words(reader, query, path, best.unit.span, best.shared)
        if is_relevant and reason and not query.is_copied_in(reader.whole(path)):
            suggestion = Suggestion(
                path,
                best.unit,
                size=best.size,
                likelihood=LIKELIHOOD * best.share,
                reason=reason.summary,
                chain=(reason.hop,),
                kind="note",
            )
            suggestions.append(suggestion)
    return nsmallest(MOST_SUGGESTED, suggestions, key=lambda one: (-one.likelihood, one.path))


def _likely_notes(reader: Reader, key_terms: Mapping[str, float]) -> Iterator[str]:
    """Yield the notes in force that have most of the key terms, best first.

    The index leaves the notes' folders out, so each note's terms are cached here.
    """
    tree = reader.project.tree
    notes = (note for note in reader.project.notes.all if note.kind != "chat")
    stamps = {note.path: tree.stamp(note.path) for note in notes if note.status not in RETIRED}

    def terms_in(path: str) -> str:
        return " ".join(dict.fromkeys(terms(tree.read_or_empty(path))))

    terms_by_path = tree.cache.get_or_compute_many("note-terms", stamps, str, terms_in)
    shares = {
        path: share_of(key_terms, set(joined.split())) for path, joined in terms_by_path.items()
    }
    likely = (path for path in shares if shares[path] >= LEAST_SHARE)
    yield from nsmallest(MOST_SEARCHED, likely, key=lambda path: (-shares[path], path))
