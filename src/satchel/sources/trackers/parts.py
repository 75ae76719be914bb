"""A card's Markdown, split into parts by what each heading is for. No text is lost."""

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
    shown = dict(prose(lines))
    blank = (number for number, line in shown.items() if not line)  # As a comment is, once read.
    markers = {n: found for n in blank if (found := MARKER.fullmatch(lines[n - 1]))}
    starts = list(_part_starts(lines, shown, _enclosed(markers), roles, run_on))
    ends = [heading.start for heading, _ in starts[1:]] + [len(lines) + 1]
    parts: list[Part] = []
    for (heading, role), end in zip(starts, ends, strict=True):
        first = heading.start + _height(heading, lines)
        own = (lines[n - 1] for n in range(first, end) if n not in markers)
        title = "" if role == "body" else heading.title.strip("*:： ")
        parts += part(role, title, "\n".join(own))
    return tuple(parts)


def part(role: Role, heading: str, text: str) -> tuple[Part, ...]:
    """Return the one part that holds `text`, or none if that is blank."""
    text = plain_line_ends(text).rstrip()
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return (Part(role, heading, text[start:]),) if text else ()


def borrowed(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Mark parts as quoted from a document that many tasks share."""
    return tuple(replace(each, borrowed=True) for each in parts)


def criteria_of(parts: Iterable[Part]) -> tuple[str, ...]:
    return tuple(
        item for each in parts if each.role == "criteria" for item in list_items(each.text)
    )


def with_one_outcome(parts: Sequence[Part], heading: str) -> tuple[Part, ...]:
    """Make the part under `heading` the only outcome, if there is one. Others become history."""
    if not any(heading_key(each.heading) == heading for each in parts):
        return tuple(parts)
    kept = []
    for each in parts:
        is_superseded = each.role == "outcome" and heading_key(each.heading) != heading
        kept.append(replace(each, role="history") if is_superseded else each)
    return tuple(kept)


def take_title(text: str) -> tuple[str, str]:
    """Split a leading first-level heading from the rest. With none, the title is empty."""
    lines = text.lstrip("\n").split("\n")
    found = headings(lines[:2])
    opens_with_title = found and found[0].start == 1 and found[0].level == 1
    if not opens_with_title or heading_key(found[0].title) in ROLES:
        return "", text
    return found[0].title, "\n".join(lines[_height(found[0], lines) :])


def heading_key(title: str) -> str:
    """Reduce `2. ✅ Acceptance Criteria (draft):` to `acceptance criteria`."""
    return " ".join(re.findall(r"[^\W\d_]+", title[:200].partition("(")[0].casefold()))


def _height(heading: Heading, lines: Sequence[str]) -> int:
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
        if marker[2] == "BEGIN":
            opened[marker[1]] = number
        elif marker[1] in opened:
            inside.update(range(opened[marker[1]], number))
            opened.clear()
    return inside


def _part_starts(
    lines: Sequence[str],
    shown: Mapping[int, str],
    enclosed: set[int],
    roles: Mapping[str, Role],
    run_on: bool,
) -> Iterator[tuple[Heading, Role]]:
    """Yield where each part starts. An untitled heading marks a return to the body."""
    found = [each for each in headings(lines, shown) if each.start not in enclosed]
    top = max(2, min((each.level for each in found), default=0))
    found += [each for each in _labels(lines, shown) if each.start not in enclosed]
    lasting = ("body", "plan", "outcome") if run_on else ("body",)
    role: Role = "body"
    end = 0
    yield Heading(0, "", 1, 0), role
    for heading in sorted(found, key=lambda each: each.start):
        if role not in lasting and heading.start > end:
            yield Heading(0, "", end + 1, 0), "body"
            role = "body"
        key = heading_key(heading.title)
        if key in roles and (heading.level <= top or (role == "body" and key in BINDING)):
            role, end = roles[key], heading.end
            yield heading, role
    if role not in lasting:
        yield Heading(0, "", end + 1, 0), "body"


def _labels(lines: Sequence[str], shown: Mapping[int, str]) -> Iterator[Heading]:
    """Find lines such as `Acceptance criteria:`. Each governs the list or paragraph below it."""
    end = 0
    for number, line in shown.items():
        label = line.strip()
        if number > end and label and LABEL.fullmatch(label) and heading_key(line) in BINDING:
            end = _label_end(lines, shown, number)
            if end > number:
                yield Heading(LABEL_LEVEL, label, number, end)


def _label_end(lines: Sequence[str], shown: Mapping[int, str], start: int) -> int:
    """Return the last line of the list or paragraph below a label."""
    end = start
    for number in range(start + 1, len(lines) + 1):
        text = shown.get(number, lines[number - 1])
        if not text.strip():
            continue
        if not ITEM.match(text) and text[0] not in " \t":
            starts_paragraph = end not in (start, number - 1)
            if starts_paragraph or text.startswith("#") or LABEL.fullmatch(text.strip()):
                break
        end = number
    return end
