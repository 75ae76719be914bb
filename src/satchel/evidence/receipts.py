"""Receipts: the full output of runs. They are kept as written, and redacted on the way out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from satchel.evidence.ledger import Ledger
from satchel.evidence.logs.files import chunks_of, full_text
from satchel.records.errors import Failed, SatchelError
from satchel.records.evidence import Evidence
from satchel.records.text import one_line

if TYPE_CHECKING:
    from satchel.graph.project import Project


def evidence_numbered(project: Project, number: int) -> Evidence:
    """Return the run that `evidence:NUMBER` names, or raise SatchelError."""
    if evidence := Ledger(project.journal).get(number):
        return evidence
    raise SatchelError(
        f"No evidence is named evidence:{number}.",
        remedy="Run `satchel receipts` to list what has been recorded on this machine.",
    )


def run_heading(command: str, status: str, folder: str = "") -> str:
    """Return the two lines that say what ran and how it ended."""
    place = f" in {one_line(folder, 60)}/" if folder else ""
    return f"$ {one_line(command, 240)}\n{status}{place}"


def report(evidence: Evidence) -> str:
    """Return the command, its status, the excerpt and the receipt's ref."""
    head = run_heading(evidence.command, evidence.status, evidence.folder)
    tail = f"Full output: satchel show {evidence.ref}"
    return "\n".join(filter(None, (head, evidence.excerpt.text, tail)))


def receipt_text(project: Project, number: int) -> Iterator[str]:
    """Yield a run's whole output in parts, redacted and safe to print, in bounded memory."""
    evidence = evidence_numbered(project, number)
    yield f"{run_heading(evidence.command, evidence.status, evidence.folder)}\n"
    try:
        with Ledger(project.journal).receipt(number).open("rb") as file:
            yield from full_text(chunks_of(file))
    except FileNotFoundError:
        yield f"[The receipt was deleted. This excerpt remains.]\n{evidence.excerpt.text}\n"
    except OSError as error:
        raise Failed(
            f"Cannot read the receipt of {evidence.ref}: {error.strerror}.",
            remedy="A receipt is private to the user who ran the command.",
        ) from error
