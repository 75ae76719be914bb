"""The footer: what the packet lacks. It is bounded, so names give way to counts."""

from collections.abc import Sequence

from msgspec import Struct, field

from satchel.packet.render.printer import Printer
from satchel.records.packet import MINIMIZE
from satchel.records.text import counted, one_line

DROPPED, LEFT_OUT, OMITTED, CUT = "Dropped by hand", "Left out", "Omitted for size", "Cut"
MOST_NAMES = 40


class Gaps(Struct, frozen=True):
    warnings: Sequence[str]
    unconsidered: Sequence[str]
    names: dict[str, list[str]] = field(default_factory=dict)  # By label, best first.
    filtered: bool = False


def footer(gaps: Gaps, printer: Printer, limit: int) -> str:
    """Return the fullest footer within `limit`, or else the least: one warning, and counts."""
    warnings = min(1, len(gaps.warnings))
    shown = dict.fromkeys(gaps.names, 0)
    best = _spell(gaps, printer, warnings, shown)
    while warnings < len(gaps.warnings):
        if printer.meter.count(text := _spell(gaps, printer, warnings + 1, shown)) > limit:
            return best
        best, warnings = text, warnings + 1
    # The lists take turns, so that a long one cannot crowd out the rest. Cut items go last,
    # since their headings name them too.
    for labels in ([DROPPED, LEFT_OUT, OMITTED], [CUT]):
        growing = [label for label in labels if gaps.names.get(label)]
        while growing:
            label = growing.pop(0)
            text = _spell(gaps, printer, warnings, shown | {label: shown[label] + 1})
            if printer.meter.count(text) <= limit:
                best = text
                shown[label] += 1
                if shown[label] < min(len(gaps.names[label]), MOST_NAMES):
                    growing.append(label)
    return best


def _spell(gaps: Gaps, printer: Printer, warnings: int, shown: dict[str, int]) -> str:
    rows = [one_line(warning, 400) for warning in gaps.warnings[:warnings]]
    if unnamed := len(gaps.warnings) - warnings:
        rows.append(counted(unnamed, "more warning"))
    for label, names in gaps.names.items():
        listed = names[: shown[label]]
        if rest := len(names) - len(listed):
            listed.append(f"{rest:,} more" if listed else counted(rest, "item"))
        if label != CUT:
            unnamed += rest
        if listed:
            rows.append(f"{label}: {', '.join(listed)}")
    lacking = bool(rows) and any(gaps.names.values())
    if gaps.unconsidered:
        rows.append(f"Not considered: {', '.join(gaps.unconsidered)}")
    if printer.meter.unit == "estimated tokens":
        rows.append("The token count is an estimate.")
    closing = "Nothing that was gathered is left out."
    if lacking or gaps.filtered:
        closing = "If the work needs a listed item, fetch it (`satchel show REF`) or ask."
        if unnamed:
            closing += " `satchel pack --json` lists all."
        if gaps.filtered:
            closing += f" ({MINIMIZE})"
    return printer.spelling.footer("".join(f"- {row}\n" for row in rows) + f"{closing}\n")
