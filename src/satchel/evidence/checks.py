"""Run a command and record it as evidence.

The files are hashed before and after the run, so that the result is tied to the code that was
tested. An exit status of 0 is then checked against the output, which may show that tests failed.
"""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec.structs import replace

from satchel.evidence.ledger import Ledger
from satchel.evidence.logs import filter_log
from satchel.evidence.logs.files import chunks_of
from satchel.evidence.process import Observer, execute
from satchel.evidence.project_check import is_check
from satchel.evidence.reported import hides_result, reported_failure
from satchel.evidence.worktree import WorkTree, combined_digest, work_tree
from satchel.index.kinds import is_source
from satchel.records.errors import Failed, SatchelError
from satchel.records.evidence import OUTSIDE_PROJECT, Evidence, Excerpt, TreeState
from satchel.records.text import is_plain, printable
from satchel.sources.git.changes import UNTRACKED
from satchel.sources.git.runner import split_names
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

# These only look, so their success says nothing about the work.
READ_ONLY_COMMANDS = (
    "ls",
    "pwd",
    "tree",
    "which",
    "date",
    "git status",
    "git log",
    "git show",
    "git branch",
)
ROOM_FOR_RESULT = 256_000  # Bytes cut from a receipt that may have filled the disk.


class NoSuchCommand(SatchelError):
    exit_code = 127


def find_program(project: Project, name: str) -> str:
    """Return the file that a command's first word would run, or raise NoSuchCommand.

    This is checked before a run, so that a mistyped name is not recorded as a failure.
    """
    wanted = os.path.join(project.here, name) if os.path.dirname(name) else name
    if program := shutil.which(wanted):
        return program
    raise NoSuchCommand(
        f"Cannot run {printable(redact(name))}: no such program, or it is not executable.",
        remedy="Give the program and its arguments as separate words. For a pipe or a chain, "
        "use: satchel run -- sh -c '...'",
    )


def run_check(
    project: Project,
    task: str,
    argv: Sequence[str],
    covers: list[str],
    *,
    expires: float | None = None,
    routine: bool = False,
    observer: Observer | None = None,
) -> Evidence:
    """Run a command in the current folder, record it for `task`, and return the record.

    `covers` lists the paths whose changes make the result stale, and `expires` is in seconds from
    now. The run is in the journal before it starts, so it is not lost if satchel is killed.
    """
    ledger, worktree = Ledger(project.journal), WorkTree(project)
    command = printable(redact(shlex.join(argv)))
    commit = project.tree.git.commit() or ""
    before = worktree.digests(work_tree(project).paths)
    # `--covers` may name files that are otherwise no part of the work tree, such as ignored ones.
    extra = worktree.digests(
        path for path in covers if path not in before and not path.endswith("/")
    )

    def state_of(digests: dict[str, str]) -> TreeState:
        return ledger.store_tree(commit, combined_digest(digests), covers, extra | digests)

    started = Evidence(
        task=task,
        command=command,
        time=project.now,
        result="running",
        state=state_of(before),
        folder=redact("/".join(project.here.relative_to(project.root).parts)),
        worktree=printable(str(project.root)),
        expires=None if expires is None else project.now + expires,
        routine=routine or _is_read_only(command),
    )
    # Windows finds `npm.cmd` only by its full name; elsewhere a program may read its own name.
    if os.name == "nt":
        argv = [find_program(project, argv[0]), *argv[1:]]
    with ledger.running(started) as evidence:
        receipt = ledger.receipt(evidence.number)
        try:
            ending = execute(argv, project.here, receipt, observer)
        except OSError as error:
            raise Failed(
                f"Cannot write {receipt}: {error.strerror}.",
                remedy="Free space or fix its permissions, or set SATCHEL_STATE to another folder.",
            ) from error
        evidence = replace(evidence, result=ending.result, exit=ending.exit)
        evidence = _with_output(evidence, receipt, ending.lost)
        tested = _digests_after_run(project, before)
        if tested != before:
            evidence = replace(evidence, state=state_of(tested))
        ledger.finish(evidence, is_check=is_check(evidence, project.settings.check))
    return evidence


def _is_read_only(command: str) -> bool:
    return any(f"{command} ".startswith(f"{prefix} ") for prefix in READ_ONLY_COMMANDS)


def _with_output(evidence: Evidence, receipt: Path, lost: str) -> Evidence:
    """Add the excerpt of a run's output, and correct a pass that the output contradicts.

    `lost` says why the receipt is incomplete. It is then shortened, in case the disk is too full
    to record the result.
    """
    try:
        with receipt.open("rb") as file:
            if evidence.result == "passed" and not evidence.routine:
                evidence = _verified_by_output(evidence, file)
                file.seek(0)
            excerpt = filter_log(chunks_of(file), failed=evidence.is_failure)
    except OSError as error:  # The command may have cleaned it away.
        excerpt = Excerpt(f"[The output is lost: {error.strerror}.]")
    if lost:
        with suppress(OSError):
            os.truncate(receipt, max(0, receipt.stat().st_size - ROOM_FOR_RESULT))
        excerpt = replace(excerpt, text=f"{excerpt.text}\n[The rest is lost: {lost}.]")
    return replace(evidence, excerpt=excerpt)


def _verified_by_output(passed: Evidence, output: BinaryIO) -> Evidence:
    """Check a run that exited 0 against its output, which may report a failure or hide one."""
    if line := reported_failure(passed.command, chunks_of(output)):
        return replace(passed, result="failed", reported=line)
    output.seek(0)
    if hides_result(passed.command, chunks_of(output)):
        return replace(passed, result="unknown")
    return passed


def _digests_after_run(project: Project, before: dict[str, str]) -> dict[str, str]:
    """Return the digests that a result is recorded against, once the command has ended.

    What the command wrote, such as a report, counts as it is now. Code that changed meanwhile
    counts as it was, which makes the result stale: nobody knows which version was tested.
    """
    try:
        later = project.again()
        tracked, untracked = _tracked_and_untracked(later)
        if _are_unchanged(later, work_tree(project).without_trackers(untracked), before, tracked):
            return before
        worktree = WorkTree(later)
        after = worktree.digests(worktree.without_trackers(untracked))
    except SatchelError:
        return before
    code_before = {
        path: digest
        for path, digest in before.items()
        if path in tracked or is_source(path) or path.startswith(OUTSIDE_PROJECT)
    }
    return after | code_before


def _tracked_and_untracked(project: Project) -> tuple[set[str], list[str]]:
    """Return the files that git tracks, and the others that are not ignored."""
    wait_for_untracked = project.tree.git.begin(*UNTRACKED)
    try:
        tracked = set(project.tree.git.names("ls-files") or ())
    finally:
        untracked = split_names(wait_for_untracked(b""))
    if not tracked or untracked is None or not is_plain("".join(untracked)):
        # Git's answer cannot be used as it is, so the slower, full listing stands in.
        return tracked, [path for path in WorkTree(project).paths if path not in tracked]
    return tracked, [path.rstrip("/") for path in untracked]


def _are_unchanged(
    project: Project, untracked: list[str], before: dict[str, str], tracked: set[str]
) -> bool:
    """Tell whether a command left the untracked files alone, without reading the tasks again."""
    now = WorkTree(project).digests(untracked)
    return now == {path: before[path] for path in before.keys() - tracked}
