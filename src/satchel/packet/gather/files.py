"""Add files, logs and the diff as candidates, whether they are in scope or pinned by a person."""

from __future__ import annotations

import os
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.index.kinds import is_document, is_log, is_source
from satchel.packet.gather.collector import Collector, clean
from satchel.packet.gather.notes import add_note, item_kind
from satchel.packet.gather.rules import rules_of
from satchel.records import limits
from satchel.records.code import Span, Symbol, Unit
from satchel.records.errors import Cause, Unreadable
from satchel.records.packet import Candidate, Origin, Tier
from satchel.records.text import listed
from satchel.sources.git.patch import parse_patch

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence


def file_candidate(
    ref: str, path: str, origin: Origin, tier: Tier, reason: str, hop: str
) -> Candidate:
    """Return a candidate for a file that has not been read yet. `hop` is all of its chain."""
    kind = "note" if is_document(path) else "code"
    return Candidate(ref, kind, origin, tier, reason, (hop,), path=path)


def add_files(collector: Collector, files: Iterable[tuple[Candidate, bool]]) -> None:
    """Add files, until their text is more than any budget could hold.

    Each comes with a flag that says whether a folder or a glob found it. Such a file is passed over
    in silence if it is empty, or is a packet that satchel wrote.
    """
    characters_read = 0
    for candidate, in_group in files:
        if candidate.ref in collector.candidates:
            continue
        if characters_read > limits.BUDGET:
            candidate = replace(candidate, left_out="past the most that a packet can hold")
        if candidate.kind == "code" and candidate.path in collector.project.tests:
            candidate = replace(candidate, kind="test")
        if candidate.left_out:
            collector.add(candidate)
            continue
        _add_by_kind(collector, candidate)
        if added := collector.candidates.get(candidate.ref):
            characters_read += sum(map(len, added.lines))
            if in_group and _is_not_worth_naming(added):
                del collector.candidates[candidate.ref]


def _is_not_worth_naming(file: Candidate) -> bool:
    """Tell whether a file is empty, or is an earlier packet.

    Naming the last run's packet would make this run's differ from it.
    """
    if file.left_out:
        return file.left_out == Cause.EARLIER_PACKET
    return not file.lines


def _add_by_kind(collector: Collector, candidate: Candidate) -> None:
    """Add a file as a log, a note or code, with the nested rules that govern it."""
    rules, short = rules_of(collector, candidate.path), _short(collector, candidate.path)
    candidate = replace(candidate, brings=rules, short=short)
    if _is_log(candidate):
        _add_log(collector, candidate)
    elif candidate.kind == "note":
        kind = item_kind(collector.project.notes.kind_at(candidate.path))
        add_note(collector, replace(candidate, kind=kind))
    else:
        collector.add_file(candidate)


def add_diff(collector: Collector, revision: str, reason: str, *, by_hand: bool = True) -> None:
    """Add how the work tree differs from a revision."""
    from satchel.sources.diff import diff_text

    tree = collector.project.tree
    if not by_hand:  # Only a person's own choice brings in what is hidden from agents.
        tree = tree.without_hidden(set(), set())
    text, withheld = diff_text(tree, revision)
    if withheld:
        collector.warn(f"Withheld from the diff: {listed(withheld, 20)}.")
    origin: Origin = "manual" if by_hand else "declared"
    tier = Tier.PINNED if by_hand else Tier.SCOPE
    if not text and not by_hand:
        return
    if not text and not withheld:
        reason += "; there are no changes"
    ref = clean(f"diff:{revision}")
    collector.add_text(Candidate(ref, "diff", origin, tier, reason), text, cut=_hunks)
    added = collector.candidates[ref]
    collector.candidates[ref] = replace(added, symbols=tuple(_files_of(added.lines)))


def _short(collector: Collector, path: str) -> str:
    """Return a source file's bare name, where as a ref it can mean nothing else."""
    project, name = collector.project, path.rpartition("/")[2]
    is_unique = is_source(path) and project.tree.ending_in(name) == [path]
    if is_unique and not os.path.lexists(project.root / name) and name == clean(name):
        return name
    return ""


def _is_log(candidate: Candidate) -> bool:
    """Tell whether a file is to be filtered as a log. A range of one is quoted as it is."""
    has_range = candidate.span[1] != 0
    # A tracked .out or .err file is usually what a test expects, and is wanted as it is.
    is_expected_output = candidate.origin != "manual" and candidate.path.endswith((".out", ".err"))
    return not has_range and not is_expected_output and is_log(candidate.path)


def _add_log(collector: Collector, candidate: Candidate) -> None:
    """Add the relevant lines of a log. One that a person pins may lie outside the project."""
    from satchel.evidence.logs.files import log_excerpt

    log = replace(candidate, kind="evidence", flags=("filtered",), path="", units=())
    by_hand = candidate.origin == "manual"
    try:
        text = log_excerpt(collector.project.tree, candidate.path, by_hand=by_hand)
        collector.add_text(log, text)
    except Unreadable as error:
        collector.add(replace(log, flags=(), left_out=error.cause))


def _hunks(lines: Sequence[str], span: Span) -> list[Unit]:
    """Cut a diff at its files and hunks. A file's header stays with its first hunk."""
    starts = {1}
    for file in parse_patch(lines):
        starts.add(file.rows[0])
        starts.update(hunk.rows[0] for hunk in file.hunks[1:])
    return [Unit(start, after - 1) for start, after in pairwise([*sorted(starts), span[1] + 1])]


def _files_of(diff: Sequence[str]) -> Iterator[Symbol]:
    """Yield each file of a diff as a symbol, so that a cut mark can say which file comes next."""
    for file in parse_patch(diff):
        first, last = file.rows
        yield Symbol(file.path, "file", first, last, signature=(first, first))
