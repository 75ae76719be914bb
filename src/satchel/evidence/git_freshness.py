"""Tell from git history whether a task that was finished without satchel is still fresh.

Such a task has no recorded digests. The commit that finished it stands in for them: the task is
stale if one of its files differs from that commit.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from satchel.evidence.coverage import files_of_task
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
LONGEST_LINE = 100_000  # Characters of a line that are searched for a status.
CARD_LINES = 60  # How far below a task's first line its status is looked for.
MOST_PATHSPECS = 200  # More paths could overflow git's command line.


def freshness_from_history(project: Project, task: Task, commits: Sequence[Commit]) -> Freshness:
    """Compare the files that a task changed or had in scope with the commit that finished it.

    `commits` are those that name the task, newest first. Where history cannot answer, the result is
    `unknown` and says why.
    """
    git = project.tree.git
    if not git.top:
        return Freshness("unknown", cause="there is no git history")
    worktree = work_tree(project)
    commit = _finishing_commit(project, task, commits)
    if not commit:
        return Freshness("unknown", cause="no commit names it or closes it")
    # The oldest commit of a shallow clone seems to have made every file, and closed every card.
    cut_off = _shallow_boundary(project)
    touched: list[str] = []
    for naming in commits:
        if naming.id not in cut_off:
            touched += naming.files
    files = sorted({*files_of_task(project, task), *worktree.without_trackers(touched)})
    if not files:
        return Freshness("unknown", commit, cause="it names no file, and its commits changed none")

    narrowed = files if len(files) <= MOST_PATHSPECS else []
    differing = git.changed(commit, *narrowed)
    if differing is None:
        return Freshness("unknown", commit, cause="git cannot compare it with its commit")
    changed = tuple(covered(files, worktree.without_trackers(differing)))
    if commit in cut_off and not changed:
        return Freshness("unknown", cause="this shallow clone does not reach back to it")
    return freshness_after(project, commit, changed)


def _finishing_commit(project: Project, task: Task, commits: Sequence[Commit]) -> str:
    """Return the commit at which a task counts as finished; empty if there is none.

    That is its newest commit that changes more than tracker files, else the one that closed its
    card, else its newest. A later commit that only moves the card must not vouch for code that
    changed meanwhile.
    """
    for commit in commits:
        if work_tree(project).without_trackers(commit.files):
            return commit.id
    if closing := _closing_commit(project, task):
        return closing
    return commits[0].id if commits else ""


def _closing_commit(project: Project, task: Task) -> str:
    """Return the commit that last changed the line that says the task is finished."""
    try:
        text = project.tree.read(task.path, limit=limits.TRACKER_BYTES)
    except Unreadable:
        return ""
    lines = text.split("\n")[task.line - 1 : task.line + CARD_LINES]
    for number, line in enumerate(lines, task.line):
        if STATUS_LINE.match(line[:LONGEST_LINE]):
            options = ("--porcelain", "--no-textconv", "-w", f"-L{number},{number}")
            blamed = project.tree.git.run("blame", *options, "--", task.path) or b"0"
            commit = blamed.split()[0].decode()
            return commit if commit.strip("0") else ""  # All zeros: not committed yet.
    return ""


def _shallow_boundary(project: Project) -> set[str]:
    """Return the commits at which a shallow clone's history is cut off."""
    with suppress(OSError, ValueError):
        if file := project.tree.git.own_file("shallow"):
            return set(file.read_text().split())
    return set()
