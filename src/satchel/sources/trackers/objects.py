"""Reads trackers' JSON leniently, and keeps the line of each record for messages.

Numbers stay text, since a task's id 4.10 is not 4.1. The helpers accept whatever type a field turns
out to have, so that one odd record does not stop the rest from being read.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from satchel.records.errors import Unreadable
from satchel.records.patterns import lazy_pattern
from satchel.sources.trackers.fields import LINE, as_text

JsonRecord = Mapping[str, Any]
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
GAP = lazy_pattern(r"\s*")


def documents(text: str, path: str, key: str, first_line: int = 1) -> Iterator[object]:
    """Yield each top-level JSON value in `text`, or raise Unreadable at the first that is broken.

    The decoder reports no positions. So before decoding, a `LINE` field with the line's number is
    inserted in front of each `key`, where `line_of` finds it.
    """
    before_key = re.compile(rf'(?<![^\s{{,])(?="{key}"\s*:)')
    lines = enumerate(text.split("\n"), first_line)
    text = "\n".join(before_key.sub(f'"{LINE}":{number},', line) for number, line in lines)
    position = 0
    while (gap := GAP.match(text, position)) and gap.end() < len(text):
        try:
            value, position = DECODER.raw_decode(text, gap.end())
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
    for key in keys:
        if text := as_text(record.get(key)):
            return text
    return ""


def line_of(record: object, otherwise: int = 1) -> int:
    """Return the line that `documents` recorded for a record, or else `otherwise`."""
    line = str(record.get(LINE)) if isinstance(record, dict) else ""
    return int(line) if line.isdecimal() and len(line) < 12 else otherwise
