"""List what has been run, and delete receipts on request."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from satchel.evidence.freshness import iso_time
from satchel.evidence.ledger import Ledger
from satchel.evidence.receipts import evidence_numbered
from satchel.graph.project import Project
from satchel.records.errors import Failed, SatchelError
from satchel.records.evidence import Evidence
from satchel.records.tasks import Task

MOST_DIGITS = 18  # A longer number would not fit in the journal.


class Receipt(Struct, frozen=True):
    """A run, and the size of the file that holds its full output."""

    evidence: Evidence
    size: int | None  # In bytes; None once it has been deleted.


def list_receipts(
    project: Project,
    refs: Sequence[str] = (),
    *,
    task: Task | None = None,
    older_than: float = 0,
) -> list[Receipt]:
    """Return the runs that meet every condition given, oldest first. Ages are in seconds."""
    ledger = Ledger(project.journal)
    if refs:
        runs = [evidence_numbered(project, evidence_number(ref)) for ref in refs]
    else:
        runs = sorted([*ledger.orphans(), *ledger.history()], key=lambda run: run.number)
    if task:
        runs = [run for run in runs if run.task == task.id]
    if older_than:
        runs = [run for run in runs if run.time <= project.now - older_than]
    return [Receipt(run, _size(ledger.receipt(run.number))) for run in runs]


def _size(file: Path) -> int | None:
    try:
        return file.stat().st_size
    except OSError:
        return None


def delete_receipts(project: Project, receipts: Sequence[Receipt]) -> list[Receipt]:
    """Delete the output of runs that have ended, and return those. Their evidence stays."""
    ended = [
        receipt
        for receipt in receipts
        if receipt.size is not None and receipt.evidence.result != "running"
    ]
    for receipt in ended:
        file = Ledger(project.journal).receipt(receipt.evidence.number)
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise Failed(
                f"Cannot delete {file}: {error.strerror}.", remedy="Check its permissions."
            ) from error
    return ended


def count_orphans(project: Project) -> int:
    """Count the receipts that outlived a deleted journal, and so belong to no known task."""
    return len(Ledger(project.journal).orphans())


def summary(evidence: Evidence) -> dict[str, object]:
    """Return evidence as plain data, for JSON."""
    return {
        "ref": evidence.ref,
        "task": evidence.task or None,
        "command": evidence.command,
        "result": evidence.result,
        "exit": evidence.exit,
        "commit": evidence.state.commit or None,
        "time": iso_time(evidence.time),
        "excerpt": evidence.excerpt.text,
        "reported": evidence.reported or None,
        "dismissed": evidence.dismissed or None,
    }


def evidence_number(ref: str) -> int:
    """Return the 7 of `evidence:7`."""
    digits = ref.removeprefix("evidence:")
    if not digits.isdecimal() or len(digits) > MOST_DIGITS:
        raise SatchelError(f"{ref} does not name evidence.", remedy="Write it as evidence:7.")
    return int(digits)
