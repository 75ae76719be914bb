"""Read a log on disk in bounded memory, for its excerpt or for its whole text, redacted."""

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

CHUNK = 1 << 20  # Bytes.
LONGEST_ESCAPE = 80  # Bytes at the end of a chunk that may be an unfinished escape sequence.
KEY_START = "-----BEGIN"
HELD_BACK = 32_000  # Characters: more than any secret, with the words that mark it as one.


def chunks_of(file: BinaryIO, name: str = "the log") -> Iterator[bytes]:
    """Yield a log in parts. Raises Unreadable past the limit, so that no stream is endless."""
    size = 0
    while chunk := file.read(CHUNK):
        size += len(chunk)
        check_size(size, limits.LOG_BYTES, name)
        yield chunk


def log_chunks(tree: Tree, path: str, *, by_hand: bool) -> Iterator[bytes]:
    """Yield the log at a path in parts, or raise Unreadable if it may not be read.

    A person, `by_hand`, may name a log that is ignored or lies outside the project.
    """
    cause = tree.refusal(path, ignored_too=by_hand)
    if cause and not (by_hand and tree.may_read_outside(path)):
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
    """Decode a stream, without its colours and with plain line ends.

    Colours go before redaction, since one could stand in the middle of a key. An escape sequence
    or a carriage return at the end of a chunk waits for the next, which may complete it.
    """
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    held = b""
    for chunk in chunks:
        data = held + chunk.replace(b"\0", b"")
        held = b""
        if unfinished := re.search(rb"(?:\x1b[^\n\x1b]*|\r)\Z", data[-LONGEST_ESCAPE:]):
            held = unfinished[0]
        yield decoder.decode(_plain(data.removesuffix(held)))
    yield decoder.decode(_plain(held), final=True)


def _plain(data: bytes) -> bytes:
    return ESCAPES.sub(b"", data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _redacted(parts: Iterable[str]) -> Iterator[str]:
    """Redact a stream. Each part's end waits for the next, so no secret is cut in two."""
    held = ""
    for part in parts:
        text = held + part
        cut = _safe_cut(text)
        yield redact(text[:cut])
        held = text[cut:]
    yield redact(held)


def _safe_cut(text: str) -> int:
    """Return how much of a stream's text can be redacted before more of it has come.

    The cut lies about `HELD_BACK` characters from the end: before a private key that starts near
    there, or else after a line, a comma or a space. Text with no such break is cut anyway once it
    is long, so that memory stays bounded.
    """
    latest = max(len(text) - HELD_BACK, 0)
    earliest = max(latest - HELD_BACK, 0)
    key = text.rfind(KEY_START, earliest, latest + len(KEY_START))
    if key >= 0:
        return key
    for separator in ("\n", ",", " "):
        position = text.rfind(separator, earliest, latest)
        if position >= 0:
            return position + 1
    return latest if earliest else 0
