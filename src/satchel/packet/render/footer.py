"""Print the footer, which says what the packet lacks.

The footer counts against the budget like everything else. So it starts in its shortest form, with
one warning and a count for each list, and gains warnings and then names while they fit.
"""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from satchel.packet.render.printer import Printer
from satchel.records.packet import MINIMIZE
from satchel.records.text import counted, one_line

MOST_NAMES = 40  # In one list.
LONGEST_WARNING = 400  # Characters.
ALWAYS = 330  # Characters that the footer may take at any budget.


class Row(StrEnum):
    """The footer's lists, in order, by their labels."""

    DROPPED = "Dropped by hand"
    LEFT_OUT = "Left out"
    UNQUOTED = "In the task, but not quoted here"
    UNFOUND = "In the task, but found in no searched file"
    OMITTED = "Omitted for size"
    UNSEARCHED = "Not searched"
    CUT = "Cut"


ITEM_ROWS = (Row.DROPPED, Row.LEFT_OUT, Row.OMITTED)  # The manifest lists these in full.


class Gaps(Struct, frozen=True):
    """All that a footer could say."""

    warnings: Sequence[str]
    unconsidered: Sequence[str]
    names: dict[Row, list[str]]  # Best first.
    filtered: bool  # Whether anything was cut or passed over to keep the packet small.


def footer_limit(gaps: Gaps, printer: Printer, budget: int) -> int:
    """Return the room to set aside: more for a large budget, warnings and the task's names."""
    chars = printer.meter.chars
    warning_rows = [f"- {one_line(warning, LONGEST_WARNING)}\n" for warning in gaps.warnings]
    warnings = sum(map(len, warning_rows)) // chars
    quotes = sum(map(len, gaps.names[Row.UNQUOTED])) // chars
    base = max(ALWAYS // chars, budget // 64)
    return base + min(warnings, budget // 5) + min(quotes, budget // 50)


def footer(gaps: Gaps, printer: Printer, limit: int) -> str:
    """Return the fullest footer within `limit`, or else the least: one warning, and counts."""
    warnings = min(1, len(gaps.warnings))
    shown = dict.fromkeys(gaps.names, 0)
    best = _spell(gaps, printer, warnings, shown)
    while warnings < len(gaps.warnings):
        text = _spell(gaps, printer, warnings + 1, shown)
        if printer.meter.count(text) > limit:
            return best
        best, warnings = text, warnings + 1
    # The lists take turns, so that a long one cannot crowd out the rest. Cut items go last,
    # since their headings name them too.
    all_but_cut = [row for row in Row if row != Row.CUT]
    for rows in (all_but_cut, [Row.CUT]):
        growing = [row for row in rows if gaps.names.get(row)]
        while growing:
            row = growing.pop(0)
            text = _spell(gaps, printer, warnings, shown | {row: shown[row] + 1})
            if printer.meter.count(text) > limit:
                continue
            best = text
            shown[row] += 1
            if shown[row] < min(len(gaps.names[row]), MOST_NAMES):
                growing.append(row)
    return best


def _spell(gaps: Gaps, printer: Printer, warnings: int, shown: dict[Row, int]) -> str:
    """Write a footer with the first `warnings` warnings, and `shown` names of each list."""
    rows = [one_line(warning, LONGEST_WARNING) for warning in gaps.warnings[:warnings]]
    more_warnings = len(gaps.warnings) - warnings
    if more_warnings:
        rows.append(counted(more_warnings, "more warning"))
    for label, names in gaps.names.items():
        if names:
            rows.append(f"{label}: {_first_names(names, shown[label])}")
    if gaps.unconsidered:
        rows.append(f"Not considered: {', '.join(gaps.unconsidered)}")
    if printer.meter.unit == "estimated tokens":
        rows.append("The token count is an estimate.")
    closing = _closing(gaps, is_abridged=more_warnings > 0 or _hides_items(gaps, shown))
    return printer.spelling.footer("".join(f"- {row}\n" for row in rows) + f"{closing}\n")


def _hides_items(gaps: Gaps, shown: dict[Row, int]) -> bool:
    """Tell whether the footer only counts some items that the manifest would name."""
    return any(len(gaps.names[row]) > shown[row] for row in ITEM_ROWS if row in shown)


def _first_names(names: list[str], most: int) -> str:
    """Return `a, b, 3 more`; or `5 items` if none may be named."""
    listed = names[:most]
    if not listed:
        return counted(len(names), "item")
    if len(names) > most:
        listed.append(f"{len(names) - most:,} more")
    return ", ".join(listed)


def _closing(gaps: Gaps, *, is_abridged: bool) -> str:
    """Return the last line: how to get what is missing, or that nothing is."""
    lacking = any(names for row, names in gaps.names.items() if row != Row.UNFOUND)
    if lacking or gaps.filtered:
        closing = "If the work needs a listed item, fetch it (`satchel show REF`) or ask."
        if is_abridged:
            closing += " `satchel pack --json` lists all."
        if gaps.filtered:
            closing += f" ({MINIMIZE})"
        return closing
    if gaps.warnings or gaps.names[Row.UNFOUND]:
        return "Nothing else is known to be left out."
    return "Nothing that was gathered is left out."
