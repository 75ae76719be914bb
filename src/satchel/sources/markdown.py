"""The little of Markdown that satchel needs: front matter, headings and list items."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field

from satchel.records import limits
from satchel.records.patterns import lazy_pattern

FRONT = lazy_pattern(r"(?sm)\A\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$\n?")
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


class FrontMatter(Struct, frozen=True):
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


def split_front(text: str) -> FrontMatter:
    """Part front matter from body. A field that is not YAML is kept as typed, and is a fault."""
    found = FRONT.match(text)
    if not found:
        return FrontMatter({}, text)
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
            return FrontMatter({}, text)
    keys = re.findall(r"(?m)^(\w+) *:", found[1].lower())
    for key, count in Counter(keys).items():
        if count > 1 and key in fields:  # YAML keeps the last, as after a careless merge.
            faults.setdefault(key, (1, "it is given twice"))
    return FrontMatter(fields, text[found.end() :], text.count("\n", 0, found.end()) + 1, faults)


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


def headings(lines: Sequence[str]) -> list[Heading]:
    """List a document's headings in order. Front matter, code and comments hold none."""
    skip = 0
    if lines and lines[0].strip() == "---":
        skip = next((n for n, line in enumerate(lines[1:], 2) if line.strip() == "---"), 0)
    starts: list[tuple[int, str, int]] = []
    shown = dict(prose([""] * skip + list(lines[skip:])))
    for number, line in shown.items():
        if found := HEADING.match(line):
            title = found[2].strip()
            closed = title.rstrip("#")
            starts.append((len(found[1]), closed.strip() if closed[-1:] == " " else title, number))
        elif UNDERLINE.fullmatch(line) and _stands_alone(shown, number - 1):
            starts.append((1 if "=" in line else 2, shown[number - 1].strip(), number - 1))
    ends = [len(lines)] * 7  # By level: the last line before the next heading of that rank.
    result = []
    for level, title, start in reversed(starts):
        result.append(Heading(level, title, start, ends[level]))
        ends[level:] = [start - 1] * (7 - level)
    return result[::-1]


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
    items: list[str] = []
    depth = last = 0
    shown = dict(prose(lines))
    for number, line in shown.items():
        found = ITEM.match(line)
        if found and (not items or len(found[1].expandtabs(4)) <= depth + 1):
            depth = depth if items else len(found[1].expandtabs(4))
            items.append(found[2].strip())
            last = number
        elif items and number == last + 1 and not found and line.strip(" \t") and line[0] != "#":
            items[-1] += f" {line.strip()}"
            last = number
    if items:
        return tuple(filter(None, items))  # A template's empty box asks for nothing.
    words = " ".join(shown.get(number, line) for number, line in enumerate(lines, 1)).split()
    return (" ".join(words),) if words else ()
