"""Where things are: the project's root, its journal, personal settings and shipped data."""

import os
import sys
from pathlib import Path

from satchel.sources.tracker_registry import TRACKER_MARKERS

SETTINGS_FILE = ".satchel/config.toml"
# A folder that holds one of these is a project's root.
MARKERS = (".git", *TRACKER_MARKERS)


def find_root(start: Path) -> Path | None:
    """Return the nearest project at or above `start`, or None if there is none.

    The search stops below the home folder, which is a project only if `start` is that folder.
    Otherwise a repository of dot files would claim every folder in it.
    """
    start, home = start.resolve(), os.path.realpath(os.path.expanduser("~"))
    for folder in (start, *start.parents):
        if folder != start and str(folder) == home:
            break
        if any(os.path.exists(f"{folder}/{marker}") for marker in MARKERS):
            return folder
    return None


def worktree_of(root: Path) -> Path | None:
    """Return the top of the git work tree that holds `root`, without starting git."""
    for folder in (root, *root.parents):
        if os.path.exists(folder / ".git"):
            return folder
    return None


def top_of(root: Path) -> Path:
    """Return the outermost folder whose rules and limits hold in `root`; else `root` itself.

    That is the outermost repository, or folder with satchel's settings, around the project. A
    linked worktree is a whole copy of its repository, so nothing above it counts. Nor does a
    repository of the home folder's dot files.
    """
    top, home = root, os.path.realpath(os.path.expanduser("~"))
    for folder in (root, *root.parents):
        if os.path.exists(f"{folder}/{SETTINGS_FILE}"):
            top = folder
        if str(folder) == home:
            break
        if os.path.exists(f"{folder}/.git"):
            top = folder
            if _common_git_folder(folder):
                break
    return top


def state_folder(root: Path) -> Path:
    """Return the journal's folder. Linked worktrees share the main worktree's."""
    if moved := os.environ.get("SATCHEL_STATE"):
        return Path(moved).resolve()
    top = worktree_of(root)
    if top and (common := _common_git_folder(top)):
        main_top = common.parent if common.name == ".git" else common  # Else it is bare.
        root = main_top / root.relative_to(top)
    return root / ".satchel" / "local"


def _common_git_folder(top: Path) -> Path | None:
    """Return the git folder that a linked worktree shares; None for any other work tree."""
    if not (top / ".git").is_file():
        return None
    pointer = os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
    git_folder = (top / pointer).resolve()
    if not (git_folder / "commondir").is_file():  # A submodule has none.
        return None
    return (git_folder / os.fsdecode((git_folder / "commondir").read_bytes()).strip()).resolve()


def installed(program: str) -> str | None:
    """Find a program on the PATH. The current folder, which Windows tries first, is skipped."""
    name = f"{program}.exe" if os.name == "nt" else program
    for folder in os.get_exec_path():
        file = os.path.join(folder, name)
        if os.path.isabs(folder) and os.path.isfile(file) and os.access(file, os.X_OK):
            return file
    return None


def personal_folder() -> Path:
    """Return the folder of personal settings and themes."""
    if sys.platform == "linux":  # This is what platformdirs answers, and that is slow to import.
        base = os.environ.get("XDG_CONFIG_HOME", "")
        return Path(base if os.path.isabs(base) else os.path.expanduser("~/.config"), "satchel")

    from platformdirs import user_config_path

    return user_config_path("satchel", appauthor=False)


def shipped(folder: str) -> Path:
    """Find `themes` or `sample_projects` in the wheel, or else in the checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "_data" / folder
    return packed if packed.is_dir() else package.parents[1] / folder
