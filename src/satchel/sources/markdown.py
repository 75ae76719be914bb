"""The little of Markdown that satchel needs: headings, list items, and which lines are prose.

Everything builds on `prose`, which drops code blocks and comments, so that a `#` or a `-` inside
them is never taken for a heading or an item. Lines are numbered from 1.
"""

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
DEEPEST_LEVEL = 6  # Of a heading.


class Heading(Struct, frozen=True):
    """A heading, and the lines that it governs, its subsections included."""

    level: int
    title: str
    start: int
    end: int


def prose(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line outside code blocks, with HTML comments taken out.

    A fence or a comment that is never closed is taken for a typing mistake, and does not hide the
    lines below it. Those may hold a task's acceptance criteria.
    """
    unclosed: set[str] = set()
    last = -1  # The index of the last line of the block that is being skipped.
    for index, line in enumerate(lines):
        if index <= last:
            continue
        if "<" not in line and "```" not in line and "~~~" not in line:
            yield index + 1, line  # Most lines end here, without a regular expression.
            continue
        opening, last = _block(lines, index, unclosed)
        if not opening:
            yield index + 1, _without_comments(line)
        elif opening == "<!--":
            yield from _around_comment(lines, index, last)


def _around_comment(lines: Sequence[str], first: int, last: int) -> Iterator[tuple[int, str]]:
    """Yield the lines of a comment as blank, except for the text beside it on its last line."""
    for index in range(first, last):
        yield index + 1, ""
    before = lines[first].partition("<!--")[0] if first == last else ""
    after = _without_comments(lines[last].partition("-->")[2]).strip()
    if before.strip():
        yield last + 1, before + after
    else:
        yield last + 1, after.lstrip("#")  # What follows a comment is never a heading.


def _block(lines: Sequence[str], index: int, unclosed: set[str]) -> tuple[str, int]:
    """Return the opening of the code block or comment at a line, and the index of its last line.

    The opening is empty if no block starts there. A fence that is never closed is a block of one
    line. `unclosed` collects the endings that were searched for in vain, so that many unclosed
    openings do not take quadratic time.
    """
    line = lines[index]
    start = BLOCK_START.match(line)
    indent = start[0] if start else ""
    text = line[len(indent) :]
    if fence := FENCE.match(text):
        opening, first = fence[1], index + 1
        # A fence that is indented further is part of the code.
        depth = len(indent.expandtabs(4)) + 3
        ending = rf"^\s{{0,{depth}}}{opening}{opening[0]}*\s*$"
    elif raw := RAW_HTML.match(text):
        opening, first, ending = raw[0], index, rf"(?i)</{raw[1]}>"
    elif text.startswith("<!--"):
        opening, first, ending = "<!--", index, "-->"
    else:
        return "", index
    if ending not in unclosed and len(unclosed) <= limits.NESTING:
        closes = re.compile(ending).search
        for last in range(first, len(lines)):
            if closes(lines[last]):
                return opening, last
        unclosed.add(ending)
    if fence:
        return opening, index
    return "", index


def _without_comments(line: str) -> str:
    """Remove the comments that open and close within a line, unless they are in a code span."""
    if "<!--" not in line or "-->" not in line:
        return line
    return CODE_OR_COMMENT.sub(lambda match: match[1] or "", line).rstrip()


def headings(lines: Sequence[str], prose_lines: Mapping[int, str] | None = None) -> list[Heading]:
    """List a document's headings in order. Front matter, code and comments hold none.

    A caller that already has `dict(prose(lines))` can pass it as `prose_lines`.
    """
    skip = front_matter_length(lines)
    if skip or prose_lines is None:
        prose_lines = dict(prose([""] * skip + list(lines[skip:])))
    # Going backwards, `ends[level]` is the last line before the next heading of at least that rank.
    ends = [len(lines)] * (DEEPEST_LEVEL + 1)
    result = []
    for level, title, start in reversed(list(_titles(prose_lines))):
        result.append(Heading(level, title, start, ends[level]))
        ends[level:] = [start - 1] * (len(ends) - level)
    return result[::-1]


def front_matter_length(lines: Sequence[str]) -> int:
    """Count the lines of a document's front matter, with both `---`. It is 0 if there is none."""
    if lines and lines[0].strip() == "---":
        for number, line in enumerate(lines[1:], 2):
            if line.strip() == "---":
                return number
    return 0


def _titles(prose_lines: Mapping[int, str]) -> Iterator[tuple[int, str, int]]:
    """Yield the level, the title and the first line of each heading."""
    for number, line in prose_lines.items():
        if not line:
            continue
        if heading := HEADING.match(line):
            title = heading[2].strip()
            without_hashes = title.rstrip("#")
            if without_hashes.endswith(" "):  # `## Plan ##` is closed, and `## C#` is not.
                title = without_hashes.strip()
            yield len(heading[1]), title, number
        elif UNDERLINE.fullmatch(line) and _stands_alone(prose_lines, number - 1):
            level = 1 if "=" in line else 2
            yield level, prose_lines[number - 1].strip(), number - 1


def _stands_alone(prose_lines: Mapping[int, str], number: int) -> bool:
    """Tell whether a line is a paragraph by itself. Under a longer one, `---` is a rule."""
    above = prose_lines.get(number - 1, "")
    starts_block = not above.strip() or HEADING.match(above) or UNDERLINE.fullmatch(above)
    return bool(starts_block) and not NOT_A_PARAGRAPH.match(prose_lines.get(number, ""))


def slug(title: str) -> str:
    """Return the anchor that names a heading in a ref: `Roll-out plan!` is `roll-out-plan`."""
    return "-".join(re.findall(r"\w+", title.casefold()))


def list_items(text: str) -> tuple[str, ...]:
    """Return the top-level items of a list, each on one line; plain text counts as one item."""
    lines = text.split("\n")
    prose_lines = dict(prose(lines))
    if items := _item_lines(prose_lines):
        return tuple(filter(None, map(" ".join, items)))  # A template's empty box asks for nothing.
    words = " ".join(prose_lines.get(number, line) for number, line in enumerate(lines, 1)).split()
    return (" ".join(words),) if words else ()


def _item_lines(prose_lines: Mapping[int, str]) -> list[list[str]]:
    """Return the lines of each top-level item: its first, and those that directly continue it.

    An item is at the top level if it is indented at most one space more than the first.
    """
    items: list[list[str]] = []
    top_indent = last = 0
    for number, line in prose_lines.items():
        if item := ITEM.match(line):
            indent = len(item[1].expandtabs(4))
            if not items:
                top_indent = indent
            if indent <= top_indent + 1:
                items.append([item[2].strip()])
                last = number
        elif items and number == last + 1 and line.strip(" \t") and line[0] != "#":
            items[-1].append(line.strip())
            last = number
    return items
