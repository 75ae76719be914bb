"""Receipts: the full output of runs. They are kept as written, and redacted on the way out."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from satchel.evidence.ledger import Ledger
from satchel.evidence.logs import chunks_of
from satchel.evidence.logs.read import ESCAPES
from satchel.records import limits
from satchel.records.errors import Failed, SatchelError, Unreadable
from satchel.records.evidence import Evidence
from satchel.records.text import one_line, printable
from satchel.sources.files import Tree, opened
from satchel.sources.secrets import redact

if TYPE_CHECKING:
    from satchel.graph.project import Project

HELD_BACK = 32_000  # Characters: more than any secret, with the words that mark it as one.


def evidence_numbered(project: Project, number: int) -> Evidence:
    if found := Ledger(project.journal).get(number):
        return found
    raise SatchelError(
        f"No evidence is named evidence:{number}.",
        remedy="Run `satchel receipts` to list what has been recorded on this machine.",
    )


def opening(command: str, status: str, folder: str = "") -> str:
    """Return the two lines that say what ran and how it ended."""
    place = f" in {one_line(folder, 60)}/" if folder else ""
    return f"$ {one_line(command, 240)}\n{status}{place}"


def report(evidence: Evidence) -> str:
    """Return the command, its status, the excerpt and the receipt's ref."""
    head = opening(evidence.command, evidence.status, evidence.folder)
    tail = f"Full output: satchel show {evidence.ref}"
    return "\n".join(filter(None, (head, evidence.excerpt.text, tail)))


def receipt_text(project: Project, number: int) -> Iterator[str]:
    """Yield a run's whole output in parts, redacted and safe to print, in bounded memory."""
    evidence = evidence_numbered(project, number)
    yield f"{opening(evidence.command, evidence.status, evidence.folder)}\n"
    try:
        with Ledger(project.journal).receipt(number).open("rb") as file:
            yield from map(printable, _redacted(_decoded(chunks_of(file))))
    except FileNotFoundError:
        yield f"[The receipt was deleted. This excerpt remains.]\n{evidence.excerpt.text}\n"
    except OSError as error:
        raise Failed(
            f"Cannot read the receipt of {evidence.ref}: {error.strerror}.",
            remedy="A receipt is private to the user who ran the command.",
        ) from error


def log_text(tree: Tree, path: str, *, by_hand: bool) -> Iterator[str]:
    """Yield a log as a receipt is yielded. By hand, it may be ignored or outside the project."""
    cause = tree.refusal(path, ignored_too=by_hand)
    if cause and not (by_hand and tree.is_foreign(path)):
        raise Unreadable(path, cause)
    with opened(tree.root / path, path, limits.LOG_BYTES) as file:
        yield from map(printable, _redacted(_decoded(chunks_of(file, path))))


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
