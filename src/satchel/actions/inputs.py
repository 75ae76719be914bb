"""List the places that a project is read from, for a program that follows their changes."""

import os

from msgspec import Struct

from satchel.actions.project import Project
from satchel.sources.places import SETTINGS_FILE

OWN_FOLDERS = ("tasks", "notes", "outcomes")  # Under `.satchel`.


class Inputs(Struct, frozen=True):
    """Where a project is read from, as absolute paths."""

    files: set[str]
    folders: set[str]  # Those that exist, and in which an input lies or may appear.
    journal: str
    cache: str
    git: str  # Empty outside a repository.


def inputs_of(project: Project) -> Inputs:
    """List the files and folders to watch, in order to notice any change to a project."""
    root, top = project.root, project.tree.git.top
    journal = str(project.journal.path)
    git = str(top / ".git") if top else ""
    inherited = [os.path.normpath(root / path) for path in _inherited(project)]
    paths = [*project.tree.paths, *inherited, *{task.path for task in project.board.tasks}]
    # The `*` is no glob. It stands for a file yet to come, so that its folder is watched.
    paths += [f".satchel/{name}/*" for name in OWN_FOLDERS]
    files = {os.path.normpath(os.path.join(root, path)) for path in paths if path}

    folders = {str(root), os.path.dirname(journal), os.path.join(git, "logs")}
    folders |= set(map(os.path.dirname, inherited))
    folders |= {str(source.parent) for source in project.sources}
    _add_folders_above(files, str(root), folders)
    folders = {folder for folder in folders if os.path.isabs(folder) and os.path.isdir(folder)}
    return Inputs(files, folders, journal, str(project.tree.cache.folder), git)


def _add_folders_above(files: set[str], root: str, folders: set[str]) -> None:
    """Add the folders between each file and the root, stopping at one that is already there."""
    for folder in map(os.path.dirname, files):
        while folder not in folders and folder.startswith(root):
            folders.add(folder)
            folder = os.path.dirname(folder)


def _inherited(project: Project) -> list[str]:
    """List the settings and rule files above a project, and the paths where new ones may appear."""
    above = [folder for folder in project.root.parents if folder.is_relative_to(project.tree.top)]
    if not above:
        return []
    possible = [str(folder / name) for folder in above for name in (SETTINGS_FILE, "AGENTS.md")]
    return [*possible, *project.rules.inherited()]
