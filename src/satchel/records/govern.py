"""The records of an agent's work on a task.

The journal stores a task's `Claim` with its `Grant`s, and its `Checkpoint`s, `Activity`,
`Refusal`s, `AgentSession` and `Handout`s. `Bearing`, `FleetRow` and `Review` are worked out from
those when someone asks.
"""

import re
from enum import StrEnum
from typing import Literal, get_args
from unicodedata import normalize

from msgspec import Struct

from satchel.records.text import counted

Phase = Literal["research", "planning", "development", "verification", "release", "handoff"]
Lane = Literal["local", "demo", "production"]
Right = Literal["write", "remote", "destructive", "secret"]
BoundaryVerdict = Literal["safe", "unsafe", "unknown"]
DirtyStatus = Literal["clean", "owned", "unowned", "unknown"]

PHASES: tuple[Phase, ...] = get_args(Phase)
LANES: tuple[Lane, ...] = get_args(Lane)
RIGHTS: tuple[Right, ...] = get_args(Right)
NOTES_ONLY_PHASES: tuple[Phase, ...] = ("research", "planning", "handoff")
REPORTED_SUFFIX = "#reported"  # After a task's id, the ref of the checks that its host reported.
APPROVAL = "approval"  # The `tool` of an Activity that records a person's consent.
DETAIL_WORDING = {
    "missing": "not in the packet",
    "new": "a new file",
    "pointer": "only named in the packet",
    "outline": "only outlined in the packet",
    "excerpt": "in the packet",
    "whole": "in the packet",
}


class PathSet(Struct, frozen=True):
    """A set of paths, resolved so that testing one needs no glob library."""

    names: tuple[str, ...] = ()  # As a person would type them.
    rules: tuple[tuple[str, bool], ...] = ()  # A regex, and whether it takes in or excepts.

    def matches(self, path: str) -> bool:
        """Tell whether a path is in the set, however its accents are encoded."""
        path = normalize("NFC", path)
        for regex, takes_in in reversed(self.rules):  # As in .gitignore, the last match decides.
            if re.match(normalize("NFC", regex), path):
                return takes_in
        return False


class Grant(Struct, frozen=True):
    """A right that a person gave to one task."""

    kind: Right
    target: str  # Empty for any target.
    expires: float
    paths: PathSet = PathSet()  # The target, where it is a path.


class Claim(Struct, frozen=True):
    """A started task: all that the guard needs to know about it."""

    task: str
    title: str
    owner: str
    root: str  # The project's root in the worktree where it was started.
    started: float
    resumed: float = 0.0  # When `start` or `launch` last named it.
    scope: PathSet = PathSet()  # With no names: the whole worktree, less other owners' scopes.
    phase: Phase = "development"
    lane: Lane = "local"
    remotes: tuple[str, ...] = ()  # The catalog's remote targets, as they stood at the start.
    grants: tuple[Grant, ...] = ()
    card: str = ""  # The task's file, and its stamp when the task was last seen to be open.
    card_stamp: str = ""
    seal: str = ""  # The root's `folder_identity`. The rights above hold only while it matches.


class Checkpoint(Struct, frozen=True):
    """Where the work stood, for whoever takes it up next."""

    time: float
    phase: Phase
    next_step: str = ""
    blockers: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()  # A line for each check.
    automatic: bool = False  # satchel took it by itself, as it does before a compaction.


class CheckCall(Struct, frozen=True):
    """One test or build in a shell command, without the words that only change its output.

    `uv run pytest -q tests/a.py 2>&1 | tail` and `pytest tests/a.py` are the same call.
    """

    tool: str  # As in "pytest" or "npm run lint".
    folder: str  # Where it runs, from the project's root.
    operands: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()  # What picks among its tests: the value of `-k`, or `--lf`.
    rerun: str = ""  # A script that repeats only this check, from the project's root.


class Activity(Struct, frozen=True):
    """One tool call, as the host reports it, or one grant. Paths are relative to the project."""

    time: float
    tool: str
    command: str = ""
    read: tuple[str, ...] = ()
    wrote: tuple[str, ...] = ()
    result: str = "unknown"  # Only shown, in the host's words: "ok", "failed" or "exit 3".
    excerpt: str = ""  # Of a failed check's output.
    failing: tuple[CheckCall, ...] = ()  # The checks of a failed call that have not passed since.
    passed_since: bool = False  # Every check that failed in it has passed since.
    dismissed: str = ""  # A person's reason why its failure does not count.


class ReportedFailure(Struct, frozen=True):
    """A check that an agent ran without `satchel run`, and that its host reported as failed."""

    task: str
    command: str  # The whole tool call, which may also have edited files or run other programs.
    checks: tuple[CheckCall, ...] = ()  # Those in it that have not passed since.

    @property
    def ref(self) -> str:
        return f"{self.task}{REPORTED_SUFFIX}"

    @property
    def rerun(self) -> str:
        """A script that repeats only its checks, from the project's root."""
        scripts = list(dict.fromkeys(check.rerun or self.command for check in self.checks))
        if len(scripts) == 1:
            return scripts[0]
        return " && ".join(f"({script})" for script in scripts)  # Each may change folder.


class Refusal(Struct, frozen=True):
    """A tool call that the guard did not let pass in silence."""

    time: float
    why: str
    right: Right | None = None  # The grant that would let it pass, if any would.
    target: str = ""
    call: str = ""  # Identifies the call, so that a person's approval can be recognised.


