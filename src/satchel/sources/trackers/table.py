"""Reads a tracker's CSV export, also after a spreadsheet has saved it again.

So the separator is not known in advance, and other rows may stand above the header. A broken row is
reported as a problem, and the rest are still read.
"""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from satchel.records import limits
from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Problem, not_read
from satchel.sources.trackers import check_count

SEPARATORS = ",;\t|"
ROWS_ABOVE_HEADER = 50
HEADER_SEARCH_LENGTH = 1_000_000  # Characters in which the header is looked for.
LINES = lazy_pattern(r"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)")


class CsvRow(Struct, frozen=True):
    """A row's filled cells, by header in lower case. A header that repeats has several."""

    line: int
    cells: dict[str, list[str]]

    def all(self, *headers: str) -> list[str]:
        """Return every filled cell under any of the headers."""
        return [cell for header in headers for cell in self.cells.get(header, ())]

    def one(self, *headers: str) -> str:
        """Return the first filled cell under any of the headers, or else ""."""
        return next(iter(self.all(*headers)), "")


class CsvTable(Struct, frozen=True):
    rows: list[CsvRow]
    problems: list[Problem]


def read_table(
    text: str, path: str, needed: Sequence[str], rename: Callable[[str], str] = str
) -> CsvTable | None:
    """Read the rows below the header that has every `needed` column, or return None without one.

    Headers are put in lower case and then passed through `rename`. The first needed column holds
    the id, and a row without one is a problem.
    """
    csv.field_size_limit(limits.TRACKER_BYTES)
    for separator in SEPARATORS:
        first_rows = islice(_rows(text[:HEADER_SEARCH_LENGTH], separator), ROWS_ABOVE_HEADER)
        for line, cells, _ in first_rows:
            header = [rename(" ".join(cell.replace("_", " ").lower().split())) for cell in cells]
            if all(name in header for name in needed):
                _check_length(text, separator, line, path)
                rows = _rows(text, separator, below=line)
                return _table(rows, header, written=cells, id_column=needed[0], path=path)
    return None


def _check_length(text: str, separator: str, header_line: int, path: str) -> None:
    """Refuse a table with too many rows before any is kept. Few lines mean few rows."""
    if text.count("\n") + text.count("\r") > limits.TASKS:
        rows = islice(_rows(text, separator, header_line), limits.TASKS + 1)
        check_count(sum(1 for _ in rows), path)


def _rows(text: str, separator: str, below: int = 0) -> Iterator[tuple[int, list[str], str]]:
    """Yield each filled row that starts `below` a line: its line, its cells, and any fault."""
    # Not StringIO, which would copy the text at four bytes a character.
    lines = (f"{match[1]}\n" for match in LINES.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line, cells, fault = reader.line_num + 1, [], ""
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            fault = f"a quote is not closed or not doubled, by line {reader.line_num}"
        if line > below and (fault or any(cells)):
            yield line, cells, fault


def _table(
    rows: Iterator[tuple[int, list[str], str]],
    header: Sequence[str],
    written: Sequence[str],
    id_column: str,
    path: str,
) -> CsvTable:
    """Sort the rows into good ones and problems. `written` is the header as the file has it."""
    table = CsvTable([], [])
    for line, cells, fault in rows:
        row = CsvRow(line, {})
        for name, cell in zip(header, cells, strict=False):
            if cell:
                row.cells.setdefault(name, []).append(cell)
        if any(cells[len(header) :]):
            fault = f"{len(cells)} cells under {len(header)} headers; quote the cell that is split"
        elif not fault and not any(map(str.isdigit, row.one(id_column))):
            fault = f"the row has no {written[header.index(id_column)]} such as ENG-12"
        if not fault:
            table.rows.append(row)
        elif cells != written:  # Exports that were joined repeat the header.
            table.problems.append(not_read(f"{path}:{line}", fault))
    return table
