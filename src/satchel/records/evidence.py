"""Evidence, which records a command that really ran, and the outcome of a finished task.

Both hold only while the files that they cover stay as they were, which `Freshness` describes.
"""

from typing import Literal

from msgspec import Struct, field

from satchel.records.text import listed

Result = Literal["passed", "failed", "killed", "running", "unknown"]
OutcomeSource = Literal["recorded", "card", "commits", "none"]  # Where its text comes from.
EVERYTHING = "./"  # Covered paths that end in a slash are folders, and this one is the root.
OUTSIDE_PROJECT = "../"  # The rest of the repository, around a package that has its own tracker.
INPUTS = "<inputs>/"  # Covered like a folder: all data, settings and lock files, wherever they lie.
REPORTS_FAILURE = "failed (exit 0, but its output reports a failure)"


class TreeState(Struct, frozen=True):
    """The work tree that a command ran on.

    Its coverage list and its files' digests can be long, and many runs share them. So the journal
    stores each once, and this record holds their keys. `Ledger.covers` and `Ledger.digests` read
    them back.
    """

    commit: str = ""
    tree: str = ""  # One digest of every file, tracker files aside.
    covers: str = ""  # The key of the covered paths.
    base: str = ""  # The key of the digests of an earlier work tree.
    changes: dict[str, str] = field(default_factory=dict)  # The digests that differ from those.


class Excerpt(Struct, frozen=True):
    """What the log filter keeps of a command's output."""

    text: str = ""
    gist: tuple[int, ...] = ()  # Its most useful lines, best first, counted from 0.
    filtered: bool = False  # Whether a notable part of the output was left out.


class Evidence(Struct, frozen=True):
    """One run of a command. All of its text is redacted."""

    task: str  # Empty if it ran for no task.
    command: str
    time: float
    result: Result
    exit: int | None = None  # 128 plus the signal for a killed run; None where it is not known.
    state: TreeState = TreeState()
    excerpt: Excerpt = Excerpt()
    folder: str = ""  # Where it ran, from the project's root.
    worktree: str = ""  # That root, since linked worktrees share a journal.
    expires: float | None = None
    routine: bool = False  # Routine evidence never reaches a packet.
    number: int = 0
    reported: str = ""  # The line of its output that makes it a failure, though it exited 0.
    dismissed: str = ""  # A person's reason why this failure does not count.

    @property
    def ref(self) -> str:
        return f"evidence:{self.number}"

    @property
    def check(self) -> tuple[str, str]:
        """The folder and the command. Two runs with the same pair are runs of one check."""
        return self.folder, self.command

    @property
    def is_failure(self) -> bool:
        return self.result in ("failed", "killed")

    @property
    def ending(self) -> str:
        """How it ended, as the verb of a sentence."""
        if self.reported:
            return f'failed (it exited 0, but reported "{self.reported}")'
        return "was killed" if self.result == "killed" else self.result

    @property
    def status(self) -> str:
        """How it ended, as a heading shows it: `failed (exit 1)`, and why if it was dismissed."""
        status: str = self.result
        if self.reported:
            status = REPORTS_FAILURE
        elif self.result == "unknown" and self.exit == 0:
            status += " (the script hides the tests' result; run them by themselves)"
        elif self.exit is not None:
            status += f" (exit {self.exit})"
        if self.dismissed:
            status += f", dismissed: {self.dismissed}"
        return status


class Freshness(Struct, frozen=True):
    """Whether the files that a result covers are still as they were."""

    state: Literal["fresh", "stale", "unknown"]
    commit: str = ""  # Where it was recorded.
    changed: tuple[str, ...] = ()
    cause: str = ""  # Why it is unknown, or stale with no file changed.

    @property
    def stale(self) -> bool:
        return self.state == "stale"

    def __str__(self) -> str:
        """Say it in a line: `stale: recorded at 3f2a9c1, and src/money.py has changed since`."""
        if self.state == "unknown":
            return f"freshness unknown: {self.cause}"
        recorded = f"recorded at {self.commit[:7]}" if self.commit else "recorded with no commit"
        if not self.changed:
            return f"{self.state}: {recorded}" + (f", and {self.cause}" if self.cause else "")
        verb = "has" if len(self.changed) == 1 else "have"
        return f"stale: {recorded}, and {listed(self.changed)} {verb} changed since"


class Outcome(Struct, frozen=True):
    """What a finished task gives those that depend on it. All of its text is redacted."""

    task: str
    text: str
    source: OutcomeSource
    freshness: Freshness
    command: str = ""  # The check that passed when it was finished.
    reason: str = ""  # Why it was finished without one.
    files: tuple[str, ...] = ()  # What the task itself changed or had in scope.
    dismissed: tuple[str, ...] = ()  # Each failed command that a person dismissed, with why.

    def __str__(self) -> str:
        """Return the account, and its freshness unless it is fresh."""
        if self.freshness.state == "fresh":
            return self.account
        return f"{self.account}\n({self.freshness})"

    @property
    def account(self) -> str:
        """The summary, followed by the check that passed, any reason given and any dismissals."""
        lines = [self.text]
        if self.command:
            lines.append(f"Checked with: {self.command}")
        if self.reason:
            unchecked = "" if self.command else "Finished without a passing check. "
            lines.append(f"{unchecked}Reason given: {self.reason}")
        lines += [f"Dismissed failure: {failure}" for failure in self.dismissed]
        return "\n".join(lines)
