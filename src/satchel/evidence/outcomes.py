"""What a finished task left behind, and whether that still holds."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import Struct, field

from satchel.evidence.coverage import own_files
from satchel.evidence.freshness import freshness_after, iso_time
from satchel.evidence.git_freshness import freshness_from_history
from satchel.evidence.ledger import covered
from satchel.evidence.outcome_paths import digest_of, outcome_path
from satchel.evidence.worktree import CRLF, combined_digest, work_tree
from satchel.index.history import SWEEP, Commit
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
MOST_SUBJECTS = 5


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
    fault: str = ""
    replaceable: bool = True  # Otherwise, writing it anew would lose what could not be read.


def outcome_of(project: Project, task: Task) -> Outcome:
    """Return a finished task's outcome: as recorded, else from its card, else from its commits."""
    record = read_outcome_file(project, task) or OutcomeFile()
    commits = [] if record.hashes and record.text else project.history.commits_of(task)
    text, source = _summary(task, record, commits)
    files = record.files or (*own_files(project, task), *files_committed(project, commits))
    return Outcome(
        task=task.id,
        text=redact(text),
        source=source,
        freshness=outcome_freshness(project, task, record),
        command=one_line(redact(record.command)),
        reason=one_line(redact(record.reason)),
        files=tuple(_existing(project, files)),
        dismissed=tuple(one_line(redact(each), 400) for each in record.dismissed),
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
    """List the project's files among some files and folders. Only a folder takes a search."""
    if any(name.endswith("/") for name in names):
        return covered(names, project.tree.paths)
    return sorted(project.tree.known.intersection(names))


def files_committed(project: Project, commits: Sequence[Commit]) -> list[str]:
    """List the files that some commits changed, ignoring commits that changed very many."""
    focused = [commit for commit in commits if len(commit.files) <= SWEEP]
    return work_tree(project).without_trackers(path for each in focused for path in each.files)


def files_of_other_outcomes(project: Project, task: Task, dirty: Sequence[str]) -> set[str]:
    """Return the uncommitted files that belong to other finished tasks.

    Such a file has just the content that another task's uncommitted outcome recorded.
    """
    uncommitted, left = set(dirty), set()
    for other in project.board.tasks:
        if other.id != task.id and outcome_path(other) in uncommitted:
            record = read_outcome_file(project, other) or OutcomeFile()
            now = hashes_of(project, covered(record.files, dirty))
            left |= {path for path, digest in now.items() if record.hashes.get(path) == digest}
    return left


def read_outcome_file(project: Project, task: Task) -> OutcomeFile | None:
    """Read a task's outcome file, if it has one."""
    path, tree = outcome_path(task), project.tree
    if not tree.is_file(path):
        return None
    name = f"outcome-{digest_of(path)}"
    return tree.cache.one(name, tree.stamp(path), OutcomeFile, lambda: _parse(project, path))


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
    """Return digests that are the same in any clone: of each covered file and folder."""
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

    A `named` file, such as one in a submodule, counts for its folder though no listing has it.
    """
    digest, inside = _folder_digests(project, folder)
    if unlisted := covered([folder], (path for path in named if path not in inside)):
        inside = inside | {path: named[path] for path in unlisted}
        digest = combined_digest(inside)
    if len(inside) > MOST_HASHES_PER_FOLDER:
        return {folder: digest}
    return {folder: digest, **inside}


def _folder_digests(project: Project, folder: str) -> tuple[str, dict[str, str]]:
    """Return one digest for a folder, and each file's. Most outcomes cover the same few folders."""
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
        if any(not name.endswith("/") for name in covered([folder], then)):
            changed += [path for path in covered([folder], now) if path not in then]
        else:  # Only the folder's digest was kept, so git has to say which files differ.
            changed += work_tree(project).changed_in_git(record.commit, folder)
        if not covered([folder], changed):
            changed.append(folder)
    return tuple(sorted(set(changed)))


def _parse(project: Project, path: str) -> OutcomeFile:
    try:
        front = split_front(project.tree.read(path, ignored_too=True))
    except Unreadable as error:
        return OutcomeFile(fault=f"cannot be read: {error.cause}", replaceable=False)
    text, hashes = front.body.strip(), front.fields.get("hashes") or {}
    if front.text("version") not in ("", VERSION):
        return OutcomeFile(text, fault="was written by a newer satchel", replaceable=False)
    commit, expires = front.text("commit"), None
    try:
        if front.faults or not isinstance(hashes, dict) or commit.strip("0123456789abcdef"):
            raise ValueError
        if limit := front.text("expires"):
            given = datetime.fromisoformat(limit)
            expires = given.replace(tzinfo=given.tzinfo or UTC).timestamp()
    except ValueError:
        return OutcomeFile(text, reason=front.text("reason"), fault="has damaged front matter")
    return OutcomeFile(
        text,
        commit,
        front.text("command"),
        front.text("reason"),
        expires,
        tuple(filter(is_inside, front.texts("files"))),
        {name: str(digest) for name, digest in hashes.items() if is_inside(name)},
        tuple(front.texts("dismissed")),
    )
