"""Reads and edits TOML one statement at a time, so that a list may be given twice.

Git's union merge keeps both sides of a conflict, so a key may stand twice, which TOML forbids. Each
statement is still valid by itself, and the lists of such a key are joined here.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

Table = dict[str, Any]
CLOSER = re.compile(r"[\]}]|\"{3}|'{3}")  # What can end a value of several lines.


class Statement(Struct, frozen=True):
    """A table's header, a key with its value, a comment or a blank line."""

    text: str  # As written, with its line end.
    header: str  # The line of the table that it lies in, or is; empty at the top of the file.
    data: Table  # What it says, from the document's root.

    @property
    def is_header(self) -> bool:
        return self.text == self.header

    def value_at(self, keys: Sequence[str]) -> object:
        """Return the value that the statement puts under nested keys, or None if it puts none."""
        value: object = self.data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def loads(text: str) -> Table:
    """Parse a document in which a list may be given twice. Raises ValueError if it is not one."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        try:
            return _added_up(list(statements(text)))
        except ValueError:
            raise error from None  # It has the line's number in the whole document.


def statements(text: str) -> Iterator[Statement]:
    """Split a document into statements. Raises ValueError where one is not valid by itself."""
    header = pending = ""
    for line in text.removesuffix("\n").split("\n"):
        if not pending and line.lstrip().startswith("["):
            header = f"{line}\n"
            yield Statement(header, header, tomllib.loads(header))
            continue
        may_end = not pending or CLOSER.search(line)
        pending += f"{line}\n"
        if not may_end:  # Parsing after every line of a long list would take quadratic time.
            continue
        if statement := _statement(pending, header):
            yield statement
            pending = ""
    if pending:
        raise ValueError("a value is not closed")


def _statement(text: str, header: str) -> Statement | None:
    """Parse some lines that stand under a header. None means that the value goes on below them."""
    try:
        data = tomllib.loads(header + text)
    except tomllib.TOMLDecodeError as error:
        if "end of document" in str(error):
            return None
        raise
    is_key = bool(text.strip()) and not text.lstrip().startswith("#")
    return Statement(text, header, data if is_key else {})


def with_list(statement: Statement, keys: Sequence[str], items: Sequence[str]) -> str:
    """Return a statement's text with `items` as the list under `keys`. Its comments stay.

    A statement that then says nothing, and has no comment, gives no text at all.
    """
    import tomlkit

    document = tomlkit.parse(statement.header + statement.text)
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, tomlkit.inline_table())
    if not isinstance(table.get(keys[-1]), list):
        table[keys[-1]] = []
    array = table[keys[-1]]
    wanted, present = set(items), set(map(str, array))
    for item in list(array):
        if str(item) not in wanted:
            array.remove(item)
    array.extend(item for item in dict.fromkeys(items) if item not in present)
    text = tomlkit.dumps(document).removeprefix(statement.header)
    has_comment = "#" in text.rpartition("=")[2]
    if text.rstrip().endswith("[]") and not has_comment:
        return ""
    return text


def _added_up(document: Sequence[Statement]) -> Table:
    """Merge the data of all the statements into one table."""
    headers = [repr(statement.data) for statement in document if statement.is_header]
    if len(set(headers)) < len(headers):  # A merge may then have put a key in the wrong table.
        raise ValueError("a table is given twice")
    table: Table = {}
    for statement in document:
        _merged(table, statement.data)
    return table


def _merged(first: Table, second: Table) -> Table:
    """Merge `second` into `first`, and return that. Lists are joined; other values must agree."""
    for key, value in second.items():
        known = first.get(key)
        if isinstance(value, dict) and isinstance(known, dict | None):
            first[key] = _merged(known or {}, value)
        elif isinstance(value, list) and isinstance(known, list):
            first[key] = known + [item for item in value if item not in known]
        elif known in (None, value):
            first[key] = value
        else:
            raise ValueError(f"{key} has two values")
    return first
