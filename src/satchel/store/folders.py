"""Folders and files that satchel writes."""

import os
from pathlib import Path


def make_ignored(folder: Path) -> None:
    """Create a folder that only this user can read, and that git ignores."""
    marker = folder / ".gitignore"
    if not marker.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.write_text("*\n")


def linked_away(folder: Path) -> bool:
    """Tell whether a repository has made a folder of `.satchel` a link, to steer writes."""
    return folder.is_symlink() or folder.parent.is_symlink()


def write_atomically(path: Path, text: str) -> None:
    """Replace a file, so that a reader or a crash sees the old text or the new, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
