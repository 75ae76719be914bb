"""Lets satchel edit a person's file without changing its line ends or byte-order mark.

Read the file with `read_as_saved`, edit the `plain` form of its text, and write back what
`saved_like` makes of the result.
"""

import os
from pathlib import Path

from satchel.sources.text_files import line_end, plain_line_ends, read_text

BOM = "\ufeff"


def read_as_saved(file: Path, name: str) -> str:
    """Return a file's exact text; empty if there is no such file. Raises Unreadable."""
    if not os.path.lexists(file):
        return ""
    read_text(file, name)  # This raises for a file that is too large or is not text.
    return file.read_bytes().decode()


def plain(saved: str) -> str:
    """Return text without its byte-order mark, and with LF line ends."""
    return plain_line_ends(saved.removeprefix(BOM))


def saved_like(text: str, before: str) -> str:
    """Give plain text the line ends and the byte-order mark that the file had `before`."""
    text = text.replace("\n", line_end(before))
    return BOM + text if before.startswith(BOM) else text
