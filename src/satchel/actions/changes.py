"""List a task's changes, and say for each hunk whether the agent's packet quoted that place.

The review shows this, so that a person sees where an agent worked on code that it was not given.
"""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from satchel.actions.handout import handout_of
from satchel.evidence.worktree import work_tree
from satchel.govern.activity import format_time, last_handout
from satchel.govern.claims import claim_of
from satchel.govern.work import TaskWork, baseline_of, project_at
from satchel.graph.project import Project
from satchel.records.govern import ChangedFile, ChangedHunk, Handout, HunkPlace
from satchel.records.packet import Packet
from satchel.records.tasks import Task
from satchel.sources.diff import diff_text
from satchel.sources.git.patch import FilePatch, parse_patch
from satchel.sources.text_files import split_lines

ENOUGH_LINES = 2  # To locate a change in a packet. A single line could match anywhere.


class Sent(Struct, frozen=True):
    """A packet that was copied or exported, and the commit that was checked out then."""

    handout: Handout
    commit: str


def note_sent(project: Project, packet: Packet) -> None:
    """Remember a packet that was copied or exported, for the review to compare the work with."""
    sent = Sent(handout_of(packet, "", project.now), project.tree.git.commit() or "")
    project.tree.cache.save(_cache_name(packet.task), sent)


def packet_given(project: Project, worktree: Project, task: Task) -> tuple[Handout, str]:
    """Return the packet to compare the work with, and words that say which one it is.

    That is the last one handed to an agent, else the last one that was copied or exported, else the
    packet as it would be made now in the task's `worktree`.
    """
    if handout := last_handout(project.journal, task.id):
        when = format_time(handout.time, project.now)
        return handout, f"the packet given to {handout.agent}, {when}"
    if sent := project.tree.cache.load(_cache_name(task), Sent):
        when = format_time(sent.handout.time, project.now)
        return sent.handout, f"the packet that you sent, {when}"

    from satchel.actions.pack import draft, saved_request

    request = saved_request(worktree, task)
    if not request.declared_only:
        worktree.prefetch_index()  # While git works. Judging the evidence needs the same stamps.
    packet = draft(worktree, task, request).packet
    return handout_of(packet, "", worktree.now), "its packet as it is now (none was sent)"


def changes(
    worktree: Project, task: Task, handout: Handout, work: TaskWork | None
) -> list[ChangedFile]:
    """List what has changed since a task was started, or else since its packet was sent.

    For a task that was neither, these are the uncommitted changes. Cards are left out.
    """
    if worktree.tree.git.absence or (work and not work.changed):
        return []
    diff, _ = diff_text(worktree.tree, _base(worktree, task))
    rows = [row.removesuffix("\n") for row in split_lines(diff)]
    patches = parse_patch(rows)
    task_files = set(work_tree(worktree).without_trackers(patch.path for patch in patches))
    if work:
        task_files &= set(work.changed)
    quoted = {item.path for item in handout.items if item.quoted}
    changed = []
    for patch in patches:
        if patch.path in task_files:
            packet = handout.text if patch.path in quoted else ""
            changed.append(_changed_file(patch, rows, packet))
    return changed


def _cache_name(task: Task) -> str:
    """Return the name under which the cache keeps the packet that was sent for a task."""
    return f"sent-{zlib.crc32(task.id.encode(errors='replace')):08x}"


def worktree_of(project: Project, task: Task) -> Project:
    """Return the project as it is in the worktree where a task was started, if it was."""
    claim = claim_of(project.journal, task.id)
    return project_at(project, claim) if claim else project


def _base(project: Project, task: Task) -> str:
    """Return the commit that the work began at; HEAD if that is not known, or is gone."""
    origin = baseline_of(project, task.id) or project.tree.cache.load(_cache_name(task), Sent)
    if origin and origin.commit and project.tree.git.commit(origin.commit):
        return origin.commit
    return "HEAD"


def _changed_file(patch: FilePatch, rows: Sequence[str], packet: str) -> ChangedFile:
    """Cut one file's hunks out of a diff's `rows`, and place each against a packet's text."""
    # The patch counts rows from 1. Remarks stand between its first row and its first hunk.
    first_row, remarks_end = patch.rows
    if patch.hunks:
        first_hunk_row, _ = patch.hunks[0].rows
        remarks_end = first_hunk_row - 1
    remarks = rows[first_row:remarks_end]
    hunks = []
    for hunk in patch.hunks:
        start, end = hunk.rows
        header, *body = rows[start - 1 : end]
        place = HunkPlace.NEW if "new file" in remarks else place_of(body, packet)
        first_line, _ = hunk.new
        hunks.append(ChangedHunk(place, first_line, (header, *body)))
    return ChangedFile(patch.path, tuple(hunks), ", ".join(remarks))


def place_of(rows: Sequence[str], packet: str) -> HunkPlace:
    """Say whether a packet's text quotes the places that a hunk's rows change.

    Text is compared, since line numbers are off as soon as anything above them has changed.
    """
    from_xml = packet.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    inside = []
    for passages in _passages(rows):
        inside.append(any(passage in packet or passage in from_xml for passage in passages))
    if all(inside):
        return HunkPlace.INSIDE
    return HunkPlace.PARTLY if any(inside) else HunkPlace.OUTSIDE


def _passages(rows: Sequence[str]) -> Iterator[list[str]]:
    """Yield, for each run of changed rows, the texts by which a packet could have quoted it.

    They are the run's old lines and its new lines, with unchanged lines added where they are short.
    """
    runs = [list(run) for _, run in groupby(rows, lambda row: row.startswith(" "))]
    padded = [[], *runs, []]
    for above, run, below in zip(padded, runs, padded[2:], strict=False):
        if run[0].startswith(" "):
            continue
        before, after = _marked(above, " "), _marked(below, " ")
        passages = _in_context(_marked(run, "-"), before, after)
        if added := _marked(run, "+"):
            passages += _in_context(added, before, after)
        yield passages


def _marked(rows: Sequence[str], sign: str) -> list[str]:
    """Return the text of a diff's rows that start with a sign."""
    return [row[1:] for row in rows if row.startswith(sign)]


def _in_context(lines: list[str], above: list[str], below: list[str]) -> list[str]:
    """Return up to two search strings for some lines, padded with context to `ENOUGH_LINES`.

    A packet may have quoted what lies above them and not what lies below, or the reverse. So one
    text takes its neighbours from above first, and the other from below first.
    """
    from_above = _extended(_extended_up(lines, above), below)
    from_below = _extended_up(_extended(lines, below), above)
    texts = []
    for passage in (from_above, from_below):
        if _count_nonblank(passage):
            text = "\n".join(passage).strip("\n")
            texts.append(f"\n{text}\n")
    return texts


def _extended_up(lines: list[str], above: list[str]) -> list[str]:
    return _extended(lines[::-1], above[::-1])[::-1]


def _extended(lines: list[str], more: list[str]) -> list[str]:
    """Return `lines` followed by as many of `more` as it takes to have enough nonblank ones."""
    lines = list(lines)
    for line in more:
        if _count_nonblank(lines) < ENOUGH_LINES:
            lines.append(line)
    return lines


def _count_nonblank(lines: Sequence[str]) -> int:
    return sum(bool(line.strip()) for line in lines)
