"""JSON as trackers write it: every number kept as its text, every record with its line."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.sources.trackers.fields import LINE, as_text

JsonRecord = Mapping[str, Any]
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # 4.10 is not 4.1.
GAP = lazy_pattern(r"\s*")


def documents(text: str, path: str, key: str, first_line: int = 1) -> Iterator[object]:
    """Yield each JSON value in `text`. An object that has `key` also gets its line, as LINE."""
    named = re.compile(rf'(?<![^\s{{,])(?="{key}"\s*:)')
    lines = enumerate(text.split("\n"), first_line)
    text = "\n".join(named.sub(f'"{LINE}":{number},', line) for number, line in lines)
    at = 0
    while (gap := GAP.match(text, at)) and gap.end() < len(text):
        try:
            value, at = DECODER.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise Unreadable(path, f"not valid JSON: {error.msg.lower()}", line=line) from error
        yield value


def listed(value: object) -> list[Any]:
    """Read a field that should be a list, and may be missing or hold one value."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def text_of(record: object, *keys: str) -> str:
    """Return the first of `keys` that has text. A record that is a plain value is that value."""
    if not isinstance(record, dict):
        return as_text(record)
    return next((text for key in keys if (text := as_text(record.get(key)))), "")


def line_of(record: object, otherwise: int = 1) -> int:
    line = str(record.get(LINE)) if isinstance(record, dict) else ""
    return int(line) if line.isdecimal() and len(line) < 12 else otherwise
