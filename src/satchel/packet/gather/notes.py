"""Add notes, decisions and other documents, and the project's map and glossary.

A note comes in because the task links or names it, or because its own `applies_to` fits the task.
If it conflicts with another or has been superseded, both are required. Notes that only share words
with the task are found by `rank.notes`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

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

AUTHORITATIVE = ("decision", "principle")
SHORT_DOCUMENT = 1500  # Characters. A named document this short is never sliced.
SETTLE = "Settle it in a decision record."
# The label of a turn in a chat. The group matches only if the person speaks.
SPEAKER = lazy_pattern(
    r"(?im)^[#>*_ ]{0,6}(?:(user|human|me)|assistant|ai|claude|agent)[*_]{0,2}(?::|$)"
)
WORD = lazy_pattern(r"[\w./*@-]+")
# The term that a glossary entry defines: in bold, in backticks, or before a colon, dash or bar.
TERM = lazy_pattern(
    r"[-*+#>| \t]*(?:\*\*(.+?)\*\*|`(.+?)`|(.+?)(?::| - | — | – |\||$))", re.MULTILINE
)


class _FoundNote(NamedTuple):
    note: Note
    candidate: Candidate
    link: Scoped | None = None  # None if the note's own `applies_to` brought it in.


def gather_notes(collector: Collector) -> None:
    """Add the notes that the task links, and those that say that they apply to it."""
    note_paths = {note.path for note in collector.project.notes.all}
    notes = [*_linked_notes(collector, note_paths), *_applicable_notes(collector)]
    # Conflicts go first, so that a note which is in one claims its ref as a required item.
    for note, candidate, _ in notes:
        _add_conflicts(collector, note, candidate)
    sliced = 0
    for _, candidate, link in notes:
        if link and (link.role == "slice" or link.named):
            # A task's first documents are about it. Further ones must show that they are.
            least_shared_words = 1 if sliced < 2 else min(8, len(collector.words) // 3)
            _add_slices(collector, replace(candidate, named=link.named), least_shared_words)
            sliced += 1
        else:
            add_note(collector, candidate)
    if note_paths - {added.path for added in collector.candidates.values()}:
        collector.unconsidered.append("unlinked notes")


def _linked_notes(collector: Collector, note_paths: set[str]) -> Iterator[_FoundNote]:
    """Yield the notes in the task's scope. A known note counts even if it is linked as a file."""
    for link in collector.scope:
        linked_as_note = link.role == "slice" or (link.role == "note" and is_document(link.path))
        is_known_note = link.path in note_paths and not link.group
        if (linked_as_note or is_known_note) and not link.left_out:
            note = collector.project.notes.at(link.path)
            hop = f"{link.owner}: {link.ref} is {link.reason}"
            candidate = note_candidate(note, link.reason, hop)
            yield _FoundNote(note, replace(candidate, ref=link.ref, span=link.span or (1, 0)), link)


def _applicable_notes(collector: Collector) -> Iterator[_FoundNote]:
    """Yield the notes whose `applies_to` the task meets; for a retired one, its successors."""
    notes = collector.project.notes
    for note in notes.all:
        if note.kind == "chat":
            continue
        condition = _condition_met(collector, note)
        if not condition:
            continue
        in_force = map(notes.at, note.superseded_by) if note.status in RETIRED else [note]
        hop = f"{note.path} has applies_to: {condition}"
        for current in in_force:
            yield _FoundNote(current, note_candidate(current, f"applies to {condition}", hop))


def gather_map_and_terms(collector: Collector) -> None:
    """Add the entries of the project's map and glossary that concern the task."""
    settings = collector.project.settings
    names_a_file = partial(_names_any, paths=_main_files(collector))
    _add_entries(collector, settings.map, "map", "where this task's files stand", names_a_file)
    defines_a_word = partial(_defines_any, stems=f" {_stems(collector.brief[:100_000])} ")
    _add_entries(collector, settings.terms, "terms", "words that the task uses", defines_a_word)


def _main_files(collector: Collector) -> list[str]:
    """Return the task's declared files, or else the three likeliest inferred ones."""
    if collector.files_in_scope:
        return collector.files_in_scope[:50]
    inferred = []
    for candidate in collector.candidates.values():
        if candidate.origin == "inferred" and candidate.kind == "code":
            inferred.append(candidate.path)
    return list(dict.fromkeys(inferred))[:3]


def _add_entries(
    collector: Collector, path: str, kind: str, reason: str, is_wanted: Callable[[str], bool]
) -> None:
    """Add the wanted entries of a document. If it has none, the packet does not mention it."""
    if not collector.project.tree.is_file(path) or path in collector.candidates:
        return
    candidate = Candidate(
        path, kind, "declared", Tier.NOTES, reason, path=path, max_detail="excerpt"
    )
    collector.add_file(candidate, cut=partial(prose.entries, touches=is_wanted))
    added = collector.candidates.get(path)
    if added and not added.units and not added.left_out:
        del collector.candidates[path]


def item_kind(note_kind: str) -> str:
    """Return the kind of item that a note is. A kind that packets do not know is a plain note."""
    return note_kind if note_kind in (*AUTHORITATIVE, "finding", "chat") else "note"