class AgentSession(Struct, frozen=True):
    """The agent session that last worked on a task, with its pressure as the host reports it."""

    host: str
    id: str
    seen: float = 0.0
    compactions: int | None = None
    tokens: int | None = None
    last_event: int = 0  # A checksum: a hook that is registered twice gets each event twice.
    told: tuple[str, ...] = ()  # The stale runs and the tests that hooks have named to it.
    edited: float = 0.0  # When it last changed a file.
    unsaved: bool = False  # It has edited or run a check since the last automatic checkpoint.

    @property
    def pressure(self) -> str:
        """How full the agent's context is, as in "81,000 tokens, 1 compaction"."""
        parts = []
        if self.tokens is not None:
            parts.append(f"{self.tokens:,} tokens")
        # With no count of tokens, "0 compactions" alone would say nothing.
        if self.compactions or (parts and self.compactions is not None):
            parts.append(counted(self.compactions, "compaction"))
        return ", ".join(parts) or "unknown"


class HandoutItem(Struct, frozen=True):
    """What became of one file in a packet."""

    path: str
    fate: str  # Its detail, or why it was left out.
    quoted: bool  # Also true of a rule file that the agent loads by itself.


class Handout(Struct, frozen=True):
    """The exact packet that an agent was given."""

    time: float
    agent: str
    text: str
    items: tuple[HandoutItem, ...]
    file: str = ""  # Where a launch wrote it; empty if the agent fetched it.


class Bearing(Struct, frozen=True, kw_only=True):
    """Where an agent stands. What is missing, damaged or undatable reads `unknown`."""

    task: str | None = None
    title: str = ""
    owner: str = ""
    phase: Phase | Literal["unknown"] = "unknown"
    lane: Lane = "local"
    scope: str = ""
    next_safe_task: str = "unknown"
    boundary_verdict: BoundaryVerdict = "unknown"
    reason: str = ""
    dirty_status: DirtyStatus = "unknown"
    dirty: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()  # Since the task was started, committed or not.
    facts: tuple[str, ...] = ()  # Confirmed by a check that passed on these very files.
    caveat: str = ""  # Why those passes do not show that the work is checked; empty if they do.
    notes: tuple[str, ...] = ()  # Facts that the last checkpoint states, and no check confirms.
    blockers: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    checkpoint: str = ""  # When the last one was taken.
    pressure: str = "unknown"
    packet: str = ""  # Where the packet is.


class FleetRow(Struct, frozen=True):
    """One started task, with whatever about it needs a person."""

    task: str
    worktree: str
    bearing: Bearing
    overlaps: tuple[str, ...] = ()
    refusals: tuple[Refusal, ...] = ()  # Newest first.
    attention: tuple[str, ...] = ()  # What needs a person, most urgent first.

    @property
    def evidence(self) -> str:
        """The state of its checks in a word or two, such as "1 failing" or "fresh"."""
        counts = {"failing": len(self.bearing.failing), "stale": len(self.bearing.stale)}
        trouble = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
        if trouble:
            return trouble
        if self.bearing.caveat:
            return "incomplete"
        return "fresh" if self.bearing.facts else "none"


class ReviewGap(Struct, frozen=True):
    """A file that the agent used and its packet did not quote, or changed without declaring it."""

    path: str
    use: Literal["changed", "read"]
    packet: str  # What the packet did with it: "missing", "omitted for size", "pointer"...
    linkable: bool  # The task does not declare it yet, and a link would resolve.
    outside_scope: bool = False

    @property
    def finding(self) -> str:
        """What the packet did with the file, in the words that the review shows."""
        fate = DETAIL_WORDING.get(self.packet, self.packet)
        if self.linkable and self.packet in ("whole", "excerpt", "new"):
            fate += ", but not linked"
        return f"{fate}; outside the write scope" if self.outside_scope else fate


class HunkPlace(StrEnum):
    """Where a hunk lies, in the words that users see."""

    INSIDE = "inside the packet"
    PARTLY = "partly outside the packet"
    OUTSIDE = "outside the packet"
    NEW = "a new file"


class ChangedHunk(Struct, frozen=True):
    place: HunkPlace
    line: int  # Where it starts, in the file as it is now.
    rows: tuple[str, ...]  # As in a patch, from the `@@` line on.


class ChangedFile(Struct, frozen=True):
    path: str
    hunks: tuple[ChangedHunk, ...]
    remark: str = ""  # What the patch says besides, such as "deleted file".

    @property
    def is_new(self) -> bool:
        return any(hunk.place == HunkPlace.NEW for hunk in self.hunks)


class Review(Struct, frozen=True):
    """A packet, set beside the work that followed it."""

    task: str
    basis: str  # Which packet this is.
    gaps: tuple[ReviewGap, ...]
    covered: tuple[str, ...]  # Files that were used, and that the packet quoted.
    checks: tuple[str, ...]  # Tests and builds, with their results as the host reported them.
    calls: int  # Tool calls that the hooks saw.
    made: tuple[str, ...] = ()  # New files, which no packet could have held.
    changes: tuple[ChangedFile, ...] = ()  # The diff.

    @property
    def summary(self) -> str:
        paths = {gap.path for gap in self.gaps}.union(self.covered, self.made)
        used = counted(len(paths), "file")
        new = f", {len(self.made)} new" if self.made else ""
        seen = counted(self.calls, "tool call") if self.calls else "no hook saw what was read"
        return f"Against {self.basis}: {used} used, {len(self.covered)} quoted{new}; {seen}."
