"""A project's files, where there is no git to list them."""

import os
from collections.abc import Iterator
from pathlib import Path

from satchel.records import limits
from satchel.records.errors import SatchelError
from satchel.sources.globs import matcher

NEVER_WALKED = {".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__"}
Ignores = tuple[tuple[str, tuple[str, ...]], ...]  # Each ignore file's folder and patterns.


def walk(root: Path, folder: str = "", ignores: Ignores = ()) -> Iterator[str]:
    """Yield the files below `root`, except those that git would ignore and `NEVER_WALKED`.

    `folder` and `ignores` are for the recursion: the folder to list, with its `/`, and the ignore
    files of the folders above it.
    """
    here = root / folder
    try:
        entries = list(os.scandir(here))
        for file in filter(Path.is_file, (here / ".git/info/exclude", here / ".gitignore")):
            lines = file.read_text("utf-8-sig", "replace").splitlines()
            ignores = (*ignores, (folder, tuple(lines)))
    except OSError:
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        path = f"{folder}{entry.name}/" if is_folder else folder + entry.name
        if entry.name in NEVER_WALKED or _is_ignored(path, ignores):
            continue
        if not is_folder:
            yield path
        elif path.count("/") <= limits.NESTING:
            yield from walk(root, path, ignores)
        else:
            raise SatchelError(
                f"{path.partition('/')[0]}/ has folders more than {limits.NESTING} deep.",
                remedy="Add it to .gitignore, or run `git init` here.",
            )


def _is_ignored(path: str, ignores: Ignores) -> bool:
    """Apply the ignore files from the outermost in, so that the nearest has the last word."""
    ignored = False
    for base, patterns in ignores:
        # Starting from `*` lets a `!` in this file lift what an outer one ignores.
        so_far = ("*",) if ignored else ()
        ignored = matcher(*so_far, *patterns)(path[len(base) :])
    return ignored
