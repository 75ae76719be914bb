"""The Nearby section: units that are likely to matter, as ranges that an agent can fetch."""

from bisect import bisect_right
from collections.abc import Sequence

from satchel.packet.render.printer import NOTEBOOK_LINES, Printer
from satchel.records.packet import Item
from satchel.sources.text_files import is_notebook

OPENING = "Not quoted; read the ranges that you need in one step.\n"


def section(items: Sequence[Item], printer: Printer) -> str:
    """Return the section, with a row for each file; nothing if there are no items."""
    if not items:
        return ""
    by_file: dict[str, list[Item]] = {}
    for item in items:
        by_file.setdefault(item.candidate.path, []).append(item)
    rows = "".join(_row(path, file_items) for path, file_items in by_file.items())
    before, after = printer.spelling.section("nearby")
    return f"{before}{printer.spelling.plain(OPENING + rows)}{after}"


def leading(items: Sequence[Item], printer: Printer, limit: int) -> list[Item]:
    """Return as many of the first items as a section within `limit` can list."""

    def cost(count: int) -> int:
        return printer.meter.count(section(items[:count], printer))

    # Each item adds to the cost, so a binary search finds the most that fit.
    fitting = bisect_right(range(1, len(items) + 1), limit, key=cost)
    return list(items[:fitting])


def _row(path: str, items: Sequence[Item]) -> str:
    note = f" ({NOTEBOOK_LINES})" if is_notebook(path) else ""
    return f"- {path}: {_ranges(items)}{note}\n"


def _ranges(items: Sequence[Item]) -> str:
    """Spell one file's units as `name first-last`. Blocks of one function share its name."""
    entries, previous_name = [], ""
    for item in sorted(items, key=lambda item: item.candidate.span):
        first, last = item.candidate.span
        name = item.candidate.units[0].name
        if name == previous_name:
            entries.append(f"{first}-{last}")
        else:
            entries.append(f"{name or 'lines'} {first}-{last}")
        previous_name = name
    return ", ".join(entries)
