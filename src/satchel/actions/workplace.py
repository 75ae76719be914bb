"""Choose and prepare the worktree that a launched agent works in, and run the agent there.

A new worktree lies beside the repository, on a branch named `satchel/TASK`.
"""

import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from satchel.evidence.process import shell_status, signals_passed_on
from satchel.govern.claims import claim_of
from satchel.graph.project import Project
from satchel.records.errors import Failed
from satchel.records.tasks import Task
from satchel.sources.places import state_folder


def workplace(project: Project, task: Task, *, new_worktree: bool) -> Path:
    """Return the root that an agent will work in: where the task is held, here, or a new one."""
    claim = claim_of(project.journal, task.id)
    if claim and Path(claim.root).is_dir():
        if new_worktree and claim.root == str(project.root):
            raise Failed(
                f"{task.id} is already started in this worktree.",
                remedy=f"Launch it here, or first run `satchel stop {task.id}`.",
            )
        return Path(claim.root)
    if not new_worktree:
        return project.root
    top = project.tree.git.top
    if not top or not project.tree.git.commit():
        raise Failed("A worktree needs a git repository with a commit.", remedy="Launch it here.")
    return _beside(top, task) / project.root.relative_to(top)


def has_same_rules(project: Project, agent: str, root: Path) -> bool:
    """Tell whether an agent that starts in `root` finds the rule files that it would find here.

    Another worktree lacks those that git ignores, and has no uncommitted edit to the others.
    """
    if root == project.root:
        return True
    paths = sorted(project.rules.files_opened_by(agent))
    if not paths:
        return True
    if any(path.startswith("../") for path in paths):  # Git is only asked about the project.
        return False
    if root.exists():
        return all(_content(project.root / path) == _content(root / path) for path in paths)
    git = project.tree.git
    tracked = git.names("ls-files", "--", *paths) or ()
    return set(paths) <= set(tracked) and not git.changed("HEAD", *paths)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def open_workplace(project: Project, task: Task, root: Path) -> Project:
    """Open the project at `root`, making the worktree and its branch if they are not there."""
    git = project.tree.git
    if root == project.root:
        return project
    if not root.exists() and git.top:
        folder, branch = str(_beside(git.top, task)), f"satchel/{plain_name(task)}"
        if git.commit(branch):
            git.run("worktree", "add", folder, branch)
        else:
            git.run("worktree", "add", "-b", branch, folder)
    if not root.is_dir() or state_folder(root) != state_folder(project.root):
        raise Failed(
            f"Cannot make a worktree at {root}.",
            remedy=f"Check that the folder is free, and that satchel/{plain_name(task)} is not in"
            " `git worktree list`.",
        )
    return Project(root, sources=project.sources, now=project.now)


def run_in_terminal(
    argv: Sequence[str], folder: Path, env: Mapping[str, str], stdin: Path | None = None
) -> int:
    """Run a program to its end, passing signals on, and return its status as a shell would."""
    children: list[subprocess.Popen[bytes]] = []
    with signals_passed_on(children), stdin.open("rb") if stdin else nullcontext() as given:
        children.append(subprocess.Popen(argv, cwd=folder, env=env, stdin=given))
        return shell_status(children[0].wait())


def _beside(top: Path, task: Task) -> Path:
    return top.with_name(f"{top.name}-{plain_name(task)}")


def plain_name(task: Task) -> str:
    """Spell a task's id so that it can name a file or a branch."""
    return re.sub(r"[^\w-]+", "-", task.id).strip("-")[:80] or "task"
