"""Write files so that a crash, a second process or a symbolic link does no harm."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from satchel.records.errors import Failed


def make_ignored(folder: Path) -> None:
    """Create a folder that only this user can read, and that git ignores."""
    marker = folder / ".gitignore"
    if not os.path.lexists(marker):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(marker, "*\n")  # A full disk must not leave an empty one for good.


def is_behind_link(folder: Path) -> bool:
    """Tell whether a folder or its parent is a symbolic link.

    A repository could ship `.satchel` or a folder in it as a link, to redirect satchel's writes.
    """
    return folder.is_symlink() or folder.parent.is_symlink()


def write_atomically(path: Path, text: str) -> None:
    """Replace a file, so that a reader or a crash sees the old text or the new, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside a file, and move it over the file if no error is raised."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Hold the lock that every edit of a project's tracked `.satchel` files takes.

    An OSError, in taking the lock or inside the block, is raised as Failed.
    """
    from filelock import FileLock

    cache = root / ".satchel" / "cache"
    try:
        if any(map(is_behind_link, (cache, cache.with_name("tasks"), cache.with_name("outcomes")))):
            raise OSError("it holds a symbolic link")
        make_ignored(cache)
        with FileLock(cache / "edit.lock", timeout=60):
            yield
    except OSError as error:
        raise Failed(
            f"Cannot write in {cache.parent}: {error.strerror or error}.",
            remedy="Free space or fix its permissions, then try again. Nothing was changed.",
        ) from error
