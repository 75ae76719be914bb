"""The freshness of a task that was finished without satchel, as far as git history tells it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from satchel.evidence.coverage import own_files
from satchel.evidence.freshness import freshness_after
from satchel.evidence.ledger import covered
from satchel.evidence.worktree import work_tree
from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.evidence import Freshness
from satchel.records.tasks import Task

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.index.history import Commit

STATUS_LINE = re.compile(r"""(?i)\s*(?:[-*+]|\d+\.) \[x\]|(?:.*[{,])?\s*"?(?:status|state)"?\s*:""")
CARD_LINES = 60  # How far below a task's first line its status is looked for.
PATHSPECS = 200  # More would overflow a command line.


def freshness_from_history(project: Project, task: Task, commits: Sequence[Commit]) -> Freshness:
    """Compare the files that a task changed or had in scope with the commit that finished it."""
    git = project.tree.git
    if not git.top:
        return Freshness("unknown", cause="there is no git history")
    worktree = work_tree(project)
    commit = _finishing_commit(project, task, commits)
    if not commit:
        return Freshness("unknown", cause="no commit names it or closes it")
    # The oldest commit of a shallow clone seems to have made every file, and closed every card.
    edge = _shallow_edge(project)
    touched = [path for each in commits if each.id not in edge for path in each.files]
    files = sorted({*own_files(project, task), *worktree.without_trackers(touched)})
    if not files:
        return Freshness("unknown", commit, cause="it names no file, and its commits changed none")

    narrowed = files if len(files) <= PATHSPECS else []
    differing = git.changed(commit, *narrowed)
    if differing is None:
        return Freshness("unknown", commit, cause="git cannot compare it with its commit")
    changed = tuple(covered(files, worktree.without_trackers(differing)))
    if commit in edge and not changed:
        return Freshness("unknown", cause="this shallow clone does not reach back to it")
    return freshness_after(project, commit, changed)


def _finishing_commit(project: Project, task: Task, commits: Sequence[Commit]) -> str:
    """Return the task's newest commit of real work, or else the one that closed its card.

    A later commit that only moves the card must not vouch for code that changed meanwhile.
    """
    for commit in commits:
        if work_tree(project).without_trackers(commit.files):
            return commit.id
    return _closing_commit(project, task) or (commits[0].id if commits else "")


def _closing_commit(project: Project, task: Task) -> str:
    """Return the commit that last changed the line that says the task is finished."""
    try:
        text = project.tree.read(task.path, limit=limits.TRACKER_BYTES)
    except Unreadable:
        return ""
    lines = text.split("\n")[task.line - 1 : task.line + CARD_LINES]
    for number, line in enumerate(lines, task.line):
        if STATUS_LINE.match(line[:100_000]):
            options = ("--porcelain", "--no-textconv", "-w", f"-L{number},{number}")
            blamed = project.tree.git.run("blame", *options, "--", task.path) or b"0"
            commit = blamed.split()[0].decode()
            return commit if commit.strip("0") else ""  # All zeros: not committed yet.
    return ""


def _shallow_edge(project: Project) -> set[str]:
    """Return the commits at which a shallow clone's history is cut off."""
    with suppress(OSError, ValueError):
        if file := project.tree.git.own_file("shallow"):
            return set(file.read_text().split())
    return set()
