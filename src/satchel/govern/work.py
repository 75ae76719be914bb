"""A started task's work: what has changed since it began, and whose the changes are."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from satchel.govern.claims import all_claims, claim_of, current, end_claim, save_claim
from satchel.records.errors import Failed
from satchel.records.govern import Claim
from satchel.records.tasks import Task
from satchel.store.cache import stamp

if TYPE_CHECKING:
    from satchel.graph.project import Project


@dataclass(frozen=True, slots=True)
class Baseline:
    """How things stood at the start. The task is kept because no tracker holds pasted text."""

    task: Task
    commit: str | None
    dirty: dict[str, str]  # The content hash of each file that was already changed.


def save_baseline(project: Project, task: Task) -> None:
    git = project.tree.git
    dirty = {path: _hash(project.root / path) for path in git.dirty() or ()}
    project.journal.put(f"baseline/{task.id}", Baseline(task, git.commit(), dirty))


def baseline_of(project: Project, task: str) -> Baseline | None:
    return project.journal.get(f"baseline/{task}", Baseline)


def live_claims(project: Project) -> list[Claim]:
    """Return the claims in force, after ending those whose tracker has closed the task."""
    live = []
    for claim in all_claims(project.journal):
        now = stamp(claim.card)
        if not claim.card or (now and now == claim.card_stamp):
            live.append(claim)
            continue
        task = project_at(project, claim).board.get(claim.task)
        if not (task and task.finished):
            live.append(claim)
        with suppress(Failed), project.journal.transaction():  # It may be read-only.
            if task and task.finished:
                end_claim(project.journal, claim.task)
            elif latest := claim_of(project.journal, claim.task):
                save_claim(project.journal, replace(latest, card_stamp=now))
    return live


def project_at(project: Project, claim: Claim) -> Project:
    """Open the worktree that a claim was made in, if it is still there."""
    if claim.root == str(project.root) or not os.path.isdir(claim.root):
        return project
    return type(project)(Path(claim.root), sources=project.sources, now=project.now)


def task_of(project: Project, claim: Claim) -> Task:
    """Return a claim's task as its tracker has it now, else as it was at the start."""
    if task := project.board.get(claim.task):
        return task
    baseline = baseline_of(project, claim.task)
    return baseline.task if baseline else Task(claim.task, claim.title)


def started_task(project: Project) -> Task | None:
    """Return the task that `SATCHEL_TASK` names, else the last one started in this worktree."""
    if claim := current(live_claims(project), project.root):
        return task_of(project, claim)
    named = os.environ.get("SATCHEL_TASK")
    return project.board.find(named) if named else None


def changed_since_start(project: Project, task: str, dirty: list[str] | None = None) -> list[str]:
    """List the files changed since a task was started, committed or not; none if it was not.

    Pass `dirty` where git has already been asked.
    """
    claim, baseline = claim_of(project.journal, task), baseline_of(project, task)
    if not (claim and baseline):
        return []
    dirty = project.tree.git.dirty() if dirty is None else dirty
    if dirty is None:
        return [
            path for path in project.tree.paths if _modified(project.root / path) > claim.started
        ]
    before = baseline.dirty
    return sorted(
        path
        for path in {*dirty, *committed_since(project, baseline), *before}
        if path not in before or before[path] != _hash(project.root / path)
    )


def committed_since(project: Project, baseline: Baseline) -> list[str]:
    git = project.tree.git
    if baseline.commit is None:
        return git.names("ls-tree", "-r", "--name-only", "HEAD") or []
    options = ("-r", "--name-only", "--relative", "--end-of-options")
    return git.names("diff-tree", *options, baseline.commit, "HEAD") or []


def _hash(file: Path) -> str:
    try:
        if file.is_symlink() or not file.is_file():
            return os.readlink(file)
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError:
        return ""


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0.0
