"""Open a project: the first argument of every other action."""

from collections.abc import Sequence
from pathlib import Path

from satchel.graph.project import Project
from satchel.records.code import Progress
from satchel.records.errors import SatchelError
from satchel.sources.places import find_root
from satchel.sources.secrets import redact

__all__ = ["Project", "open_project", "redact"]


def open_project(
    folder: str | Path = ".",
    *,
    sources: Sequence[str | Path] = (),
    progress: Progress | None = None,
) -> Project:
    """Open the project at or above `folder`. A folder that is in none is its own project."""
    here = Path(folder).resolve()
    if not here.is_dir():
        raise SatchelError(f"{folder} is not a folder.", remedy="Name a project's folder with -C.")
    exports = [here / source for source in sources]
    return Project(find_root(here) or here, here=here, sources=exports, progress=progress)
