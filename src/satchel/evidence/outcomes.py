"""Read and write a finished task's outcome, and tell whether it still holds.

`done` writes `.satchel/outcomes/TASK.md`: a summary, under front matter with the command that
passed and the digests of the files that it covered. The file is committed, so those digests must be
the same in every clone. A task without such a file falls back on its card and on git history.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import Struct, field

from satchel.evidence.coverage import files_of_task
from satchel.evidence.freshness import freshness_after, iso_time
from satchel.evidence.git_freshness import freshness_from_history
from satchel.evidence.ledger import covered
from satchel.evidence.outcome_paths import digest_of, outcome_path
from satchel.evidence.worktree import CRLF, combined_digest, work_tree
from satchel.index.history import LARGE_COMMIT, Commit
from satchel.records.errors import Unreadable
from satchel.records.evidence import Freshness, Outcome, OutcomeSource
from satchel.records.tasks import Task
from satchel.records.text import one_line
from satchel.sources.front_matter import split_front
from satchel.sources.paths import is_inside
from satchel.sources.secrets import is_private, redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

VERSION = "1"
MOST_HASHES_PER_FOLDER = 100  # A covered folder with more files gets only its own digest.
MOST_SUBJECTS = 5  # Of commits, quoted for a task that has no summary.


class OutcomeFile(Struct, frozen=True):
    """An outcome file. It travels with the repository, so nothing in it is trusted."""

    text: str = ""
    commit: str = ""
    command: str = ""
    reason: str = ""
    expires: float | None = None
    files: tuple[str, ...] = ()
    hashes: dict[str, str] = field(default_factory=dict)
    dismissed: tuple[str, ...] = ()
    fault: str = ""  # Why it could not be read in full, as the end of a sentence.
    replaceable: bool = True  # Otherwise, writing it anew would lose what could not be read.


def outcome_of(project: Project, task: Task) -> Outcome:
    """Return a finished task's outcome: as recorded, else from its card, else from its commits."""
    record = read_outcome_file(project, task) or OutcomeFile()
    commits: Sequence[Commit] = []
    if not (record.hashes and record.text):
        commits = project.history.commits_of(task)
    text, source = _summary(task, record, commits)
    files = record.files or (*files_of_task(project, task), *files_committed(project, commits))
    return Outcome(
        task=task.id,
        text=redact(text),
        source=source,
        freshness=outcome_freshness(project, task, record),
        command=one_line(redact(record.command)),
        reason=one_line(redact(record.reason)),
        files=tuple(_existing(project, files)),
        dismissed=tuple(one_line(redact(dismissal), 400) for dismissal in record.dismissed),
    )


def outcome_freshness(project: Project, task: Task, record: OutcomeFile) -> Freshness:
    """Judge an outcome by the hashes that it recorded; with none, by git history."""
    if record.fault:
        return Freshness("unknown", cause=f"{outcome_path(task)} {record.fault}")
    if record.hashes:
        return freshness_after(project, record.commit, _changed(project, record), record.expires)
    return freshness_from_history(project, task, project.history.commits_of(task))


def _summary(
    task: Task, record: OutcomeFile, commits: Sequence[Commit]
) -> tuple[str, OutcomeSource]:
    """Return the best account of what a task did, and where that comes from."""
    if record.text:
        return record.text, "recorded"
    if text := task.text("outcome").strip():
        return text, "card"
    lack = "No outcome was recorded." if record == OutcomeFile() else "Its outcome has no summary."
    if not commits:
        return lack, "none"
    subjects = [f"- {commit.id[:7]} {commit.subject}" for commit in commits[:MOST_SUBJECTS]]
    return "\n".join([f"{lack} Its commits say:", *subjects]), "commits"


def _existing(project: Project, names: Sequence[str]) -> list[str]:
    """List the project's files that some names take in. Only a folder needs a full search."""
    if any(name.endswith("/") for name in names):
        return covered(names, project.tree.paths)
    return sorted(project.tree.known.intersection(names))


def files_committed(project: Project, commits: Sequence[Commit]) -> list[str]:
    """List the files that some commits changed, ignoring commits that changed very many."""
    focused = [commit for commit in commits if len(commit.files) <= LARGE_COMMIT]
    return work_tree(project).without_trackers(path for commit in focused for path in commit.files)


def files_of_other_outcomes(project: Project, task: Task, dirty: Sequence[str]) -> set[str]:
    """Return those of the uncommitted files, `dirty`, that belong to other finished tasks.

    A file belongs to another task if that task's outcome is uncommitted too, and recorded exactly
    the content that the file has now.
    """
    uncommitted, theirs = set(dirty), set()
    for other in project.board.tasks:
        if other.id != task.id and outcome_path(other) in uncommitted:
            record = read_outcome_file(project, other) or OutcomeFile()
            now = hashes_of(project, covered(record.files, dirty))
            theirs |= {path for path, digest in now.items() if record.hashes.get(path) == digest}
    return theirs


def read_outcome_file(project: Project, task: Task) -> OutcomeFile | None:
    """Read a task's outcome file, if it has one."""
    path, tree = outcome_path(task), project.tree
    if not tree.is_file(path):
        return None
    name = f"outcome-{digest_of(path)}"
    return tree.cache.get_or_compute(
        name, tree.stamp(path), OutcomeFile, lambda: _parse(project, path)
    )


