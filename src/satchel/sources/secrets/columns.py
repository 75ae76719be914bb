"""Finds secrets whose name does not come just before them.

The name heads the secret's column in a table, or follows it in a later field. A table is a CSV
file, a table that Markdown or a database's shell draws, or the rows of an SQL statement. Each is
read into a `Table`, whose cells are then checked in the same way.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.named_values import is_secret
from satchel.sources.secrets.names import required_grade
from satchel.sources.secrets.scanned import Offsets, ScannedText, Syntax
from satchel.sources.secrets.values import Grade

Row = list[Offsets]

TITLE = r"""["`*]{0,2}[A-Za-z][\w .()-]{0,40}+["`*]{0,2}"""
HEADER = lazy_pattern(rf"[+\ufeff]?[ |]*{TITLE} *(?:([,;\t|]) *{TITLE} *)+\|?\r?\n")
RULE = lazy_pattern(r"[ |:+-]*--[ |:+-]*\r?\n")  # The line below the header of a drawn table.
LINE = lazy_pattern(r"[^\r\n]+(?:\r?\n)?")
CSV_RECORD = lazy_pattern(r'(?:(?<![^,;\t\n"])"[^"]{0,9000}+"|[^\r\n])++')  # It may span lines.
CSV_SUFFIXES = (".csv", ".tsv")
# The grade that a column requires if its table may not hold data.
STRICTER = {Grade.WORDS: Grade.MIXED, Grade.MIXED: Grade.RANDOM, Grade.RANDOM: Grade.RANDOM}
USER_COLUMN = lazy_pattern(r"(?i)user|login|e-?mail|account")

LONGEST_ROW = 20_000  # Characters.
LONGEST_COLUMN_LIST = 2000  # Characters.
SQL_COLUMNS = lazy_pattern(r"""\(((?:[\w\s,"`\[\]\\]|--.*+)++)\)["'\s+]*$""")
SQL_TOKEN = lazy_pattern(r"""'((?:[^'\\]|''|\\.){0,9000}+)'|"([^"\n]*)"|[(),;]|(?i:\bvalues\b)""")
SQL_NEXT_ROW = lazy_pattern(r"\s*,?\s*(?:--.*\s*)?\+?\s*\(")

# `value: x` and then `name: y`, with no other value after that. It is matched in lower case.
VALUE_FIRST = lazy_pattern(
    rb"""(?x) value ["']? [ ]{0,20} [:=] [ ]{0,20}
    (?: "([^"\n]{1,4000}+)" | '([^'\n]{1,4000}+)' | (?P<bare>[^\s,"':]{1,4000}+) )
    (?: [ ]type="\w+" )? ,? (?: \r?\n [+-](?=[ ][ ]) )? \s{1,80}+
    ["']? (?:name|key|parameterkey) ["']? [ ]{0,20} [:=] [ ]{0,20} ["']? (?P<name>[\w.-]++)
    (?! ["',\s]* value )"""
)


class Table(Struct, frozen=True):
    """The names of a table's columns, and where the cells of each row stand in the text."""

    names: list[str]
    rows: Iterable[Row]
    is_data: bool = True  # In a document, a column called "Secret" may list only names.


def secrets_in_columns(source: ScannedText) -> Iterator[Offsets]:
    """Yield the cells that are secrets because of the name of their column."""
    if not source.keyword_offsets:
        return
    for table in (*_text_tables(source), *_sql_tables(source)):
        yield from _secret_cells(source, table)


def secrets_before_names(source: ScannedText) -> Iterator[Offsets]:
    """Yield the value of an entry such as `{"value": "x", "name": "DB_PASSWORD"}`."""
    if not source.keyword_offsets:
        return
    for entry in VALUE_FIRST.finditer(source.lowered):
        name = source.text[entry.start("name") : entry.end("name")]
        required = required_grade(name)
        if not required or (entry["bare"] and source.syntax_at(entry.start()) is Syntax.CODE):
            continue
        start, end = max(entry.span(1), entry.span(2), entry.span("bare"))  # The one that matched.
        if is_secret(name, source.text[start:end], required, source.path_at(start)):
            yield start, end


def _secret_cells(source: ScannedText, table: Table) -> Iterator[Offsets]:
    """Yield the secret cells of one table, which ends at the first row of a different width."""
    secret_columns = {}
    for column, name in enumerate(table.names):
        if required := required_grade(name):
            secret_columns[column] = required if table.is_data else STRICTER[required]
    if not secret_columns:
        return
    for row in table.rows:
        if len(row) != len(table.names):
            return
        for column, required in secret_columns.items():
            start, end = row[column]
            value = source.text[start:end]
            name, path = table.names[column], source.path_at(start)
            if "\n" not in value and is_secret(name, value, required, path):
                yield start, end


def _text_tables(source: ScannedText) -> Iterator[Table]:
    """Yield the tables whose header line holds a keyword."""
    text = source.text
    if source.path.lower().endswith(CSV_SUFFIXES):
        yield from _csv_table(text)
        return
    line_starts = set()
    for offset in source.keyword_offsets:
        if source.syntax_at(offset) is not Syntax.CODE:
            line_starts.add(offset - len(source.line_before(offset)))
    for start in line_starts:
        if header := HEADER.match(text, start):
            yield from _table_under(source, header)


