"""Reads one file as text, within a size limit. `Tree` decides whether it may be read at all.

Every failure is an `Unreadable`. The `name` that these functions take is what that error calls the
file, which is usually its path in the project.
"""

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from satchel.records import limits
from satchel.records.errors import Cause, Unreadable
from satchel.records.patterns import lazy_pattern

LFS_POINTER = lazy_pattern(r"version https://\S+/spec/v1\s+(?:ext-.*\n)*oid \w+:\w+\s+size \d+\s*")
LARGEST_POINTER = 1024  # Bytes.


@contextmanager
def opened(file: str | Path, name: str, limit: int) -> Iterator[BinaryIO]:
    """Open a regular file of at most `limit` bytes, or raise Unreadable under `name`."""
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable(name, Cause.NOT_REGULAR)
        check_size(status.st_size, limit, name)
        with open(file, "rb") as content:
            yield content
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise Unreadable(name, Cause.MISSING) from error
    except OSError as error:
        raise Unreadable(name, (error.strerror or "unreadable").lower()) from error


def is_notebook(name: str) -> bool:
    """Tell whether a file is read as its cells, without their outputs."""
    return name.lower().endswith(".ipynb")


def saved_limit(name: str, limit: int) -> int:
    """Return how large a file may be on disk, for a text of at most `limit` bytes."""
    return max(limit, limits.NOTEBOOK_BYTES) if is_notebook(name) else limit


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        cause = f"larger than the limit of {limit // 1_000_000:,} MB"
        raise Unreadable(name, cause, remedy="Save the part that matters to a smaller file.")


def read_text(file: str | Path, name: str, limit: int = limits.FILE_BYTES) -> str:
    """Return a file's text with `\\n` line ends, or raise Unreadable under `name`."""
    with opened(file, name, saved_limit(name, limit)) as content:
        text = decode(content.read(), name)
    check_size(len(text), limit, name)
    return text


def read_stream(stream: BinaryIO, name: str) -> str:
    """Return the text of a pipe, which may never end, or raise Unreadable under `name`."""
    data = stream.read(limits.FILE_BYTES + 1)
    check_size(len(data), limits.FILE_BYTES, name)
    return decode(data, name)


def decode(data: bytes, name: str) -> str:
    """Turn bytes into text with `\\n` line ends, or raise Unreadable under `name`."""
    try:
        text = data.removeprefix(BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        raise Unreadable(name, Cause.NOT_UTF8) from error
    if "\0" in text:
        raise Unreadable(name, Cause.NOT_UTF8)
    text = plain_line_ends(text)
    check_not_pointer(data, name)
    if is_notebook(name):
        from satchel.sources.notebooks import cells_as_text

        return cells_as_text(text, name)
    return text


def check_not_pointer(data: bytes, name: str) -> None:
    """Raise Unreadable for the few lines that Git LFS leaves in place of a file."""
    may_be_pointer = len(data) < LARGEST_POINTER and data.startswith(b"version ")
    if may_be_pointer and LFS_POINTER.fullmatch(data.decode(errors="replace")):
        raise Unreadable(name, Cause.LFS_POINTER)


def line_end(text: str) -> str:
    """Return the line end that a text was saved with.

    A lone CR counts only where it is the usual one. A stray CR among LFs ends no line for git,
    and taking it for one would shift every line number after it.
    """
    if text.count("\r") - text.count("\r\n") > text.count("\n"):
        return "\r"
    return "\r\n" if "\r\n" in text else "\n"


def plain_line_ends(text: str) -> str:
    """End every line with `\\n`."""
    if "\r" not in text:  # The test is far quicker than the rest.
        return text
    return text.replace("\r\n", "\n").replace(line_end(text), "\n")


def split_lines(text: str) -> list[str]:
    """Split after each `\\n` alone, as git and editors count lines. Each line keeps its end."""
    lines = text.splitlines(keepends=True)  # The quickest way, but it also splits at a form feed.
    if len(lines) == text.count("\n") and text.endswith("\n"):
        return lines
    if not text:
        return []
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