def format_outcome_file(project: Project, task: Task, record: OutcomeFile) -> str:
    """Return the redacted text of an outcome file. Each value is JSON, which is also YAML."""

    def quoted(text: str) -> str:
        return json.dumps(one_line(redact(text), 4000), ensure_ascii=False)

    values = {
        "task": task.id,
        "date": iso_time(project.now),
        "commit": record.commit,
        "command": record.command,
        "reason": record.reason,
        "expires": "" if record.expires is None else iso_time(record.expires),
    }
    lines = ["---", f"version: {VERSION}"]
    lines += [f"{key}: {quoted(value)}" for key, value in values.items() if value]
    if record.dismissed:
        lines.append(f"dismissed: [{', '.join(map(quoted, record.dismissed))}]")
    lines += [f"files: [{', '.join(map(quoted, record.files))}]", "hashes:"]
    lines += [f'  {quoted(path)}: "{digest}"' for path, digest in record.hashes.items()]
    return "\n".join([*lines, "---", redact(record.text)]).rstrip() + "\n"


def hashes_of(project: Project, covers: Sequence[str]) -> dict[str, str]:
    """Return the digests that an outcome records for a coverage list, by file and by folder.

    They are the same in any clone, whatever its line ends and its ignored files.
    """
    names = list(filter(is_inside, covers))
    files = [name for name in names if not name.endswith("/")]
    now = _portable(project, work_tree(project).digests(files))
    # A file that is gone has an empty digest. One that is ignored or private has none.
    hashes = {
        path: now.get(path, "") for path in files if path in now or not project.tree.is_file(path)
    }
    for name in names:
        if name.endswith("/"):
            hashes |= _folder_hashes(project, name, now)
    # A name that is redacted in the file could never be found again, and would read as stale.
    return {name: hashes[name] for name in sorted(hashes) if redact(name) == name}


def _folder_hashes(project: Project, folder: str, named: dict[str, str]) -> dict[str, str]:
    """Return a folder's digest, and those of its files unless they are many.

    `named` holds the digests of the files that are covered by name. One that lies in this folder
    counts for it even if the folder's listing lacks it, as happens inside a submodule.
    """
    digest, inside = _folder_digests(project, folder)
    if unlisted := covered([folder], (path for path in named if path not in inside)):
        inside = inside | {path: named[path] for path in unlisted}
        digest = combined_digest(inside)
    if len(inside) > MOST_HASHES_PER_FOLDER:
        return {folder: digest}
    return {folder: digest, **inside}


def _folder_digests(project: Project, folder: str) -> tuple[str, dict[str, str]]:
    """Return one digest for a folder, and the digest of each file in it.

    The answer is remembered, since most outcomes cover the same few folders.
    """
    worktree = work_tree(project)
    if folder not in worktree.portable_folders:
        inside = _portable(project, worktree.digests(worktree.files_in(folder)))
        worktree.portable_folders[folder] = combined_digest(inside), inside
    return worktree.portable_folders[folder]


def _portable(project: Project, digests: Mapping[str, str]) -> dict[str, str]:
    """Leave out what differs between clones: line ends, and ignored or private files."""
    return {
        path: digest.removesuffix(CRLF)
        for path, digest in digests.items()
        if project.tree.lists(path) and not is_private(path)
    }


def _changed(project: Project, record: OutcomeFile) -> tuple[str, ...]:
    """List the files whose digests are no longer those that an outcome recorded."""
    then = record.hashes
    now = hashes_of(project, list(then))
    differing = [name for name in then if then[name] != now.get(name, "")]
    folders = [name for name in differing if name.endswith("/")]
    changed = [name for name in differing if not name.endswith("/")]
    for folder in folders:
        has_file_digests = any(not name.endswith("/") for name in covered([folder], then))
        if has_file_digests:  # The changed ones are listed already, so add the new files.
            changed += [path for path in covered([folder], now) if path not in then]
        else:  # Only the folder's digest was kept, so git has to say which files differ.
            changed += work_tree(project).changed_in_git(record.commit, folder)
        if not covered([folder], changed):  # No file can be named, so name the folder.
            changed.append(folder)
    return tuple(sorted(set(changed)))


def _parse(project: Project, path: str) -> OutcomeFile:
    """Read an outcome file. What is wrong with it goes into `fault`, and is never raised."""
    try:
        front = split_front(project.tree.read(path, ignored_too=True))
    except Unreadable as error:
        return OutcomeFile(fault=f"cannot be read: {error.cause}", replaceable=False)
    text = front.body.strip()
    if front.text("version") not in ("", VERSION):
        return OutcomeFile(text, fault="was written by a newer satchel", replaceable=False)

    damaged = OutcomeFile(text, reason=front.text("reason"), fault="has damaged front matter")
    commit, hashes = front.text("commit"), front.fields.get("hashes") or {}
    is_hexadecimal = not commit.strip("0123456789abcdef")
    if front.faults or not isinstance(hashes, dict) or not is_hexadecimal:
        return damaged
    try:
        expires = _timestamp(front.text("expires"))
    except ValueError:
        return damaged
    return OutcomeFile(
        text=text,
        commit=commit,
        command=front.text("command"),
        reason=front.text("reason"),
        expires=expires,
        files=tuple(filter(is_inside, front.texts("files"))),
        hashes={name: str(digest) for name, digest in hashes.items() if is_inside(name)},
        dismissed=tuple(front.texts("dismissed")),
    )


def _timestamp(iso: str) -> float | None:
    """Read an ISO time, as UTC if it names no zone; None if it is empty. Raises ValueError."""
    if not iso:
        return None
    given = datetime.fromisoformat(iso)
    return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
