"""Files that people edit too: satchel's edits keep their line ends and byte-order mark."""

import os
from pathlib import Path

from satchel.sources.files import read_text

BOM = "\ufeff"


def read_as_saved(file: Path, name: str) -> str:
    """Return a file's exact text; empty if there is no such file. Raises Unreadable."""
    if not os.path.lexists(file):
        return ""
    read_text(file, name)  # For its refusals.
    return file.read_bytes().decode()


def plain(saved: str) -> str:
    return saved.removeprefix(BOM).replace("\r\n", "\n")


def saved_like(text: str, before: str) -> str:
    """Give plain text the line ends and the mark that the file had `before`."""
    if "\r\n" in before:
        text = text.replace("\n", "\r\n")
    return BOM + text if before.startswith(BOM) else text