def note_candidate(note: Note, reason: str, hop: str) -> Candidate:
    kind = item_kind(note.kind)
    tier = Tier.DECISIONS if kind in AUTHORITATIVE else Tier.NOTES
    flags = (note.status,) if note.status in (*RETIRED, "proposed", "draft") else ()
    return Candidate(note.path, kind, "declared", tier, reason, (hop,), flags, path=note.path)


def add_note(collector: Collector, candidate: Candidate) -> None:
    """Add a document. One that turns out to be a chat is quoted only if a person pins it."""
    collector.add_file(candidate)
    added = collector.candidates.get(candidate.ref)
    if added and (added.kind == "chat" or (added.kind == "note" and _is_chat(added.lines))):
        collector.candidates[added.ref] = replace(added, kind="chat", max_detail="omitted")


def _is_chat(lines: Sequence[str]) -> bool:
    """Tell whether a person and a model each speak at least twice near the start of a document."""
    turns = SPEAKER.findall(text_of(lines, 1, 400))
    by_model = turns.count("")
    by_person = len(turns) - by_model
    return by_model >= 2 and by_person >= 2


def _add_slices(collector: Collector, candidate: Candidate, least: int) -> None:
    """Add only the relevant passages of a document that covers more than this task.

    A short document that the task's text names stays whole. `least` is as for `prose.slices`.
    """
    if candidate.ref in collector.candidates:
        return
    add_note(collector, candidate)
    added = collector.candidates.get(candidate.ref)
    if not added or added.max_detail != "whole":
        return
    if not added.named or len(text_of(added.lines, *added.span)) > SHORT_DOCUMENT:
        passages = prose.slices(added.lines, added.span, collector.words, collector.brief, least)
        detail: Detail = "excerpt" if passages or added.named else "pointer"
        collector.candidates[added.ref] = replace(added, units=tuple(passages), max_detail=detail)


def _add_conflicts(collector: Collector, note: Note, candidate: Candidate) -> None:
    """Add both sides of each conflict that a note is in, as required items, with a warning."""
    rivals = [(path, "conflicts with") for path in note.conflicts_with]
    rivals += [(path, "supersedes") for path in note.superseded_by]
    for path, relation in rivals:
        rival = collector.project.notes.at(path)
        other = note_candidate(rival, f"{relation} {note.path}", f"{path} {relation} {note.path}")
        if relation == "supersedes":
            collector.warn_of_conflict(f"the task links {note.path}, which {path} supersedes.")
        else:
            first, second = sorted([note.path, path])  # Either side gives the same warning.
            collector.warn_of_conflict(f"{first} and {second} disagree. {SETTLE}")
        for side in (candidate, other):
            flags = ("conflict", *side.flags)
            collector.add_file(replace(side, origin="required", tier=Tier.REQUIRED, flags=flags))


def _condition_met(collector: Collector, note: Note) -> str:
    """Return the entry of a note's `applies_to` that this task meets; empty if none.

    An entry may name the task or an ancestor, one of their labels or kinds, or a file in scope.
    That of a finding may also name a dependency.
    """
    if not note.applies_to:
        return ""
    ids, tags = _names_for_task(collector, with_dependencies=note.kind == "finding")
    for condition in note.applies_to:
        name = re.sub(r"^(?:labels?|kinds?|paths?|type):\s*", "", condition)
        with suppress(Ambiguous):
            named = collector.project.board.find(name)
            if named and named.id in ids:
                return named.id
        if name.casefold() in tags or _matches_scope(collector, name):
            return condition
    return ""


def _names_for_task(collector: Collector, *, with_dependencies: bool) -> tuple[set[str], set[str]]:
    """Return the ids of the task and its ancestors, and their labels and kinds in lower case."""
    task, board = collector.task, collector.project.board
    family = [task, *board.ancestors(task)]
    tags = {tag.casefold() for member in family for tag in (*member.labels, member.kind)}
    if with_dependencies:
        family += board.dependencies(task)
    return {member.id for member in family}, tags


def _matches_scope(collector: Collector, glob: str) -> bool:
    if glob in ("*", "**"):
        return True
    return any(map(matcher(glob), collector.files_in_scope))


def _names_any(entry: str, paths: list[str]) -> bool:
    """Tell whether an entry of the map names one of the files, or a folder above it."""
    for word in WORD.findall(entry):
        if "." not in word and "/" not in word:
            continue
        name = word.rstrip(".").removeprefix("./").strip("/")
        if name and any(f"/{name}/" in f"/{path}/" for path in paths):
            return True
    return False


def _defines_any(entry: str, stems: str) -> bool:
    """Tell whether a glossary entry's term is in `stems`, which has a space around each word."""
    match = TERM.match(entry.strip())
    if not match:
        return False
    term = "".join(match.groups(default=""))  # Only one of the groups matches.
    for synonym in re.split(r"[,/()]", term):
        spelling = _stems(synonym)
        if spelling and f" {spelling} " in stems:
            return True
    return False


def _stems(text: str) -> str:
    return " ".join(stem(word) for name in re.findall(r"\w+", text) for word in words_of(name))
