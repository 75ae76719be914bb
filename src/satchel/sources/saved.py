"""Files that people edit too: satchel's edits keep their line ends and byte-order mark."""

import os
from pathlib import Path

from satchel.sources.text_files import line_end, plain_line_ends, read_text

BOM = "\ufeff"


def read_as_saved(file: Path, name: str) -> str:
    """Return a file's exact text; empty if there is no such file. Raises Unreadable."""
    if not os.path.lexists(file):
        return ""
    read_text(file, name)  # For its refusals.
    return file.read_bytes().decode()


def plain(saved: str) -> str:
    return plain_line_ends(saved.removeprefix(BOM))


def saved_like(text: str, before: str) -> str:
    """Give plain text the line ends and the mark that the file had `before`."""
    text = text.replace("\n", line_end(before))
    return BOM + text if before.startswith(BOM) else text
