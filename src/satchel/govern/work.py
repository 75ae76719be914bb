"""Track a started task's work: what has changed since it began, and whose the changes are.

`start` stores a `Baseline`, and `changes_of` compares the work tree with it. Unlike `claims`, this
module opens the project, so it can also tell when a tracker has closed a claimed task.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from satchel.evidence.worktree import work_tree
from satchel.govern.claims import (
    all_claims,
    card_changed,
    claim_among,
    claim_of,
    current_claim,
    end_claim,
    may_write,
    save_claim,
)
from satchel.records.errors import SatchelError
from satchel.records.govern import Claim
from satchel.records.tasks import Task
from satchel.sources.git.changes import AT_ONCE
from satchel.store.cache import stamp
from satchel.store.journal import Journal

if TYPE_CHECKING:
    from satchel.graph.project import Project

# Waits for a `git status` that is already running. It is slow, so call this as late as possible.
GitStatus = Callable[[], list[str] | None]


class Baseline(Struct, frozen=True):
    """The state of the work tree when a task was started.

    The task itself is stored too, since no tracker holds one that was given as text.
    """

    task: Task
    commit: str | None
    dirty: dict[str, str]  # The content hash of each file that was already changed.


class TaskWork(Struct, frozen=True):
    """The files that a task has changed since its start. It is kept when the claim ends."""

    root: str
    changed: tuple[str, ...]
    made: tuple[str, ...]  # Those of them that did not exist then.


class TreeChanges(Struct, frozen=True):
    """The changed files of a worktree, as one task sees them."""

    dirty: list[str] | None  # Not committed; None where git cannot say.
    since_start: list[str]  # Committed or not.
    earlier: frozenset[str] = frozenset()  # Changed before the start, and not committed since.


@contextmanager
def running_status(project: Project, *, lists_files: bool = True) -> Iterator[GitStatus]:
    """Run `git status` during the body, which may ask for its answer any number of times.

    The search for new files is most of git's work, and a body that `lists_files` would repeat it.
    So one search serves both, unless the listing was begun earlier and may be out of date.
    """
    git = project.tree.git
    is_shared = lists_files and not git.is_listing_begun
    if is_shared:
        git.begin_listing()
    status = git.begin_dirty(from_listing=is_shared)
    try:
        yield status
    finally:
        with suppress(SatchelError):
            status()  # Git is waited for even where its answer was not needed.


def baseline_now(project: Project, task: Task) -> Baseline:
    """Return the baseline of a task that is started at this moment."""
    git = project.tree.git
    dirty = work_tree(project).without_trackers(git.dirty() or ())
    return Baseline(task, git.commit(), _digests(project, dirty))


def baseline_of(project: Project, task: str) -> Baseline | None:
    return project.journal.get(f"baseline/{task}", Baseline)


def began_clean(journal: Journal, task: str) -> bool:
    """Tell whether a task is known to have started with nothing uncommitted."""
    with suppress(SatchelError):
        baseline = journal.get(f"baseline/{task}", Baseline)
        return bool(baseline and not baseline.dirty)
    return False


def live_claims(project: Project) -> list[Claim]:
    """Return the claims in force: all but those whose tracker has closed the task."""
    return [claim for claim in all_claims(project.journal) if not _is_closed(project, claim)]


def end_closed_claims(project: Project) -> None:
    """End the claims of tasks that their tracker has closed.

    The other claims get their card's new stamp, so that the next hook need not read the cards.
    """
    for claim in all_claims(project.journal):
        now = stamp(claim.card)
        if _is_closed(project, claim):
            end_claim(project.journal, claim.task)
        elif now != claim.card_stamp:
            with project.journal.transaction():
                if latest := claim_of(project.journal, claim.task):
                    save_claim(project.journal, replace(latest, card_stamp=now))


def _is_closed(project: Project, claim: Claim) -> bool:
    if not card_changed(claim):
        return False
    task = project_at(project, claim).board.get(claim.task)
    return bool(task and task.finished)


def project_at(project: Project, claim: Claim) -> Project:
    """Open the worktree that a claim was made in; if that is gone, return `project` itself."""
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
    if claim := current_claim(live_claims(project), project.root):
        return task_of(project, claim)
    named = os.environ.get("SATCHEL_TASK")
    return project.board.find(named) if named else None


def changed_since_start(project: Project, task: str) -> list[str]:
    """List the files changed since a task was started, committed or not; none if it was not."""
    if not claim_of(project.journal, task):
        return []
    return changes_of(project, task, project.tree.git.begin_dirty()).since_start


def work_of(project: Project, task: str, status: GitStatus | None = None) -> TaskWork | None:
    """Return the files that a task has changed; None if there is no record of it.

    Where tasks share a worktree, a file that only another of them may write is not counted. Once
    the claim has ended, this is what `release` stored. `status` is that of `project`, if the caller
    has begun one.
    """
    claims = all_claims(project.journal)
    claim = claim_among(claims, task)
    if not claim:
        return project.journal.get(f"work/{task}", TaskWork)
    there = project_at(project, claim)
    if not status or there is not project:
        project, status = there, there.tree.git.begin_dirty()
    in_same_worktree = [other for other in claims if other.root == claim.root]

    def belongs_to_another_task(path: str) -> bool:
        if may_write(claim, claims, path):
            return False
        return any(may_write(other, claims, path) for other in in_same_worktree)

    since_start = changes_of(project, task, status).since_start
    changed = [path for path in since_start if not belongs_to_another_task(path)]
    return TaskWork(claim.root, tuple(changed), tuple(_created(project, task, changed)))


def _created(project: Project, task: str, changed: list[str]) -> list[str]:
    """Return the changed files that did not exist at a task's start, where git can tell."""
    git, baseline = project.tree.git, baseline_of(project, task)
    if not (changed and baseline and baseline.commit and git.commit(baseline.commit)):
        return []
    narrowed = changed if len(changed) <= AT_ONCE else []
    options = ("-r", "--name-only", "--end-of-options")
    committed = git.names("ls-tree", *options, baseline.commit, *narrowed)
    existed = {*(changed if committed is None else committed), *baseline.dirty}
    return [path for path in changed if path not in existed]


