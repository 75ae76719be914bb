"""A task's changes, each hunk set beside the packet that its agent was given."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from satchel.actions.handout import handout_of
from satchel.evidence.worktree import work_tree
from satchel.govern.activity import format_time, last_handout
from satchel.govern.claims import claim_of
from satchel.govern.work import baseline_of, project_at, work_of
from satchel.graph.project import Project
from satchel.records.govern import ChangedFile, ChangedHunk, Handout, Place
from satchel.records.packet import Packet
from satchel.records.tasks import Task
from satchel.sources.diff import diff_text
from satchel.sources.git.patch import FilePatch, parse_patch
from satchel.sources.text_files import split_lines


class Sent(Struct, frozen=True):
    """A packet that was copied or exported, and the commit that was checked out then."""

    handout: Handout
    commit: str


def note_sent(project: Project, packet: Packet) -> None:
    """Remember a packet that left by hand, so that the review can compare the work with it."""
    sent = Sent(handout_of(packet, "", project.now), project.tree.git.commit() or "")
    project.tree.cache.save(_cache_name(packet.task), sent)


def packet_given(project: Project, task: Task) -> tuple[Handout, str]:
    """Return the packet to compare the work with, and words that say which one it is."""
    if handout := last_handout(project.journal, task.id):
        return (
            handout,
            f"the packet given to {handout.agent}, {format_time(handout.time, project.now)}",
        )
    if sent := project.tree.cache.load(_cache_name(task), Sent):
        return (
            sent.handout,
            f"the packet that you sent, {format_time(sent.handout.time, project.now)}",
        )

    from satchel.actions.pack import draft, saved_request

    there = worktree_of(project, task)
    packet = draft(there, task, saved_request(there, task)).packet
    return handout_of(packet, "", there.now), "its packet as it is now (none was sent)"


def changes(project: Project, task: Task, handout: Handout) -> list[ChangedFile]:
    """List what has changed since a task was started, or else since its packet was sent.

    For a task that was neither, these are the uncommitted changes. Cards are left out.
    """
    there = worktree_of(project, task)
    if there.tree.git.absence:
        return []
    rows = [
        row.removesuffix("\n") for row in split_lines(diff_text(there.tree, _base(there, task))[0])
    ]
    patches = parse_patch(rows)
    own = set(work_tree(there).without_trackers(patch.path for patch in patches))
    if work := work_of(project, task.id):
        own &= set(work.changed)
    quoted = {item.path for item in handout.items if item.quoted}
    return [
        _changed_file(patch, rows, handout.text if patch.path in quoted else "")
        for patch in patches
        if patch.path in own
    ]


def _cache_name(task: Task) -> str:
    """Return the name under which the cache keeps the packet that was sent for a task."""
    return f"sent-{zlib.crc32(task.id.encode(errors='replace')):08x}"


def worktree_of(project: Project, task: Task) -> Project:
    """Return the project as it is in the worktree where a task was started, if it was."""
    claim = claim_of(project.journal, task.id)
    return project_at(project, claim) if claim else project


def _base(project: Project, task: Task) -> str:
    """Return the commit that the work began at."""
    origin = baseline_of(project, task.id) or project.tree.cache.load(_cache_name(task), Sent)
    commit = origin.commit if origin else None
    return commit if commit and project.tree.git.commit(commit) else "HEAD"


def _changed_file(patch: FilePatch, rows: Sequence[str], quoted: str) -> ChangedFile:
    header_end = patch.hunks[0].rows[0] - 1 if patch.hunks else patch.rows[1]
    remarks = rows[patch.rows[0] : header_end]
    hunks = []
    for hunk in patch.hunks:
        own = tuple(rows[hunk.rows[0] - 1 : hunk.rows[1]])
        place = Place.NEW if "new file" in remarks else place_of(own[1:], quoted)
        hunks.append(ChangedHunk(place, hunk.new[0], own))
    return ChangedFile(patch.path, tuple(hunks), ", ".join(remarks))


def place_of(rows: Sequence[str], packet: str) -> Place:
    """Say whether a packet's text quotes the places that a hunk's rows change.

    Text is compared, since line numbers are off as soon as anything above them has changed.
    """
    spellings = (packet, packet.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
    inside = [
        any(passage in text for passage in passages for text in spellings)
        for passages in _passages(rows)
    ]
    if all(inside):
        return Place.INSIDE
    return Place.PARTLY if any(inside) else Place.OUTSIDE


def _passages(rows: Sequence[str]) -> Iterator[list[str]]:
    """For each run of changed rows, list some texts. A packet that holds one quoted that place.

    The texts are the run's old lines and its new lines, each with unchanged lines beside them.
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
    """Spell some lines twice: lengthened first by those above, and first by those below.

    One line alone could stand anywhere, so each has two that are not blank, if there are so many.
    """
    upward = _lengthened(_lengthened_up(lines, above), below)
    downward = _lengthened_up(_lengthened(lines, below), above)
    texts = ["\n".join(each).strip("\n") for each in (upward, downward) if _written(each)]
    return [f"\n{text}\n" for text in texts]


def _lengthened_up(lines: list[str], above: list[str]) -> list[str]:
    return _lengthened(lines[::-1], above[::-1])[::-1]


def _lengthened(lines: list[str], more: list[str]) -> list[str]:
    """Add lines from `more` until two are not blank."""
    lines = list(lines)
    for line in more:
        if _written(lines) < 2:
            lines.append(line)
    return lines


def _written(lines: Sequence[str]) -> int:
    return sum(bool(line.strip()) for line in lines)
