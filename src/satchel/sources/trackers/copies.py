"""Local copies of live trackers, kept beside the journal.

A copy is JSON lines: a header that says when it was fetched, and then the tracker's own records.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from satchel.records.errors import Failed, Unreadable
from satchel.sources.places import state_folder
from satchel.sources.secrets import redact, redacted
from satchel.sources.text_files import opened

VERSION = 1
LONGEST_HEADER = 100_000  # Bytes.
LATEST_TIME = 1e11  # Seconds. A later time is nonsense, and may not convert to a date.


class Fetched(msgspec.Struct, frozen=True):
    """What a tracker's program gave."""

    records: list[dict[str, Any]]
    gaps: tuple[str, ...] = ()  # What it could not say about them, each with a remedy.


class CopyHeader(msgspec.Struct, frozen=True):
    version: int
    fetched: float  # When the program was started: later changes may be missing.
    gaps: tuple[str, ...] = ()


def copy_file(root: Path, tracker: str) -> Path:
    return state_folder(root) / "trackers" / f"{tracker}.jsonl"


def read_header(file: Path, name: str) -> CopyHeader:
    """Read a copy's first line. Raises Unreadable if it is damaged or of a later version."""
    try:
        with opened(file, name, os.path.getsize(file)) as content:
            line = content.readline(LONGEST_HEADER)
        header = msgspec.json.decode(line, type=CopyHeader)
    except (OSError, msgspec.DecodeError) as error:
        raise Unreadable(name, "the copy is damaged; run `satchel fetch`") from error
    if header.version != VERSION or not 0 <= header.fetched < LATEST_TIME:
        raise Unreadable(name, "another version of satchel wrote the copy; run `satchel fetch`")
    return header


def write_copy(file: Path, fetched: Fetched, started: float) -> None:
    """Replace a copy whole. Secrets are redacted before they reach the disk."""
    import json

    from satchel.store.folders import is_behind_link, make_ignored, write_atomically

    lines = [msgspec.json.encode(CopyHeader(VERSION, started, fetched.gaps)).decode()]
    for record in fetched.records:
        texts = tuple(_texts(record))
        is_clean = redacted(texts) == texts  # One search of all its texts is quicker than many.
        safe = record if is_clean else _redacted(record)
        lines.append(json.dumps(safe))
    state = file.parents[1]
    try:
        if file.parent.is_symlink() or (state.parent.name == ".satchel" and is_behind_link(state)):
            raise OSError("it is behind a symbolic link")
        make_ignored(state)
        write_atomically(file, "\n".join(lines) + "\n")
    except OSError as error:
        raise Failed(
            f"Cannot write {file}: {error.strerror or error}.",
            remedy="Free space or fix its permissions. SATCHEL_STATE names another folder for it.",
        ) from error


def _texts(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, except the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _texts(item)


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value