def _table_under(source: ScannedText, header: re.Match[str]) -> Iterator[Table]:
    """Yield the table below a line that may be a header, unless it is only a list of words."""
    text, line, delimiter = source.text, header[0], header[1]
    line_above = source.line_before(max(header.start() - 1, 0))
    if line_above.count(delimiter) == line.count(delimiter):
        return  # The line is itself a row.
    rule = RULE.match(text, header.end())
    has_users = bool(USER_COLUMN.search(line))
    is_drawn = bool(rule) or (has_users and line.lstrip().startswith("|"))
    looks_like_csv = delimiter != "|" and f"{delimiter} " not in line
    if is_drawn or looks_like_csv:
        rows = _delimited_rows(text, (rule or header).end(), delimiter)
        yield Table(_column_names(text, header.span(), delimiter), rows, is_data=has_users)


def _column_names(text: str, header: Offsets, delimiter: str) -> list[str]:
    return [text[start:end] for start, end in _cells(text, header, delimiter)]


def _csv_table(text: str) -> Iterator[Table]:
    """Yield a CSV file's table. Its header is the first line that is no comment."""
    for header in CSV_RECORD.finditer(text):
        if not header[0].startswith(("# ", "sep=")):
            delimiter = max(",;\t|", key=header[0].count)
            names = _column_names(text, header.span(), delimiter)
            yield Table(names, _csv_rows(text, header.end(), delimiter, len(names)))
            return


def _csv_rows(text: str, offset: int, delimiter: str, width: int) -> Iterator[Row]:
    """Yield every row up to the end of a file, padded or cut to the width of its header."""
    for record in CSV_RECORD.finditer(text, offset):
        cells = _cells(text, record.span(), delimiter)
        padding = [(offset, offset)] * (width - len(cells))
        yield cells[:width] + padding


def _delimited_rows(text: str, offset: int, delimiter: str) -> Iterator[Row]:
    """Yield each line from an offset on as a row, up to the first empty line."""
    while line := LINE.match(text, offset):
        yield _cells(text, line.span(), delimiter)
        offset = line.end()


def _cells(text: str, line: Offsets, delimiter: str) -> Row:
    """Return where each cell of a line stands, without its padding, quotes or markup."""
    cell_pattern = re.compile(rf"""(?: *"(?:[^"]|"")*+")?[^{delimiter}\r\n]*""")
    offset, line_end = line
    cells = []
    while offset <= line_end and (cell := cell_pattern.match(text, offset, line_end)):
        value = cell[0].strip(" \ufeff").strip('"`').removeprefix("**").removesuffix("**")
        start = offset + cell[0].index(value)
        cells.append((start, start + len(value)))
        if not text.startswith(delimiter, cell.end()):
            break
        offset = cell.end() + 1
    return cells


def _sql_tables(source: ScannedText) -> Iterator[Table]:
    """Yield the rows of `INSERT ... (columns) VALUES`, and of `COPY ... (columns) FROM stdin`."""
    text = source.text
    for offset in source.find(b"values", b"from stdin;"):
        if ")" not in text[max(offset - 40, 0) : offset]:
            continue
        is_insert = text[offset] in "vV"
        if is_insert and not SQL_NEXT_ROW.match(text, offset + len("values")):
            continue
        if columns := SQL_COLUMNS.search(text, max(offset - LONGEST_COLUMN_LIST, 0), offset):
            listed = re.sub(r"--.*", "", columns[1]).split(",")
            names = [name.strip().strip('"`[]\\') for name in listed]
            if is_insert:
                yield Table(names, _inserted_rows(text, offset + len("values")))
            else:
                yield Table(names, _delimited_rows(text, text.find("\n", offset) + 1, "\t"))


def _inserted_rows(text: str, offset: int) -> Iterator[Row]:
    """Yield each row after `VALUES`, up to the first that is not closed."""
    while opening := SQL_NEXT_ROW.match(text, offset):
        row_and_end = _inserted_row(text, opening)
        if not row_and_end:
            return
        row, offset = row_and_end
        yield row


def _inserted_row(text: str, opening: re.Match[str]) -> tuple[Row, int] | None:
    """Return the cells after an opening bracket, and where the row ends; None if it is not closed.

    A cell is reduced to its first string, so that of `crypt('x', 'bf')` is `x`. A cell that has no
    string is an empty span.
    """
    no_string = (opening.start(), opening.start())
    row, depth = [no_string], 1
    for token in SQL_TOKEN.finditer(text, opening.end(), opening.end() + LONGEST_ROW):
        if token.lastindex and row[-1] == no_string:
            row[-1] = token.span(token.lastindex)
        elif token[0] == "," and depth == 1:
            row.append(no_string)
        elif token[0] == "(":
            depth += 1
        elif token[0] == ")":
            depth -= 1
            if depth == 0:
                return row, token.end()
        elif token[0].lower() in (";", "values"):
            break
    return None
