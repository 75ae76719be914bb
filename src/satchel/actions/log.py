"""Cut a log that was made elsewhere down to its excerpt."""

import os
from typing import BinaryIO

from satchel.evidence.logs import filter_log
from satchel.evidence.logs.files import chunks_of
from satchel.evidence.receipts import opening
from satchel.records import limits
from satchel.records.errors import OverBudget
from satchel.records.text import one_line
from satchel.sources.files import check_size
from satchel.sources.secrets import redact

BUDGET = 2000
LEAST = 80  # Characters of the log itself, below which an excerpt says nothing.


def excerpt(
    file: BinaryIO, name: str, *, command: str = "", exit: int | None = None, budget: int = BUDGET
) -> str:
    """Return at most `budget` characters. Without `exit`, the log is left to say how it ended."""
    result = "failed" if exit else "passed"
    status = "exit status unknown" if exit is None else f"{result} (exit {exit})"
    head = opening(redact(command), status) if command else status
    tail = f"Full output: {one_line(redact(name), 200)}\n" if name else ""
    frame = len(head) + len(tail) + 2
    if budget < frame + LEAST:
        raise OverBudget(str(budget), str(frame + LEAST))
    if file.seekable():  # Then its size is known, and a refusal need not wait.
        start = file.tell()
        check_size(file.seek(0, os.SEEK_END), limits.LOG_BYTES, name or "the log")
        file.seek(start)
    failed = None if exit is None else exit != 0
    text = filter_log(chunks_of(file), failed=failed, budget=budget - frame).text
    return "".join(f"{part}\n" for part in (head, text) if part) + tail
