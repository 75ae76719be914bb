"""Open a project: the first argument of every other action."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from satchel.records.errors import SatchelError
from satchel.sources.git import Git
from satchel.sources.places import find_root

__all__ = ["Project", "open_project", "redact"]

if TYPE_CHECKING:
    from satchel.graph.project import Project
    from satchel.records.code import Progress
    from satchel.sources.secrets import redact
else:
    HOMES = {"Project": "satchel.graph.project", "redact": "satchel.sources.secrets"}

    def __getattr__(name):
        """Load these two on first use, so that `open_project` can start git before that."""
        if name not in HOMES:
            raise AttributeError(name)
        return getattr(import_module(HOMES[name]), name)


def open_project(
    folder: str | Path = ".",
    *,
    sources: Sequence[str | Path] = (),
    progress: Progress | None = None,
    reads_code: bool = False,
) -> Project:
    """Open the project at or above `folder`. A folder that is in none is its own project.

    For a caller that `reads_code`, git starts listing the files at once.
    """
    here = Path(folder).resolve()
    if not here.is_dir():
        raise SatchelError(f"{folder} is not a folder.", remedy="Name a project's folder with -C.")
    git = Git(find_root(here) or here)
    if reads_code:
        git.begin_listing()

    from satchel.graph.project import Project

    exports = [here / source for source in sources]
    return Project(git.root, here=here, sources=exports, progress=progress, git=git)
