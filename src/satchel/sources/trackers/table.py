"""CSV exports, as trackers write them and as spreadsheets save them again."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from satchel.records import limits
from satchel.records.tasks import Problem

SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50


class Row(Struct, frozen=True):
    """A row's filled cells, by header in lower case. A header that repeats has several."""

    line: int
    cells: dict[str, list[str]]

    def all(self, *headers: str) -> list[str]:
        return [cell for header in headers for cell in self.cells.get(header, ())]

    def one(self, *headers: str) -> str:
        return next(iter(self.all(*headers)), "")


class Table(Struct, frozen=True):
    rows: list[Row]
    problems: list[Problem]


def read_table(
    text: str, path: str, needed: Sequence[str], rename: Callable[[str], str] = str
) -> Table | None:
    """Read the rows below the header that has every `needed` column; None if there is no such.

    The first needed column is the id: a row without one is a problem.
    """
    csv.field_size_limit(limits.TRACKER_BYTES)
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        for _, cells, _ in islice(rows, ROWS_ABOVE_HEADER):
            header = [rename(" ".join(cell.replace("_", " ").lower().split())) for cell in cells]
            if all(name in header for name in needed):
                return _table(rows, header, cells, needed[0], path)
    return None


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str], str]]:
    """Yield each row that is not empty: its line, its cells, and what is wrong with it."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            yield line, [], f"a quote is not closed or not doubled, by line {reader.line_num}"
        else:
            if any(cells):
                yield line, cells, ""


def _table(
    rows: Iterator[tuple[int, list[str], str]],
    header: Sequence[str],
    written: Sequence[str],
    id: str,
    path: str,
) -> Table:
    table = Table([], [])
    for line, cells, fault in rows:
        row = Row(line, {})
        for name, cell in zip(header, cells, strict=False):
            if cell:
                row.cells.setdefault(name, []).append(cell)
        if any(cells[len(header) :]):
            fault = f"{len(cells)} cells under {len(header)} headers; quote the cell that is split"
        elif not fault and not any(map(str.isdigit, row.one(id))):
            fault = f"the row has no {written[header.index(id)]} such as ENG-12"
        if not fault:
            table.rows.append(row)
        elif cells != written:  # Exports that were joined repeat the header.
            table.problems.append(Problem(f"{path}:{line}", f"not read: {fault}"))
    return table
