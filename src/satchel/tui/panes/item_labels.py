"""The words and signs for one item in the Items pane, and in dialogs that explain an item."""

from satchel.records.packet import Candidate, Item
from satchel.tui.widgets.pager import Indent
from satchel.tui.widgets.paint import Line, StyledText, fit_text
from satchel.tui.words import ref_name

MARKS = {
    "■": "required",
    "●": "in",
    "○": "out",
    "+": "pinned",
    "-": "dropped by hand",
    "*": "marked, for K to keep",
    "▸ ▾": "a file, closed or open",
    "┄": "a guess: nobody linked it",
    "↓ ↑": "lost or gained room just now",
}
ORIGINS = {
    "required": "required",
    "declared": "linked",
    "scouted": "scouted",
    "inferred": "a guess",
    "manual": "pinned",
}
WHOLE_FILE = "the file"
NAMED_KINDS = ("outcome", "plan", "parent", "related")  # Their refs are only a task's id.


def mark_of(item: Item) -> StyledText:
    """Return the sign that starts an item's row. MARKS says what each means."""
    if item.choice:
        sign = "-" if item.choice.detail == "omitted" else "+"
        return sign, "accent bold"
    if item.required:
        return "■", item.section
    return "●" if item.text else "○", item.section


def why_lines(item: Item) -> list[Line]:
    """Say why an item is a candidate and what became of it, and then how it was found."""
    candidate = item.candidate
    origin = ORIGINS[item.origin]
    # "Linked: linked" would say it twice.
    reason = "" if candidate.reason == origin else f": {candidate.reason}"
    lines: list[Line] = [[(origin.capitalize(), item.section), (reason, "")]]
    if item.why_out:
        lines.append([(f"Out: {item.why_out}", "warning" if candidate.left_out else "muted")])
    joint = "┄ " if candidate.origin == "inferred" else "─ "
    for step in candidate.chain:
        if step != f"{candidate.ref} was {candidate.reason}":  # The first line has said that.
            lines.append([(Indent(joint), "muted"), (step, "muted")])
    return lines


def title_of(item: Item) -> str:
    """Name an item that is not listed under a file."""
    candidate = item.candidate
    name = ref_name(candidate.ref)
    return f"{name} {candidate.kind}" if candidate.kind in NAMED_KINDS else name


def unit_name(item: Item) -> str:
    """Name a part of a file: by its ref, or else by the first unit in its lines."""
    candidate = item.candidate
    if candidate.ref.removeprefix("./") == candidate.path:
        return WHOLE_FILE
    after_path = candidate.ref.removeprefix(candidate.path)
    if after_path.startswith(("::", "#")):
        return after_path.lstrip(":#").rpartition(".")[2] or after_path
    return _name_of_range(candidate)


def _name_of_range(candidate: Candidate) -> str:
    """Name some lines by the first named unit that starts in them, and count the others."""
    first, last = candidate.span
    units = [unit for unit in candidate.units if first <= unit.start <= last]
    units.sort(key=lambda unit: unit.start)
    names = list(dict.fromkeys(unit.name for unit in units if unit.name))
    if len(names) > 1:
        return f"{names[0]} +{len(names) - 1}"
    if names:
        return names[0]
    return "imports" if any(unit.kind == "imports" for unit in units) else "lines"


def unit_cell(item: Item, width: int) -> str:
    """Name a unit and its lines. Where both do not fit, a symbol's name is enough."""
    name = unit_name(item)
    if name == WHOLE_FILE:
        return fit_text(name, width)
    start, end = item.candidate.span
    lines = f" {start}-{end}" if end > start else f" {start}"
    if "::" in item.ref and len(name + lines) > width:
        return fit_text(name, width)
    clipped_name = fit_text(name, width - len(lines)).rstrip()
    return fit_text(clipped_name + lines, width)


def cost_cells(cost: int, change: int, role: str) -> list[StyledText]:
    """Draw a cost, after an arrow if the last edit changed it."""
    arrow = " "
    if change:
        arrow = "↑" if change > 0 else "↓"
    return [(arrow, "accent bold"), (f"{cost:>5,}", role)]
