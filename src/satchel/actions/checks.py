"""Suggest the commands that check a task, and run one while its output is followed."""

import re
import shlex
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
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
from satchel.records.impact import TestCommand
from satchel.records.tasks import Task
from satchel.records.text import counted
from satchel.sources.secrets import MARK, redact

EARLIER = 3  # Commands that are offered again.
KEPT_BYTES = 200_000  # Of the end of the output.
LIVE_BYTES = 16_000  # Shown while the command runs, since they are redacted on every look.
UNFINISHED_WORD = re.compile(rb"[\w+/=-]{1,2000}+\Z")


class Check(Struct, frozen=True):
    """A command that a person may choose to run."""

    command: str  # As for a POSIX shell.
    folder: str = ""  # Where it starts, from the project's root.
    why: str = ""


def checks_for(project: Project, task: Task, refs: Sequence[str] = ()) -> list[Check]:
    """List the likeliest tests, the project's own check, and what the task ran before.

    The tests are those of `refs`, else of the uncommitted changes, else of the task's own files.
    """
    commands, subject = _tests(project, task, refs)
    found = []
    for each in commands:
        why = f"{counted(len(each.tests), 'test file')} {subject}"
        found.append(Check(shlex.join(each.argv), each.folder.rstrip("/"), why))
    if check := project.settings.check.strip():
        found.append(Check(check, "", "the project's check, which finishing needs"))
    earlier = [run for run in Ledger(project.journal).history(task.id) if not run.routine]
    latest = {run.check: run for run in earlier[::-1]}
    found += [Check(command, folder, "run before") for folder, command in list(latest)[:EARLIER]]
    unique: dict[tuple[str, str], Check] = {}
    for offer in found:
        if MARK not in redact(offer.command):  # A redacted command would not run as it is shown.
            unique.setdefault((offer.folder, runnable(offer.command)), offer)
    return list(unique.values())


def _tests(project: Project, task: Task, refs: Sequence[str]) -> tuple[list[TestCommand], str]:
    """Return the test commands of the first subject that has any, and words for that subject."""
    subjects: list[tuple[tuple[str, ...], str]]
    subjects = [((), "that your changes reach"), ((task.id,), "that the task's files reach")]
    if refs:
        subjects = [(tuple(refs), f"that {' '.join(refs)} reaches")]
    for subject, why in subjects:
        with suppress(SatchelError):  # There may be no git history, or no file in scope.
            commands = impact(project, subject).commands
            if tests := [each for each in commands if each.runner != "check"]:
                return tests, why
    return [], ""


def words_of(command: str) -> list[str]:
    """Split a typed command. One with a pipe, a chain or a variable is given to `sh`."""
    try:
        words = shlex.split(runnable(command) if _needs_shell(command) else command)
    except ValueError as error:
        raise SatchelError(f"Cannot read the command: {error}.", remedy="Close it.") from error
    if not words:
        raise SatchelError("No command was given.", remedy="Type one, such as: pytest")
    return words


def _needs_shell(command: str) -> bool:
    unquoted = re.sub(r"'[^']*'", "x", command.strip())
    return runnable(unquoted) != unquoted


class Running:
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
        return run(project, words_of(self.check.command), task=self.task, observer=observer)

    def stop(self) -> None:
        self._stop.set()

    def output(self, *, ended: bool) -> str:
        """Return the end of the output, redacted. A word that is still being written waits."""
        data = b"".join(self._parts.copy())[-(KEPT_BYTES if ended else LIVE_BYTES) :]
        is_cut = len(data) < self.bytes_written
        if is_cut:
            data = data.partition(b"\n")[2]
        if not ended:
            data = data[:-2000] + UNFINISHED_WORD.sub(b"", data[-2000:])
        return ("…\n" if is_cut else "") + "".join(full_text([data]))

    def _keep(self, data: bytes) -> None:
        self._parts.append(data)
        self._kept += len(data)
        self.bytes_written += len(data)
        while self._kept - len(self._parts[0]) >= KEPT_BYTES:
            self._kept -= len(self._parts.popleft())
