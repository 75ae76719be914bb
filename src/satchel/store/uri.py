"""A file's address, for opening it with SQLite's options."""

import os
from pathlib import Path
from urllib.parse import quote


def file_uri(file: Path) -> str:
    """Return a file's `file://` address.

    `Path.as_uri` does the same, but since Python 3.14 it imports all of `urllib.request`.
    """
    path = quote(os.fsencode(file.absolute().as_posix()), safe="/:")
    return f"file:///{path.removeprefix('/')}"
