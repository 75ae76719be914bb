"""Notes, documents, templates and settings in which one passage is about the task."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.kinds import is_document
from satchel.index.pieces import pieces
from satchel.index.search import Search
from satchel.index.terms import terms
from satchel.packet import prose
from satchel.packet.rank.lead import Lead
from satchel.packet.rank.matches import Matches
from satchel.packet.rank.model import scaled
from satchel.packet.rank.passages import Passage, best_passages, share_of
from satchel.packet.rank.places import module_of, own_name
from satchel.packet.rank.query import Query
from satchel.packet.rank.reasons import matched
from satchel.records.code import Piece
from satchel.records.notes import RETIRED
from satchel.sources.files import split_lines
from satchel.sources.paths import is_markdown

if TYPE_CHECKING:
    from satchel.graph.project import Project

READ = 5  # Files of each sort.
BEARS = 0.5  # The share of a task's key terms, by weight, that a passage must hold.
NOTE_BEARS = 0.3  # The same for a note or decision, which is written to be heeded.
NAMED_BEARS = 0.15  # And for a file that the title names.
NOT_GUIDANCE = re.compile(  # Records of the past, and rule files, which have their own way in.
    r"(?:^|/)(?:change|history|news|release|whats.?new|announce|licen[cs]e|authors|contributors"
    r"|agents\.md|claude\.md|gemini\.md|\.(?!github/workflows)[^/]+/)",
    re.IGNORECASE,
)


def bearing_text(
    project: Project,
    query: Query,
    key: Mapping[str, float],
    texts: Mapping[str, str],
    worths: Sequence[float],
) -> Iterator[Lead]:
    """Yield at most one lead for each of `worths`, best first."""
    matches = Matches(Search(project.index.db, "text"), query, key)
    by_text, by_path = matches.in_text(matches.worth), matches.in_field("/", key)
    scores = defaultdict(float, zip(by_text, scaled(list(by_text.values())), strict=True))
    for path, score in zip(by_path, scaled(list(by_path.values())), strict=True):
        scores[path] += score + _is_named(path, query) / (1 + path.count("/")) ** 0.2
    notes = {note.path for note in project.notes.all}
    others = (path for path in scores if path not in notes and not NOT_GUIDANCE.search(path))
    paths = nsmallest(READ, others, key=lambda path: (-scores[path], path))
    found: dict[str, tuple[float, str, list[Passage]]] = {}
    for path in (*_likely_notes(project, key, texts), *paths):
        lines, named = split_lines(texts[path]), _is_named(path, query)
        least = NAMED_BEARS if named else NOTE_BEARS if path in notes else BEARS
        passages = best_passages(lines, _pieces(path, lines), key, terms(module_of(path)))[:2]
        kept = [each for each in passages if each.share >= least and len(each.shared) + named > 1]
        if kept and not _is_the_task(texts[path], query):
            # Of the files that answer to one name, the title can only mean one.
            found.setdefault(
                own_name(path).lower() if named else path, (least - kept[0].share, path, kept)
            )
    ordered = sorted(found.values(), key=lambda each: each[:2])
    for worth, (_, path, kept) in zip(worths, ordered, strict=False):
        chosen = tuple(replace(each.piece, worth=worth / 2**at) for at, each in enumerate(kept))
        for reason, hop in matched(query, f"{path}:{chosen[0].start}", kept[0].shared):
            yield Lead(path, "note" if is_document(path) else "code", reason, (hop,), chosen)


def _likely_notes(
    project: Project, key: Mapping[str, float], texts: Mapping[str, str]
) -> list[str]:
    """Search the notes that are in force. The index leaves their folders out, so they are read."""
    notes = (note for note in project.notes.all if note.kind != "chat")
    stamps = {n.path: project.tree.stamp(n.path) for n in notes if n.status not in RETIRED}
    bags = project.tree.cache.each(
        "note-terms", stamps, str, lambda path: " ".join(dict.fromkeys(terms(texts[path])))
    )
    held = {path: share_of(key, set(bag.split())) for path, bag in bags.items()}
    likely = (path for path in held if held[path] >= NOTE_BEARS)
    return nsmallest(2 * READ, likely, key=lambda path: (-held[path], path))


def _is_named(path: str, query: Query) -> bool:
    """Tell whether the title has a file's name, as "the login template" has login.html's."""
    name = set(terms(own_name(path)))
    return bool(name & query.topics) and name <= query.title


def _pieces(path: str, lines: Sequence[str]) -> Sequence[Piece]:
    if not is_markdown(path):
        return pieces(lines, ())
    return [
        Piece(piece.start + section.start - 1, piece.end + section.start - 1)
        for section in prose.sections(lines, (1, len(lines)))
        for piece in pieces(lines[section.start - 1 : section.end], ())
    ]


def _is_the_task(text: str, query: Query) -> bool:
    """Tell whether a file is only a copy of the task, which matches it best and adds nothing."""
    lines = (
        (line.strip("# ") for line in text.split("\n")) if len(text) < 2 * len(query.text) else ()
    )
    return 2 * sum(len(line) for line in lines if line in query.text) > len(text)
