"""Reads Linear's CSV export."""

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Status, Task
from satchel.sources.trackers.fields import parked_by, priority_of, status_of, unwrapped
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts
from satchel.sources.trackers.table import CsvRow, read_table

HOW_TO_CLOSE = "Close {id} in Linear, and export {path} again."
STATUS_BY_DATE: dict[str, Status] = {
    "canceled": "cancelled",
    "completed": "done",
    "started": "doing",
}
PRIORITY_NAMES = {"0": "", "1": "Urgent", "2": "High", "3": "Medium", "4": "Low"}
# Linear puts an apostrophe before a cell that a spreadsheet would take for a formula.
FORMULA_ESCAPE = lazy_pattern(r"^'(?=[-+=@>])")


def read_export(text: str, path: str) -> Batch | None:
    table = read_table(text, path, ("id", "title", "status"))
    if table is None:
        return None
    return Batch(tuple(_task(row, path) for row in table.rows), tuple(table.problems))


def _task(row: CsvRow, path: str) -> Task:
    parts = split_parts(FORMULA_ESCAPE.sub("", row.one("description")), BINDING)
    return Task(
        id=row.one("id"),
        title=unwrapped(FORMULA_ESCAPE.sub("", row.one("title", "id"))),
        status=_status(row),
        tracker="linear",
        path=path,
        line=row.line,
        parts=parts,
        criteria=criteria_of(parts),
        parent=row.one("parent issue") or None,
        depends_on=_names(row, "blocked by"),
        related=_names(row, "related to", "duplicate of"),
        labels=(*_names(row, "labels"), *row.all("project")),
        priority=priority_of(PRIORITY_NAMES.get(row.one("priority"), row.one("priority"))),
        parked=parked_by(row.one("status")),
    )


def _status(row: CsvRow) -> Status:
    """Read the status. For a name that a team made up, see which of the dates are filled in."""
    if status := status_of(row.one("status")):
        return status
    for header, status in STATUS_BY_DATE.items():
        if row.one(header):
            return status
    return "todo"


def _names(row: CsvRow, *headers: str) -> tuple[str, ...]:
    """Return the distinct names that some columns list, with commas between them."""
    listed = ",".join(row.all(*headers))
    names = [name.strip() for name in listed.split(",")]
    return tuple(dict.fromkeys(filter(None, names)))
