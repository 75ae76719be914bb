"""Point to the tasks of a repository's other projects, which are opened from their own folders."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress

from satchel.graph.project import Project
from satchel.records.errors import SatchelError
from satchel.records.text import listed, one_line
from satchel.sources.packages import packages_in, projects_above

MOST_OPENED = 50  # Other projects that are searched for a task.


def packages_of(project: Project) -> tuple[str, ...]:
    """List the folders in a project that have their own tracker, as `-C` would take them."""
    folders = packages_in(project.tree, deep=not project.board.tasks)
    return tuple(_typed(project, folder) for folder in folders)


def packages_hint(packages: Sequence[str]) -> str:
    """Say where more tasks are, and how to list them; nothing if there are no packages."""
    if not packages:
        return ""
    command = shlex.join(["satchel", "-C", packages[0], "tasks"])
    return one_line(f"Packages with their own tasks: {listed(packages, 8)}. Try `{command}`.", 1000)


def check_not_elsewhere(project: Project, name: str) -> None:
    """Raise an error that says which other project has a task, if one does."""
    holders = []
    for folder in [*projects_above(project.tree), *packages_in(project.tree)][:MOST_OPENED]:
        with suppress(SatchelError):  # Its own commands will say what is wrong with it.
            if Project((project.root / folder).resolve()).board.find(name):
                holders.append(_typed(project, folder))
    if holders:
        raise SatchelError(
            f"{name} is a task of the project in {listed(holders, 8)}, which has its own tracker.",
            remedy=f"Run satchel there, or add `-C {shlex.quote(holders[0])}`.",
        )


def _typed(project: Project, folder: str) -> str:
    """Spell a folder as `-C` takes it.

    The path is relative to the current folder, or absolute if that lies outside the repository.
    """
    full = os.path.normpath(project.root / folder)
    with suppress(OSError, ValueError):
        if os.path.commonpath([os.getcwd(), project.tree.top]) == str(project.tree.top):
            return os.path.relpath(full).replace(os.sep, "/")
    return full
