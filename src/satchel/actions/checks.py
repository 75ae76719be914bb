"""Suggest the commands that check a task, and run one while its output is followed.

This is what the workbench uses. The command line calls `actions.run` directly.
"""

import re
import shlex
from collections import deque
from collections.abc import Sequence
from threading import Event

from msgspec import Struct

from satchel.actions.impact import impact
from satchel.actions.project import Project
from satchel.actions.run import run
from satchel.evidence.ledger import Ledger
from satchel.evidence.logs.files import full_text
from satchel.evidence.process import Observer
from satchel.evidence.project_check import runnable
from satchel.records.errors import SatchelError
from satchel.records.evidence import Evidence
from satchel.records.tasks import Task
from satchel.records.text import counted
from satchel.sources.secrets import MARK, redact

MOST_EARLIER = 3  # Of the task's earlier commands, that are offered again.
KEPT_BYTES = 200_000  # Of the end of the output.
LIVE_BYTES = 16_000  # Shown while the command runs, since they are redacted on every look.
LONGEST_WORD = 2000  # Bytes.
UNFINISHED_WORD = re.compile(rb"[\w+/=-]{1,%d}+\Z" % LONGEST_WORD)


class Check(Struct, frozen=True):
    """A command that a person may choose to run."""

    command: str  # As for a POSIX shell.
    folder: str = ""  # Where it starts, from the project's root.
    why: str = ""


def checks_for(project: Project, task: Task, refs: Sequence[str] = ()) -> list[Check]:
    """List the likeliest tests, the project's own check, and what the task ran before.

    The tests are those of `refs`, else of the uncommitted changes, else of the task's own files.
    """
    offers = _likeliest_tests(project, task, refs)
    if check := project.settings.check.strip():
        offers.append(Check(check, "", "the project's check, which finishing needs"))
    offers += _run_before(project, task)
    unique: dict[tuple[str, str], Check] = {}
    for offer in offers:
        if MARK not in redact(offer.command):  # A redacted command would not run as it is shown.
            unique.setdefault((offer.folder, runnable(offer.command)), offer)
    return list(unique.values())


def _run_before(project: Project, task: Task) -> list[Check]:
    """Return the task's last few commands, newest first."""
    newest_first = reversed(Ledger(project.journal).history(task.id))
    distinct = list(dict.fromkeys(run.check for run in newest_first if not run.routine))
    return [Check(command, folder, "run before") for folder, command in distinct[:MOST_EARLIER]]


def _likeliest_tests(project: Project, task: Task, refs: Sequence[str]) -> list[Check]:
    """Return the commands for the tests of `refs`, else of the changes, else of the task."""
    if refs:
        return _tests_reached(project, refs, f"that {' '.join(refs)} reaches")
    of_changes = _tests_reached(project, (), "that your changes reach")
    return of_changes or _tests_reached(project, (task.id,), "that the task's files reach")


def _tests_reached(project: Project, refs: Sequence[str], which: str) -> list[Check]:
    try:
        commands = impact(project, refs).commands
    except SatchelError:  # There may be no git history, or no file in scope.
        return []
    checks = []
    for command in commands:
        if command.runner != "check":
            why = f"{counted(len(command.tests), 'test file')} {which}"
            checks.append(Check(shlex.join(command.argv), command.folder.rstrip("/"), why))
    return checks


def split_command(command: str) -> list[str]:
    """Split a typed command. One with a pipe, a chain or a variable is given to `sh`."""
    if _needs_shell(command):
        command = runnable(command)
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise SatchelError(f"Cannot read the command: {error}.", remedy="Close it.") from error
    if not words:
        raise SatchelError("No command was given.", remedy="Type one, such as: pytest")
    return words


def _needs_shell(command: str) -> bool:
    """Tell whether a command has shell syntax outside its single quotes."""
    unquoted = re.sub(r"'[^']*'", "x", command.strip())
    return runnable(unquoted) != unquoted


class CheckRun:
    """One run of a check. `finish` blocks; the other methods are for any other thread."""

    def __init__(self, project: Project, task: Task, check: Check) -> None:
        self.task, self.check = task, check
        self.bytes_written = 0
        self._project = project
        self._parts: deque[bytes] = deque()
        self._kept = 0
        self._stop = Event()

    def finish(self) -> Evidence:
        """Run the command to its end, and record it as evidence for the task."""
        root, sources = self._project.root, self._project.sources
        project = Project(root, here=root / self.check.folder, sources=sources)
        observer = Observer(self._keep, self._stop)
        return run(project, split_command(self.check.command), task=self.task, observer=observer)

    def stop(self) -> None:
        self._stop.set()

    def output(self, *, ended: bool) -> str:
        """Return the end of the output, redacted.

        Until the command has `ended`, its last word is held back: it could be half of a secret,
        which redaction would not recognise.
        """
        most = KEPT_BYTES if ended else LIVE_BYTES
        data = b"".join(self._parts.copy())[-most:]
        cut_mark = ""
        if len(data) < self.bytes_written:
            cut_mark, data = "…\n", data.partition(b"\n")[2]
        if not ended:
            data = data[:-LONGEST_WORD] + UNFINISHED_WORD.sub(b"", data[-LONGEST_WORD:])
        return cut_mark + "".join(full_text([data]))

    def _keep(self, data: bytes) -> None:
        self._parts.append(data)
        self._kept += len(data)
        self.bytes_written += len(data)
        while self._kept - len(self._parts[0]) >= KEPT_BYTES:
            self._kept -= len(self._parts.popleft())
