"""Logs on disk, of any size: their excerpt, or all their text made safe to show."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from satchel.evidence.logs import filter_log
from satchel.evidence.logs.read import ESCAPES
from satchel.records import limits
from satchel.records.errors import Unreadable
from satchel.records.text import printable
from satchel.sources.files import Tree
from satchel.sources.secrets import redact
from satchel.sources.text_files import check_not_pointer, check_size, opened

CHUNK = 1 << 20
HELD_BACK = 32_000  # Characters: more than any secret, with the words that mark it as one.


def chunks_of(file: BinaryIO, name: str = "the log") -> Iterator[bytes]:
    """Yield a log in parts. Raises Unreadable past the limit, so that no stream is endless."""
    size = 0
    while chunk := file.read(CHUNK):
        size += len(chunk)
        check_size(size, limits.LOG_BYTES, name)
        yield chunk


def log_chunks(tree: Tree, path: str, *, by_hand: bool) -> Iterator[bytes]:
    """Yield the log that a ref names. By hand, it may be ignored or outside the project."""
    cause = tree.refusal(path, ignored_too=by_hand)
    if cause and not (by_hand and tree.is_foreign(path)):
        raise Unreadable(path, cause)
    with opened(tree.root / path, path, limits.LOG_BYTES) as file:
        check_not_pointer(file.read(CHUNK), path)
        file.seek(0)
        yield from chunks_of(file, path)


def log_excerpt(tree: Tree, path: str, *, by_hand: bool) -> str:
    """Return the excerpt of the log that a ref names, or raise Unreadable."""
    return filter_log(log_chunks(tree, path, by_hand=by_hand), failed=None).text


def full_text(chunks: Iterable[bytes]) -> Iterator[str]:
    """Yield a whole log in parts, redacted and safe to print, in bounded memory."""
    return map(printable, _redacted(_decoded(chunks)))


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    """Remove colours before redaction, since one could stand in the middle of a key."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    rest = b""
    for chunk in chunks:
        data = rest + chunk.replace(b"\0", b"")
        unfinished = re.search(rb"(?:\x1b[^\n\x1b]*|\r)\Z", data[-80:])
        cut = len(data) - (len(unfinished[0]) if unfinished else 0)
        data, rest = data[:cut], data[cut:]
        yield decoder.decode(_plain(data))
    yield decoder.decode(_plain(rest), final=True)


def _plain(data: bytes) -> bytes:
    return ESCAPES.sub(b"", data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _redacted(parts: Iterable[str]) -> Iterator[str]:
    """Redact a stream. Each part's end waits for the next, so no secret is cut in two."""
    held = ""
    for part in parts:
        text = held + part
        cut = max(len(text) - HELD_BACK, 0)
        earliest = max(cut - HELD_BACK, 0)
        if (key := text.rfind("-----BEGIN", earliest, cut + 10)) >= 0:
            cut = key
        else:
            breaks = (text.rfind(sign, earliest, cut) + 1 for sign in ("\n", ",", " "))
            cut = next(filter(None, breaks), cut if earliest else 0)
        yield redact(text[:cut])
        held = text[cut:]
    yield redact(held)
