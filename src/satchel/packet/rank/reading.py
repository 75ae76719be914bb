"""What the work must read besides its code: the test to extend, notes, and other text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from satchel.index.kinds import is_document, is_source, is_test_file
from satchel.index.pieces import pieces
from satchel.index.search import Search
from satchel.index.terms import terms
from satchel.packet import prose
from satchel.packet.notes import RETIRED
from satchel.packet.rank.files import Matches, companions, own_name
from satchel.packet.rank.lead import Lead
from satchel.packet.rank.query import Query
from satchel.records.code import Piece
from satchel.sources.files import split_lines

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.packet.rank.texts import Texts

KEY_TERMS = 16
BEARS = 0.5  # The share of a task's key terms, by weight, that a passage must hold.
NOTE_BEARS = 0.3  # The same for a note or decision, which is written to be heeded.
NOT_GUIDANCE = re.compile(
    r"(?:^|/)(?:change|history|news|release|whats.?new|announce|licen[cs]e|authors|contributors"
    r"|agents\.md|claude\.md|gemini\.md|\.(?!github/workflows)[^/]+/)",
    re.IGNORECASE,
)


def tests_to_extend(
    project: Project,
    query: Query,
    likely: Mapping[str, float],
    texts: Texts,
    worths: Sequence[float],
) -> Iterator[Lead]:
    """Yield the test file nearest to the likely code, with a piece for each of `worths`."""
    matches = Matches(Search(project.index.db, "test"), query, most=2 * KEY_TERMS)
    text = matches.text(matches.worth)
    top = max(text.values(), default=1)
    scores = {path: score / top for path, score in text.items()}
    hops: dict[str, tuple[str, str]] = {}
    for path, chance in likely.items():
        name = set(terms(own_name(path)))
        importers = {edge.source: edge for edge in project.index.importers(path)}
        for test in matches.search.lengths.keys() & {*importers, *scores}:
            hop = ""
            if name and name <= set(terms(test)):
                extra = set(terms(own_name(test))) - name
                scores[test] = scores.get(test, 0) + chance * (0.9 if len(extra) <= 2 else 0.4)
                hop = f"{test} is named after {path}"
            if test in importers:
                scores[test] = scores.get(test, 0) + chance / 3
                hop = str(importers[test])
            if hop:
                hops.setdefault(test, (f"tests {path.rpartition('/')[2]}", hop))
    for path, score in companions(likely, project.history).items():
        if path in scores:
            scores[path] += 1.5 * score
    tests = [path for path in scores if is_source(path) and not path.endswith("conftest.py")]
    if not tests:
        return
    path = min(tests, key=lambda each: (-scores[each] - 0.2 * is_test_file(each), each))
    lines = split_lines(texts[path])
    found = pieces(lines, project.index.symbols(path))
    key = matches.key_terms(KEY_TERMS)
    ranked = _by_terms(lines, found[1:] or found, key)
    if ranked and (path in hops or ranked[0][0] >= NOTE_BEARS):
        reason, hop = hops.get(path, ("a test like the task", _shared(path, ranked[0][2], query)))
        # The opening holds the imports and set-up that a new test needs.
        chosen = dict.fromkeys((ranked[0][1], found[0], *(piece for _, piece, _ in ranked)))
        kept = (replace(p, worth=worth) for p, worth in zip(chosen, worths, strict=False))
        yield Lead(path, "test", reason, (hop,), tuple(kept))


def bearing_text(
    project: Project,
    query: Query,
    rarity: Mapping[str, float],
    texts: Texts,
    worths: Sequence[float],
) -> Iterator[Lead]:
    """Yield the notes, documents, templates and settings in which one passage is about the task."""
    matches = Matches(Search(project.index.db, "text"), query, most=2 * KEY_TERMS)
    key = dict(rarity)
    text = matches.text(matches.worth)
    notes = {note.path: note for note in project.notes.all}
    others = [path for path in text if path not in notes and not NOT_GUIDANCE.search(path)]
    paths = sorted(others, key=lambda path: (-text[path], path))[:4]
    current = [p for p, note in notes.items() if note.kind != "chat" and note.status not in RETIRED]
    stamps = {path: project.tree.stamp(path) for path in current}
    bags = project.tree.cache.each(
        "note-terms", stamps, str, lambda path: " ".join(dict.fromkeys(terms(texts[path])))
    )
    held = {path: _share(key, set(bag.split())) for path, bag in bags.items()}
    paths += sorted((p for p in held if held[p] >= NOTE_BEARS), key=lambda p: (-held[p], p))[:6]
    found = []
    for path in paths:
        lines = split_lines(texts[path])
        ranked = _by_terms(lines, _passages(path, lines), key)
        least = NOTE_BEARS if path in notes else BEARS
        if kept := [each for each in ranked[:2] if each[0] >= least and len(each[2]) > 1]:
            found.append((least - kept[0][0], path, kept))
    for worth, (_, path, kept) in zip(worths, sorted(found, key=lambda f: f[:2]), strict=False):
        words = kept[0][2]
        yield Lead(
            path,
            "note" if is_document(path) else "code",
            f"on {', '.join(query.spelled(words)[:2])}",
            (_shared(f"{path}:{kept[0][1].start}", words, query),),
            tuple(replace(each[1], worth=worth / 2**at) for at, each in enumerate(kept)),
        )


def _passages(path: str, lines: Sequence[str]) -> Sequence[Piece]:
    if not path.lower().endswith((".md", ".mdx", ".markdown")):
        return pieces(lines, ())
    return [
        replace(piece, start=piece.start + section.start - 1, end=piece.end + section.start - 1)
        for section in prose.sections(lines, (1, len(lines)))
        for piece in pieces(lines[section.start - 1 : section.end], ())
    ]


def _by_terms(
    lines: Sequence[str], found: Sequence[Piece], key: Mapping[str, float]
) -> list[tuple[float, Piece, list[str]]]:
    """Order pieces by their share of the key terms, and give the terms that each holds."""
    # A stem starts its word, so a plain search finds it without splitting a long file's names.
    bodies = ["".join(lines[p.start - 1 : p.end]).lower().replace("_", "") for p in found]
    stems = {term: term[:-1] if len(term) > 4 and term[-1] == "i" else term for term in key}
    held = [[term for term, start in stems.items() if start in body] for body in bodies]
    ranked = sorted(zip(found, held, strict=True), key=lambda each: -_share(key, set(each[1])))
    checked = []
    for piece, _ in ranked[:8]:
        really = set(terms("".join(lines[piece.start - 1 : piece.end])))
        checked.append((_share(key, really), piece, [term for term in key if term in really]))
    return sorted(checked, key=lambda each: -each[0])


def _share(key: Mapping[str, float], held: set[str]) -> float:
    return sum(weight for term, weight in key.items() if term in held) / (sum(key.values()) or 1)


def _shared(place: str, words: Sequence[str], query: Query) -> str:
    return f"{place} has the task's words: {', '.join(query.spelled(words)[:6])}"
