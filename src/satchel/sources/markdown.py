"""The little of Markdown that satchel needs: headings, list items, and which lines are prose."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from satchel.records import limits
from satchel.records.patterns import lazy_pattern

FENCE = lazy_pattern(r"\s*(`{3,}(?!.*`)|~{3,})(.*)")
HEADING = lazy_pattern(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
UNDERLINE = lazy_pattern(r" {0,3}(=+|--+)\s*")
# What may stand before a block on its first line: indentation, and the marks of list items.
BLOCK_START = lazy_pattern(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+){0,9}")
RAW_HTML = lazy_pattern(r"(?i)<(pre|script|style|textarea)(?=[\s>]|$)")
CODE_OR_COMMENT = lazy_pattern(r"(`[^`]{1,500}`)|<!--.{0,2000}?-->")
NOT_A_PARAGRAPH = lazy_pattern(r" {4}|\t| *(?:[#>|<]|[-*+]\s|\d+[.)]\s|[-*_= ]+$|$)")
ITEM = lazy_pattern(
    r"([ \t]*)(?:[-*+]|\d{1,9}[.)])[ \t\xa0]+(?:\[.?\](?:[ \t\xa0]+|$))?(?:#\d+[ \t]+)?(.*)"
)


class Heading(Struct, frozen=True):
    """A heading, and the lines that it governs, its subsections included."""

    level: int
    title: str
    start: int
    end: int


def prose(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines outside code blocks, numbered from 1, with HTML comments taken out.

    A fence or a comment that is never closed is a slip, and must not hide the criteria below it.
    """
    unclosed: set[str] = set()  # Openings that were looked for to the end, and need not be again.
    last = -1  # The last line of the block that is being passed over.
    for at, line in enumerate(lines):
        if at <= last:
            continue
        if "<" not in line and "```" not in line and "~~~" not in line:
            yield at + 1, line
            continue
        opening, last = _block(lines, at, unclosed)
        if not opening:
            yield at + 1, _without_comments(line)
        elif opening == "<!--":
            yield from ((number, "") for number in range(at + 1, last + 1))
            # What follows a comment on its line is text, but starts no heading or list.
            before = line.partition("<!--")[0] if last == at else ""
            after = _without_comments(lines[last].partition("-->")[2]).strip()
            yield last + 1, before + after if before.strip() else after.lstrip("#")


def _block(lines: Sequence[str], at: int, unclosed: set[str]) -> tuple[str, int]:
    """Return what opens the code block or comment that starts at a line, and where it ends."""
    line = lines[at]
    indent = start[0] if (start := BLOCK_START.match(line)) else ""
    text = line[len(indent) :]
    if fence := FENCE.match(text):
        opening, first = fence[1], at + 1
        # A fence that is indented further is part of the code.
        depth = len(indent.expandtabs(4)) + 3
        ending = rf"^\s{{0,{depth}}}{opening}{opening[0]}*\s*$"
    elif raw := RAW_HTML.match(text):
        opening, first, ending = raw[0], at, rf"(?i)</{raw[1]}>"
    elif text.startswith("<!--"):
        opening, first, ending = "<!--", at, "-->"
    else:
        return "", at
    if ending not in unclosed and len(unclosed) <= limits.NESTING:
        closes = re.compile(ending).search
        for last in range(first, len(lines)):
            if closes(lines[last]):
                return opening, last
        unclosed.add(ending)
    return (opening if fence else ""), at


def _without_comments(line: str) -> str:
    if "<!--" not in line or "-->" not in line:
        return line
    return CODE_OR_COMMENT.sub(lambda found: found[1] or "", line).rstrip()


def headings(lines: Sequence[str], shown: Mapping[int, str] | None = None) -> list[Heading]:
    """List a document's headings in order. Front matter, code and comments hold none.

    A caller that already has `dict(prose(lines))` can pass it as `shown`.
    """
    skip = front_matter_length(lines)
    if skip or shown is None:
        shown = dict(prose([""] * skip + list(lines[skip:])))
    ends = [len(lines)] * 7  # By level: the last line before the next heading of that rank.
    result = []
    for level, title, start in reversed(list(_titles(shown))):
        result.append(Heading(level, title, start, ends[level]))
        ends[level:] = [start - 1] * (7 - level)
    return result[::-1]


def front_matter_length(lines: Sequence[str]) -> int:
    if lines and lines[0].strip() == "---":
        for number, line in enumerate(lines[1:], 2):
            if line.strip() == "---":
                return number
    return 0


def _titles(shown: Mapping[int, str]) -> Iterator[tuple[int, str, int]]:
    """Yield the level, the title and the first line of each heading."""
    for number, line in shown.items():
        if not line:
            continue
        if found := HEADING.match(line):
            title = found[2].strip()
            unclosed = title.rstrip("#")  # `## Plan ##` is closed, and `## C#` is not.
            yield len(found[1]), unclosed.strip() if unclosed.endswith(" ") else title, number
        elif UNDERLINE.fullmatch(line) and _stands_alone(shown, number - 1):
            yield 1 if "=" in line else 2, shown[number - 1].strip(), number - 1


def _stands_alone(shown: Mapping[int, str], number: int) -> bool:
    """Tell whether a line is a paragraph by itself. Under a longer one, `---` is a rule."""
    above = shown.get(number - 1, "")
    starts_block = not above.strip() or HEADING.match(above) or UNDERLINE.fullmatch(above)
    return bool(starts_block) and not NOT_A_PARAGRAPH.match(shown.get(number, ""))


def slug(title: str) -> str:
    """Return the anchor that names a heading in a ref: `Roll-out plan!` is `roll-out-plan`."""
    return "-".join(re.findall(r"\w+", title.casefold()))


def list_items(text: str) -> tuple[str, ...]:
    """Return the top-level items of a list, each on one line; plain text counts as one item."""
    lines = text.split("\n")
    shown = dict(prose(lines))
    if items := _item_lines(shown):
        return tuple(filter(None, map(" ".join, items)))  # A template's empty box asks for nothing.
    words = " ".join(shown.get(number, line) for number, line in enumerate(lines, 1)).split()
    return (" ".join(words),) if words else ()


def _item_lines(shown: Mapping[int, str]) -> list[list[str]]:
    """Return the lines of each item that is about as far indented as the first."""
    items: list[list[str]] = []
    top_indent = last = 0
    for number, line in shown.items():
        if found := ITEM.match(line):
            indent = len(found[1].expandtabs(4))
            if not items:
                top_indent = indent
            if indent <= top_indent + 1:
                items.append([found[2].strip()])
                last = number
        elif items and number == last + 1 and line.strip(" \t") and line[0] != "#":
            items[-1].append(line.strip())
            last = number
    return items
