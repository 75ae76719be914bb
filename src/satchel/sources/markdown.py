"""The little of Markdown that satchel needs: front matter, headings and list items."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from satchel.records import limits
from satchel.records.patterns import lazy_pattern

FRONT = lazy_pattern(r"(?sm)\A\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$\n?")
FENCE = lazy_pattern(r"\s*(`{3,}(?!.*`)|~{3,})(.*)")
HEADING = lazy_pattern(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
UNDERLINE = lazy_pattern(r"(={3,}|-{3,})\s*")
ITEM = lazy_pattern(
    r"([ \t]*)(?:[-*+]|\d{1,9}[.)])[ \t\xa0]+(?:\[.?\][ \t\xa0]+)?(?:#\d+[ \t]+)?(.*)"
)


class Front(Struct, frozen=True):
    """A file's front matter, with keys in lower case and every scalar as text."""

    fields: dict[str, object]
    body: str
    body_line: int = 1
    faults: dict[str, tuple[int, str]] = field(default_factory=dict)  # By key: line and cause.

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""

    def texts(self, key: str) -> tuple[str, ...]:
        """Read a list, or one line with commas between its values."""
        value = self.fields.get(key)
        values = value if isinstance(value, list) else self.text(key).split(",")
        values = [value] if isinstance(value, dict) else values
        return tuple(dict.fromkeys(filter(None, (str(each).strip() for each in values))))


class Heading(Struct, frozen=True):
    """A heading, and the lines that it governs, its subsections included."""

    level: int
    title: str
    start: int
    end: int


def split_front(text: str) -> Front:
    """Part front matter from body. A field that is not YAML is kept as typed, and is a fault."""
    found = FRONT.match(text)
    if not found:
        return Front({}, text)
    faults = {}
    try:
        fields = _yaml(found[1])
    except ValueError:
        fields = {}
        line = text.count("\n", 0, found.start(1)) + 1
        for entry in re.split(r"(?m)^(?=[^\s#-])", found[1]):
            try:
                fields |= _yaml(entry)
            except ValueError as error:
                key, _, value = entry.partition(":")
                fields[key.strip().lower()] = value.strip()
                faults[key.strip().lower()] = (line, str(error))
            line += entry.count("\n")
        if not any(fields.values()):  # Prose between two rules is not front matter.
            return Front({}, text)
    return Front(fields, text[found.end() :], text.count("\n", 0, found.end()) + 1, faults)


def _yaml(text: str) -> dict[str, object]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Deep nesting overflows the C parser's stack, and aliases can expand without bound.
        if len(text) > 2000 or "&" in text:
            depth = 0
            for event in yaml.parse(text, loader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > limits.NESTING or isinstance(event, yaml.AliasEvent):
                    raise ValueError("aliases and deep nesting are not read")
        data = yaml.load(text, loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or "not valid YAML") from error
    if not isinstance(data, dict):
        raise ValueError("expected `key: value`")
    return {str(key).lower(): value for key, value in data.items()}


def prose(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines outside fenced code, numbered from 1.

    A fence that is never closed is a slip, and must not hide the criteria below it.
    """
    fence, opened = "", 0
    for number, line in enumerate(lines, 1):
        found = FENCE.match(line)
        if not fence and not found:
            yield number, line
        elif not fence and found:
            fence, opened = found[1], number
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
    if fence:
        yield from enumerate(lines[opened:], opened + 1)


def headings(lines: Sequence[str]) -> list[Heading]:
    """List a document's headings in order. Front matter and fenced code hold none."""
    skip = 0
    if lines and lines[0].strip() == "---":
        skip = next((n for n, line in enumerate(lines[1:], 2) if line.strip() == "---"), 0)
    starts: list[tuple[int, str, int]] = []
    for number, line in prose([""] * skip + list(lines[skip:])):
        if found := HEADING.match(line):
            title = found[2].strip()
            closed = title.rstrip("#")
            starts.append((len(found[1]), closed.strip() if closed[-1:] == " " else title, number))
        elif (
            number > skip + 1
            and UNDERLINE.fullmatch(line)
            and lines[number - 2][:1].isalnum()
            and (number == skip + 2 or not lines[number - 3].strip())
        ):
            starts.append((1 if line[0] == "=" else 2, lines[number - 2].strip(), number - 1))
    ends = [len(lines)] * 7  # By level: the last line before the next heading of that rank.
    result = []
    for level, title, start in reversed(starts):
        result.append(Heading(level, title, start, ends[level]))
        ends[level:] = [start - 1] * (7 - level)
    return result[::-1]


def slug(title: str) -> str:
    """Return the anchor that names a heading in a ref: `Roll-out plan!` is `roll-out-plan`."""
    return "-".join(re.findall(r"\w+", title.casefold()))


def list_items(text: str) -> tuple[str, ...]:
    """Return the top-level items of a list, each on one line; plain text counts as one item."""
    lines = text.split("\n")
    items: list[str] = []
    depth = last = 0
    for number, line in prose(lines):
        found = ITEM.match(line)
        if found and (not items or len(found[1].expandtabs(4)) <= depth + 1):
            depth = depth if items else len(found[1].expandtabs(4))
            items.append(found[2].strip())
            last = number
        elif items and number == last + 1 and not found and line.strip(" \t") and line[0] != "#":
            items[-1] += f" {line.strip()}"
            last = number
    return tuple(items) or ((" ".join(text.split()),) if text.strip() else ())
