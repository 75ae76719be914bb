"""Lengths of time, as people type them."""

import re

from satchel.records.errors import SatchelError
from satchel.records.text import counted

UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
LONGEST = 5200 * UNITS["w"]  # About a century, so that a time this far ahead is still a valid date.


def seconds_of(typed: str) -> float:
    """Read `90s`, `30m`, `1.5h`, `7d` or `2w`. A bare number is seconds."""
    seconds = 0.0
    if match := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smhdw]?)", typed.strip().lower()):
        number, unit = match.groups()
        seconds = float(number) * UNITS[unit]
    if not 0 < seconds <= LONGEST:
        raise SatchelError(
            f"{typed} is not a length of time.", remedy="Write it as 90s, 30m, 12h, 7d or 2w."
        )
    return seconds


def spelled_roughly(seconds: float) -> str:
    """Write a length of time in its largest whole unit, such as `3 hours`."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(int(seconds // length), unit)
    return counted(int(seconds), "second")
