"""Splits a card's Markdown into parts, by what each heading is for.

A part has a role, such as criteria, plan or outcome, which decides where in a packet it goes. Text
under any heading that is not known stays in the body, so none is lost.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from satchel.records.patterns import lazy_pattern
from satchel.records.tasks import Part, Role
from satchel.sources.markdown import ITEM, Heading, headings, list_items, prose
from satchel.sources.text_files import plain_line_ends

CRITERIA = (
    "acceptance criteria",
    "acceptance criterion",
    "criterios de aceptación",
    "critérios de aceitação",
    "critérios de aceite",
    "critères d acceptation",
    "akzeptanzkriterien",
    "критерии приемки",
    "критерии приёмки",
    "验收标准",
    "受け入れ基準",
    "受け入れ条件",
    "受入基準",
)
# What binds whoever does the work. These headings count at any depth, in every format.
BINDING: dict[str, Role] = {
    **dict.fromkeys(CRITERIA, "criteria"),
    "constraints": "constraints",
    "definition of done": "constraints",
}
ROLES: dict[str, Role] = {
    **BINDING,
    "description": "body",
    "plan": "plan",
    "implementation plan": "plan",
    "outcome": "outcome",
    "final summary": "outcome",
    "implementation notes": "outcome",
    "history": "history",
    "comments": "history",
}
# Backlog.md encloses a section in comments such as `<!-- SECTION:PLAN:BEGIN -->`.
MARKER = lazy_pattern(r"\s*<!-- ([A-Z_:]+):(BEGIN|END) -->\s*")
LABEL = lazy_pattern(r"\*\*?[^*\s][^*]{0,60}\*\*?:?|\w[^:*.`]{0,60}[:：]")
LABEL_LEVEL = 7  # A line such as `**Constraints:**` ranks below every real heading.


def split_parts(
    text: str, roles: Mapping[str, Role] = ROLES, *, run_on: bool = False
) -> tuple[Part, ...]:
    """Split at the headings that `roles` knows; all other text is body, headings and all.

    With `run_on`, a plan or an outcome lasts until the next known heading, whatever lies between.
    """
    lines = text.split("\n")
    prose_lines = dict(prose(lines))
    markers = {}
    for number, line in prose_lines.items():
        # `prose` has blanked the comments, so only a blank line can be a marker.
        if not line and (marker := MARKER.fullmatch(lines[number - 1])):
            markers[number] = marker
    outline = _outline(lines, prose_lines, _enclosed(markers))
    starts = list(_part_starts(outline, roles, run_on))
    ends = [heading.start for heading, _ in starts[1:]] + [len(lines) + 1]
    parts: list[Part] = []
    for (heading, role), end in zip(starts, ends, strict=True):
        first = heading.start + _heading_lines(heading, lines)
        content = [lines[number - 1] for number in range(first, end) if number not in markers]
        title = "" if role == "body" else heading.title.strip("*:： ")
        parts += part(role, title, "\n".join(content))
    return tuple(parts)


def part(role: Role, heading: str, text: str) -> tuple[Part, ...]:
    """Return a tuple of the one part that holds `text`, or an empty tuple if that is blank.

    Blank lines around the text are dropped, but its first line keeps its indentation.
    """
    text = plain_line_ends(text).rstrip()
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return (Part(role, heading, text[start:]),) if text else ()


def borrowed(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Mark parts as quoted from a document that many tasks share."""
    return tuple(replace(original, borrowed=True) for original in parts)


def criteria_of(parts: Iterable[Part]) -> tuple[str, ...]:
    """Return the list items of the parts that hold criteria, each on one line."""
    criteria: list[str] = []
    for section in parts:
        if section.role == "criteria":
            criteria += list_items(section.text)
    return tuple(criteria)


def with_one_outcome(parts: Sequence[Part], heading: str) -> tuple[Part, ...]:
    """Make the part under `heading` the only outcome, if there is one. Others become history."""
    if not any(heading_key(section.heading) == heading for section in parts):
        return tuple(parts)
    kept = []
    for section in parts:
        if section.role == "outcome" and heading_key(section.heading) != heading:
            section = replace(section, role="history")
        kept.append(section)
    return tuple(kept)


