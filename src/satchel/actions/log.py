"""Cut a log that was made elsewhere down to its excerpt."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from satchel.actions.project import open_project
from satchel.evidence.logs import filter_log
from satchel.evidence.logs.files import CHUNK, chunks_of
from satchel.evidence.receipts import run_heading
from satchel.evidence.reported import reported_failure
from satchel.records import limits
from satchel.records.errors import Cause, OverBudget, Unreadable
from satchel.records.evidence import REPORTS_FAILURE
from satchel.records.text import one_line
from satchel.sources.secrets import redact
from satchel.sources.text_files import check_not_pointer, check_size

BUDGET = 2000
MIN_EXCERPT = 80  # Characters of the log itself, below which an excerpt says nothing.


def check_not_closed(folder: str, file: Path) -> None:
    """Raise Unreadable for a file that the access catalog closes, as seen from `folder`."""
    if open_project(folder).tree.closes(os.path.abspath(file)):
        raise Unreadable(str(file), Cause.CLOSED)


def excerpt(
    file: BinaryIO, name: str, *, command: str = "", exit: int | None = None, budget: int = BUDGET
) -> str:
    """Return a log's status and its excerpt, redacted, in at most `budget` characters.

    `name` is where the full log can be found, if anywhere. Without `exit`, the log is filtered as a
    failure or a pass by what it says itself. Raises OverBudget if the budget leaves it no room.
    """
    if file.seekable():  # Then its size is known, and a refusal need not wait.
        start = file.tell()
        check_size(file.seek(0, os.SEEK_END), limits.LOG_BYTES, name or "the log")
        file.seek(start)
        check_not_pointer(file.read(CHUNK), name or "the log")
        file.seek(start)
    elif exit == 0:  # It has to be read twice, which a pipe cannot be.
        with TemporaryFile() as copy:
            copy.writelines(chunks_of(file))
            copy.seek(0)
            return excerpt(copy, name, command=command, exit=exit, budget=budget)
    status, failed = _ending(file, command, exit)
    head = run_heading(redact(command), status) if command else status
    tail = f"Full output: {one_line(redact(name), 200)}\n" if name else ""
    frame = len(head) + len(tail) + 2  # With the line breaks after the head and the text.
    if budget < frame + MIN_EXCERPT:
        raise OverBudget(str(budget), str(frame + MIN_EXCERPT))
    text = filter_log(chunks_of(file), failed=failed, budget=budget - frame).text
    return "".join(f"{part}\n" for part in (head, text) if part) + tail


def _ending(file: BinaryIO, command: str, exit: int | None) -> tuple[str, bool | None]:
    """Say how the command ended, and whether that is a failure; None where nobody knows."""
    if exit is None:
        return "exit status unknown", None
    if exit:
        return f"failed (exit {exit})", True
    start = file.tell()
    reported = reported_failure(command, chunks_of(file))
    file.seek(start)
    if reported:
        return REPORTS_FAILURE, True
    return "passed (exit 0)", False
