"""Notes: linked ones, those whose conditions the task meets, conflicts, the map and the terms."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from satchel.graph.scope import Scoped
from satchel.index.kinds import is_document
from satchel.index.terms import stem, words_of
from satchel.packet import prose
from satchel.packet.gather.collector import Collector
from satchel.packet.lines import text_of
from satchel.records.errors import Ambiguous
from satchel.records.notes import RETIRED, Note
from satchel.records.packet import Candidate, Detail, Tier
from satchel.records.patterns import lazy_pattern
from satchel.sources.globs import matcher

WEIGHTY = ("decision", "principle")
SHORT_DOCUMENT = 1500  # Characters. A named document this short is never sliced.
SETTLE = "Settle it in a decision record."
SPEAKER = lazy_pattern(
    r"(?im)^[#>*_ ]{0,6}(?:(user|human|me)|assistant|ai|claude|agent)[*_]{0,2}(?::|$)"
)
WORD = lazy_pattern(r"[\w./*@-]+")
TERM = lazy_pattern(
    r"[-*+#>| \t]*(?:\*\*(.+?)\*\*|`(.+?)`|(.+?)(?::| - | — | – |\||$))", re.MULTILINE
)


def gather_notes(collector: Collector) -> None:
    notes = collector.project.notes
    named_notes = {note.path for note in notes.all}
    found: list[tuple[Note, Candidate, Scoped | None]] = []
    for each in collector.scope:
        is_note = each.role == "slice" or (each.role == "note" and is_document(each.path))
        is_note = is_note or (each.path in named_notes and not each.group)  # Even under `files`.
        if is_note and not each.left_out:
            note = notes.at(each.path)
            candidate = note_candidate(
                note, each.reason, f"{each.owner}: {each.ref} is {each.reason}"
            )
            found.append((note, replace(candidate, ref=each.ref, span=each.span or (1, 0)), each))
    for note in notes.all:
        if note.kind != "chat" and (met := _condition_met(collector, note)):
            # A retired note that nobody linked gives way to its successor.
            current = map(notes.at, note.superseded_by) if note.status in RETIRED else [note]
            hop = f"{note.path} has applies_to: {met}"
            found += [(it, note_candidate(it, f"applies to {met}", hop), None) for it in current]

    for note, candidate, _ in found:
        _add_conflicts(collector, note, candidate)
    sliced = 0
    for _, candidate, link in found:
        if link and (link.role == "slice" or link.named):
            # A task's first documents are about it. Further ones must show that they are.
            least = 1 if sliced < 2 else min(8, len(collector.words) // 3)
            _add_slices(collector, replace(candidate, named=link.named), least)
            sliced += 1
        else:
            add_note(collector, candidate)
    if named_notes - {each.path for each in collector.candidates.values()}:
        collector.unconsidered.append("unlinked notes")


def gather_map_and_terms(collector: Collector) -> None:
    settings = collector.project.settings
    paths = [each.path for each in collector.scope if each.role == "file"]
    code = (each for each in collector.candidates.values() if each.origin == "inferred")
    paths = paths[:50] or list(dict.fromkeys(each.path for each in code if each.kind == "code"))[:3]
    asked = f" {_stems(collector.brief[:100_000])} "
    wanted: list[tuple[str, str, str, Callable[[str], bool]]] = [
        (settings.map, "map", "where this task's files stand", lambda text: _maps(text, paths)),
        (settings.terms, "terms", "words that the task uses", lambda text: _defines(text, asked)),
    ]
    for path, kind, reason, touches in wanted:
        if collector.project.tree.is_file(path) and path not in collector.candidates:
            candidate = Candidate(
                path, kind, "declared", Tier.NOTES, reason, path=path, most="excerpt"
            )
            collector.add_file(candidate, cut=partial(prose.entries, touches=touches))
            added = collector.candidates.get(path)
            if added and not added.units and not added.left_out:
                del collector.candidates[path]


def item_kind(note_kind: str) -> str:
    """Return the kind of item that a note is. A kind that packets do not know is a plain note."""
    return note_kind if note_kind in (*WEIGHTY, "finding", "chat") else "note"


def note_candidate(note: Note, reason: str, hop: str) -> Candidate:
    kind = item_kind(note.kind)
    tier = Tier.DECISIONS if kind in WEIGHTY else Tier.NOTES
    flags = (note.status,) if note.status in (*RETIRED, "proposed", "draft") else ()
    return Candidate(note.path, kind, "declared", tier, reason, (hop,), flags, note.path)


def add_note(collector: Collector, candidate: Candidate) -> None:
    """Add a document. One that turns out to be a chat goes in only by hand, as a hint."""
    collector.add_file(candidate)
    added = collector.candidates.get(candidate.ref)
    if added and added.kind in ("note", "chat"):
        turns = SPEAKER.findall(text_of(added.lines, 1, 400))
        if added.kind == "chat" or 2 <= sum(map(bool, turns)) <= len(turns) - 2:
            collector.candidates[added.ref] = replace(added, kind="chat", most="omitted")


def _add_slices(collector: Collector, candidate: Candidate, least: int) -> None:
    """Add what bears on the task of a document that is about more than the task.

    One that the task names is whole all the same, if there is room.
    """
    if candidate.ref in collector.candidates:
        return
    add_note(collector, candidate)
    added = collector.candidates.get(candidate.ref)
    if not added or added.most != "whole":
        return
    if not added.named or len(text_of(added.lines, *added.span)) > SHORT_DOCUMENT:
        found = prose.slices(added.lines, added.span, collector.words, collector.brief, least)
        most: Detail = "excerpt" if found or added.named else "pointer"
        collector.candidates[added.ref] = replace(added, units=tuple(found), most=most)


def _add_conflicts(collector: Collector, note: Note, candidate: Candidate) -> None:
    """Both sides of a conflict are required. satchel shows it, and never settles it."""
    rivals = [(path, "conflicts with") for path in note.conflicts_with]
    rivals += [(path, "supersedes") for path in note.superseded_by]
    for path, relation in rivals:
        rival = collector.project.notes.at(path)
        other = note_candidate(rival, f"{relation} {note.path}", f"{path} {relation} {note.path}")
        if relation == "supersedes":
            collector.warn_of_conflict(f"the task links {note.path}, which {path} supersedes.")
        else:
            collector.warn_of_conflict(
                f"{' and '.join(sorted([note.path, path]))} disagree. {SETTLE}"
            )
        for side in (candidate, other):
            flags = ("conflict", *side.flags)
            collector.add_file(replace(side, origin="required", tier=Tier.REQUIRED, flags=flags))


def _condition_met(collector: Collector, note: Note) -> str:
    """Return the entry of a note's `applies_to` that this task meets; empty if none."""
    task, board = collector.task, collector.project.board
    family = [task, *board.ancestors(task)] if note.applies_to else []
    tags = {tag.casefold() for each in family for tag in (*each.labels, each.kind)}
    if note.kind == "finding" and family:
        family += board.dependencies(task)
    for condition in note.applies_to:
        name = re.sub(r"^(?:labels?|kinds?|paths?|type):\s*", "", condition)
        with suppress(Ambiguous):
            if (named := board.find(name)) and any(each.id == named.id for each in family):
                return named.id
        paths = (each.path for each in collector.scope if each.role == "file")
        if name.casefold() in tags or name in ("*", "**") or any(map(matcher(name), paths)):
            return condition
    return ""


def _maps(entry: str, paths: list[str]) -> bool:
    words = (word for word in WORD.findall(entry) if "." in word or "/" in word)
    names = [word.rstrip(".").removeprefix("./").strip("/") for word in words]
    return any(f"/{name}/" in f"/{path}/" for name in names if name for path in paths)


def _defines(entry: str, asked: str) -> bool:
    found = TERM.match(entry.strip())
    term = next(filter(None, found.groups()), "") if found else ""
    spellings = (_stems(each) for each in re.split(r"[,/()]", term))
    return any(each and f" {each} " in asked for each in spellings)


def _stems(text: str) -> str:
    return " ".join(stem(word) for name in re.findall(r"\w+", text) for word in words_of(name))