def take_title(text: str) -> tuple[str, str]:
    """Split a leading first-level heading from the rest. With none, the title is empty."""
    lines = text.lstrip("\n").split("\n")
    outline = headings(lines[:2])  # An underlined heading takes two lines.
    if not outline:
        return "", text
    first = outline[0]
    if first.start != 1 or first.level != 1 or heading_key(first.title) in ROLES:
        return "", text
    return first.title, "\n".join(lines[_heading_lines(first, lines) :])


def heading_key(title: str) -> str:
    """Reduce `2. ✅ Acceptance Criteria (draft):` to `acceptance criteria`."""
    return " ".join(re.findall(r"[^\W\d_]+", title[:200].partition("(")[0].casefold()))


def _heading_lines(heading: Heading, lines: Sequence[str]) -> int:
    """Count the lines of a heading itself. An untitled one, which only ends a part, has none."""
    if not heading.title:
        return 0
    underlined = heading.level < LABEL_LEVEL and "#" not in lines[heading.start - 1][:4]
    return 2 if underlined else 1


def _enclosed(markers: Mapping[int, re.Match[str]]) -> set[int]:
    """Return the lines between a pair of marker comments: their headings start no part."""
    opened: dict[str, int] = {}
    inside: set[int] = set()
    for number, marker in markers.items():
        section, side = marker.groups()
        if side == "BEGIN":
            opened[section] = number
        elif section in opened:
            inside.update(range(opened[section], number))
            opened.clear()
    return inside


def _outline(
    lines: Sequence[str], prose_lines: Mapping[int, str], enclosed: set[int]
) -> list[Heading]:
    """List the headings and the labels that could start a part, in order."""
    candidates = (*headings(lines, prose_lines), *_labels(lines, prose_lines))
    outline = [heading for heading in candidates if heading.start not in enclosed]
    return sorted(outline, key=lambda heading: heading.start)


def _top_level(outline: Iterable[Heading]) -> int:
    """Return the deepest level at which any known heading starts a part.

    That is the level of the card's highest heading, but at least the second.
    """
    levels = [heading.level for heading in outline if heading.level != LABEL_LEVEL]
    return max(2, min(levels, default=0))


def _part_starts(
    outline: Sequence[Heading], roles: Mapping[str, Role], run_on: bool
) -> Iterator[tuple[Heading, Role]]:
    """Yield the heading and the role that start each part.

    A known heading starts a part if it is at the `_top_level` or above. One that is in `BINDING`
    also does so at any depth of the body. Where its section ends, the body resumes.
    """
    top_level = _top_level(outline)
    open_ended = ("body", "plan", "outcome") if run_on else ("body",)
    role: Role = "body"
    end = 0
    yield _body_from(1)
    for heading in outline:
        if role not in open_ended and heading.start > end:
            yield _body_from(end + 1)
            role = "body"
        key = heading_key(heading.title)
        binds_within_body = role == "body" and key in BINDING
        if key in roles and (heading.level <= top_level or binds_within_body):
            role, end = roles[key], heading.end
            yield heading, role
    if role not in open_ended:
        yield _body_from(end + 1)


def _body_from(line: int) -> tuple[Heading, Role]:
    """Start a part of the body at a line, under a heading that has no title."""
    return Heading(level=0, title="", start=line, end=0), "body"


def _labels(lines: Sequence[str], prose_lines: Mapping[int, str]) -> Iterator[Heading]:
    """Find lines such as `Acceptance criteria:`. Each governs the list or paragraph below it."""
    end = 0
    for number, line in prose_lines.items():
        label = line.strip()
        if number > end and label and LABEL.fullmatch(label) and heading_key(line) in BINDING:
            end = _label_end(lines, prose_lines, number)
            if end > number:
                yield Heading(LABEL_LEVEL, label, number, end)


def _label_end(lines: Sequence[str], prose_lines: Mapping[int, str], start: int) -> int:
    """Return the last line of the list or paragraph below a label."""
    end = start
    for number in range(start + 1, len(lines) + 1):
        text = prose_lines.get(number, lines[number - 1])
        if not text.strip():
            continue
        if not ITEM.match(text) and text[0] not in " \t":
            starts_paragraph = end not in (start, number - 1)
            if starts_paragraph or text.startswith("#") or LABEL.fullmatch(text.strip()):
                break
        end = number
    return end
