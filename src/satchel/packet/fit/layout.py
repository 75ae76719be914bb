"""Put fitted items in the order in which they are read, and join them into the packet's text."""

from collections.abc import Iterable, Sequence

from satchel.packet.lines import text_of
from satchel.packet.render import nearby
from satchel.packet.render.printer import Printer
from satchel.records.packet import SECTIONS, Item, Section
from satchel.records.tasks import Task
from satchel.records.text import one_line

SECTION_ORDER = {section: place for place, section in enumerate(SECTIONS)}


def in_reading_order(items: Sequence[Item]) -> list[Item]:
    """Order items by section. A file's items stand together, from its top down."""
    first_of_file: dict[str, int] = {}
    for place, item in enumerate(items):
        first_of_file.setdefault(item.candidate.path or item.ref, place)

    def position(item: Item) -> tuple[int, int, int]:
        first_line, _ = item.candidate.span
        file_place = first_of_file[item.candidate.path or item.ref]
        return SECTION_ORDER[item.section], file_place, first_line

    return sorted(items, key=position)


def assemble(
    task: Task, items: Sequence[Item], listed: Sequence[Item], printer: Printer
) -> tuple[str, str]:
    """Return the packet's text before its footer, and the text after it.

    `items` are in reading order, and `listed` are those that Nearby lists. Each item that has text
    gets its `line` set to where that text starts.
    """
    title = "" if _opens_with_its_title(task, items) else task.title
    opening, closing = printer.spelling.frame(task.id, title)
    by_section: dict[Section, list[Item]] = {}
    for item in items:
        if item.text:
            by_section.setdefault(item.section, []).append(item)

    parts: list[str] = []
    line = 0

    def write(text: str) -> None:
        nonlocal line
        parts.append(text)
        line += text.count("\n")

    write(opening)
    for section in SECTIONS:
        if section == "nearby":
            write(nearby.section(listed, printer))
        elif section in by_section:
            before, after = printer.spelling.section(section)
            write(before)
            for item in by_section[section]:
                item.line = line
                write(item.text)
            write(after)
    return "".join(parts), closing


def _opens_with_its_title(task: Task, items: Iterable[Item]) -> bool:
    """Tell whether the title was made of the first words of a text that the packet quotes.

    The packet's heading then leaves the title out, so as not to say the same thing twice.
    """
    if task.tracker != "text":
        return False
    task_item = next((item for item in items if item.candidate.kind == "task"), None)
    if not task_item or not task_item.runs:
        return False
    first, last = task_item.runs[0]
    if first != 1:
        return False
    quoted = text_of(task_item.candidate.lines, first, last)
    return one_line(quoted.lstrip("#-*+> "), 400).startswith(task.title.removesuffix("…"))
