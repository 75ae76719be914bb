"""A hook's event and the guard's answer, in one form for every host.

A host's payload is read into an `Event`. The guard breaks a tool call down into `Act`s, and gives a
`GuardAnswer` if it objects to any.
"""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct

Moment = Literal["start", "before", "after", "compact"]
ActKind = Literal[
    "read",  # Shows a file's text.
    "use",  # Hands a path to a program that may or may not show it.
    "write",
    "delete",
    "bulk_delete",  # Deletes a folder with all below it, or every match of a search.
    "revert",  # Throws away the uncommitted changes to a path.
    "stage",  # With no target, every change in the project.
    "stage_tracked",  # Stages the changes to tracked files, as `git commit -a` does.
    "commit",
    "check",  # A test or a build.
    "recorded",  # Runs under `satchel run`.
    "remote",
    "destructive",
    "secret",
    "policy",  # Changes satchel's settings, journal or hooks, or grants a right.
    "claim",  # Starts or stops a task.
    "phase",  # Moves the task to another phase.
]
CHANGES_FILES: tuple[ActKind, ...] = ("write", "delete", "bulk_delete", "revert")
RECURSIVE_DELETE = "rm -r"  # The `what` of a bulk delete that may still name only a single file.


class CallStatus(Enum):
    """How a tool call ended."""

    SUCCEEDED = auto()
    FAILED = auto()
    NOT_STARTED = auto()  # The shell could not find its program, or not execute it.
    UNKNOWN = auto()


# By the words that hosts report and the journal keeps. Any others, such as "exit 3", are a failure.
STATUS_OF_RESULT = {
    "ok": CallStatus.SUCCEEDED,
    "exit 0": CallStatus.SUCCEEDED,
    "exit 126": CallStatus.NOT_STARTED,
    "exit 127": CallStatus.NOT_STARTED,
    "unknown": CallStatus.UNKNOWN,
}


class Act(Struct, frozen=True):
    """One thing that a tool call would do."""

    kind: ActKind
    target: str = ""  # An absolute path, a remote's name, a task or a phase.
    what: str = ""  # The words of the command that do it: "git push".


class Event(Struct, frozen=True):
    """One hook event. A tool call is a shell command, a patch, or the paths that it names."""

    moment: Moment
    host: str
    session: str
    cwd: str
    checksum: int = 0  # Of the payload.
    tool: str = ""
    call: str = ""  # The same before and after one call, where the host numbers its calls.
    command: str = ""
    folder: str = ""  # Where the command runs, if not in `cwd`.
    patch: str = ""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    phase: str = ""  # The phase that a call to satchel's own server asks for.
    result: str = "unknown"  # To show and to store. Decisions go by `status`.
    output: str = ""  # Of a shell command.
    tokens: int | None = None
    compacts: bool = True  # False where the host announces compactions that never happen.

    @property
    def status(self) -> CallStatus:
        return STATUS_OF_RESULT.get(self.result, CallStatus.FAILED)


class GuardAnswer(Struct, frozen=True):
    """An objection to a tool call. There is no way to say yes: the host decides that."""

    verdict: Literal["ask", "deny"]
    why: str
    remedy: str

    def __str__(self) -> str:
        return f"satchel: {self.why} {self.remedy}"