def without_merged(project: Project, claim: Claim, changed: Sequence[str]) -> list[str]:
    """Leave out the files that only a pull, a merge or a rebase has changed since a task's start.

    Git's reflog tells the commits that were made in this worktree from those that came in.
    """
    git, baseline = project.tree.git, baseline_of(project, claim.task)
    if not (baseline and baseline.commit):
        return list(changed)

    def reflog(actions: str) -> list[str]:
        options = ("--walk-reflogs", "-E", f"--grep-reflog=^({actions})", "--format=%H")
        return git.names("log", *options, f"--since=@{int(claim.started)}", "HEAD") or []

    if not reflog(r"pull|merge|rebase|commit \(merge"):
        return list(changed)
    made_here = reflog("commit|cherry-pick|revert|am:")
    changed_here = {*(git.dirty() or ()), *_files_of_commits(project, made_here, baseline.commit)}
    return [path for path in changed if path in changed_here]


def _files_of_commits(project: Project, commits: list[str], start: str) -> list[str]:
    """List the files that some commits changed, passing over the commits that `start` includes.

    The reflog counts in seconds, so it also lists commits from just before a task's start.
    """
    if not commits:
        return []
    git = project.tree.git
    after_start = git.names("log", "--format=%H", "--ignore-missing", *commits, f"^{start}")
    commits = sorted(set(commits).intersection(after_start or ()))
    if not commits:
        return []
    return git.names("log", "--no-walk", "--format=", "--name-only", "--relative", *commits) or []


def unclaimed_changes(project: Project, status: GitStatus) -> list[str]:
    """Return the uncommitted files that no task started in this worktree has changed."""
    claimed: set[str] = set()
    for claim in live_claims(project):
        if claim.root == str(project.root) and (work := work_of(project, claim.task, status)):
            claimed.update(work.changed)
    return [path for path in status() or () if path not in claimed]


def release(project: Project, task: str, status: GitStatus | None = None) -> None:
    """End a task's claim, if it has one, and keep what it changed for the review."""
    if claim := claim_of(project.journal, task):
        if os.path.isdir(claim.root):
            project.journal.put(f"work/{task}", work_of(project, task, status))
        end_claim(project.journal, task)


def tasks_that_changed(project: Project, dirty: Collection[str]) -> list[str]:
    """Name the tasks that changed some of the `dirty` files before their claims ended."""
    uncommitted = set(dirty)
    return [
        key.removeprefix("work/")
        for key, work in project.journal.values("work/", TaskWork).items()
        if work.root == str(project.root) and not uncommitted.isdisjoint(work.changed)
    ]


def changes_of(project: Project, task: str, status: GitStatus) -> TreeChanges:
    """Compare the work tree with a task's baseline. Tracker and satchel files are left out.

    A file that was already changed at the start counts as changed since only if its content differs
    again. For a task that is not started, only the uncommitted files are listed.
    """

    def relevant(paths: Iterable[str]) -> list[str]:
        return sorted(work_tree(project).without_trackers(paths))

    claim, baseline = claim_of(project.journal, task), baseline_of(project, task)
    if not (claim and baseline):
        dirty = status()
        return TreeChanges(relevant(dirty) if dirty else dirty, [])
    committed = _committed_since(project, baseline, claim)
    digests = _digests(project, baseline.dirty)
    untouched = {path for path, then in baseline.dirty.items() if digests[path] == then}
    earlier = untouched | (baseline.dirty.keys() - committed)
    dirty = status()
    if dirty is None:  # With no git, only the files' times can tell.
        return TreeChanges(None, relevant(_modified_after(project, claim.started)))
    since_start = {*dirty, *committed, *baseline.dirty} - untouched
    return TreeChanges(relevant(dirty), relevant(since_start), frozenset(earlier))


def _committed_since(project: Project, baseline: Baseline, claim: Claim) -> set[str]:
    """List the files that commits have changed since a task's start.

    The commit that it started on may be gone, once a squashed or rebased branch is pruned. The
    commits that were made since the time of the start then stand in.
    """
    git = project.tree.git
    if baseline.commit is None:
        return set(git.names("ls-tree", "-r", "--name-only", "HEAD") or ())
    if git.commit() == baseline.commit:
        return set()
    if not git.commit(baseline.commit):
        since = f"--since=@{int(claim.started)}"
        return set(git.names("log", "--format=", "--name-only", "--relative", since, "HEAD") or ())
    options = ("-r", "--name-only", "--relative", "--end-of-options")
    return set(git.names("diff-tree", *options, baseline.commit, "HEAD") or ())


def _digests(project: Project, paths: Collection[str]) -> dict[str, str]:
    """Return a digest for every one of the paths, with "deleted" for those that do not exist."""
    if not paths:
        return {}
    return dict.fromkeys(paths, "deleted") | work_tree(project).digests(paths)


def _modified_after(project: Project, time: float) -> Iterator[str]:
    for path in project.tree.paths:
        try:
            modified = (project.root / path).stat().st_mtime
        except OSError:
            continue
        if modified > time:
            yield path
