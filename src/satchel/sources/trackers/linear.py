"""Linear's CSV export."""

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Batch, Status, Task
from satchel.sources.trackers.fields import parked_by, priority_of, status_of, unwrapped
from satchel.sources.trackers.parts import BINDING, criteria_of, split_parts
from satchel.sources.trackers.table import CsvRow, read_table

HOW_TO_CLOSE = "Close {id} in Linear, and export {path} again."
DATES: dict[str, Status] = {"canceled": "cancelled", "completed": "done", "started": "doing"}
NUMBERED = {"0": "", "1": "Urgent", "2": "High", "3": "Medium", "4": "Low"}  # Its priorities.
# Linear puts an apostrophe before a cell that a spreadsheet would take for a formula.
GUARD = lazy_pattern(r"^'(?=[-+=@>])")


def read_export(text: str, path: str) -> Batch | None:
    table = read_table(text, path, ("id", "title", "status"))
    if table is None:
        return None
    return Batch(tuple(_task(row, path) for row in table.rows), tuple(table.problems))


def _task(row: CsvRow, path: str) -> Task:
    def names(*headers: str) -> tuple[str, ...]:
        values = (name.strip() for cell in row.all(*headers) for name in cell.split(","))
        return tuple(dict.fromkeys(filter(None, values)))

    # Each team names its own statuses, and the dates settle those.
    dated = (status for header, status in DATES.items() if row.one(header))
    parts = split_parts(GUARD.sub("", row.one("description")), BINDING)
    return Task(
        id=row.one("id"),
        title=unwrapped(GUARD.sub("", row.one("title", "id"))),
        status=status_of(row.one("status")) or next(dated, "todo"),
        tracker="linear",
        path=path,
        line=row.line,
        parts=parts,
        criteria=criteria_of(parts),
        parent=row.one("parent issue") or None,
        depends_on=names("blocked by"),
        related=names("related to", "duplicate of"),
        labels=(*names("labels"), *row.all("project")),
        priority=priority_of(NUMBERED.get(row.one("priority"), row.one("priority"))),
        parked=parked_by(row.one("status")),
    )
