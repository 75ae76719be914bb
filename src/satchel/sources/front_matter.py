"""Reads the YAML front matter of a Markdown file.

People edit cards by hand, so broken YAML is common. If the front matter does not parse as a whole,
each field is parsed by itself, and only the bad ones are reported, as faults.
"""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from satchel.records import limits
from satchel.records.patterns import lazy_pattern

FRONT = lazy_pattern(r"(?sm)\A\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$\n?")
# YAML of at most this many characters cannot nest deeply enough to harm the parser.
SAFE_LENGTH = 2000
Faults = dict[str, tuple[int, str]]  # By key: the line and the cause.


class FrontMatter(Struct, frozen=True):
    """A file's front matter, with keys in lower case and every scalar as text."""

    fields: dict[str, object]
    body: str
    body_line: int = 1
    faults: Faults = field(default_factory=dict)

    def text(self, key: str) -> str:
        """Return a field's one value. It is empty if the field is missing, null or a collection."""
        value = self.fields.get(key, "")
        if not isinstance(value, str) or value in ("null", "~"):
            return ""
        return value.strip()

    def texts(self, key: str) -> tuple[str, ...]:
        """Return the distinct values of a list, or of one line with commas between them."""
        value = self.fields.get(key)
        if isinstance(value, list):
            texts = [str(item).strip() for item in value]
        elif isinstance(value, dict):
            texts = [str(value)]
        else:
            texts = [item.strip() for item in self.text(key).split(",")]
        return tuple(dict.fromkeys(filter(None, texts)))


def split_front(text: str) -> FrontMatter:
    """Split a file into its front matter and its body. Without front matter, all of it is body.

    A field that is not valid YAML keeps its text as it was typed, and is listed in `faults`.
    """
    match = FRONT.match(text)
    if not match:
        return FrontMatter({}, text)
    source = match[1]
    faults: Faults = {}
    try:
        fields = _yaml(source)
    except ValueError:
        first_line = text.count("\n", 0, match.start(1)) + 1
        fields, faults = _field_by_field(source, first_line)
        if not any(fields.values()):  # Prose between two horizontal rules is not front matter.
            return FrontMatter({}, text)
    keys = re.findall(r"(?m)^(\w+) *:", source.lower())
    for key, count in Counter(keys).items():
        if count > 1 and key in fields:  # A careless merge does this, and YAML keeps the last.
            faults.setdefault(key, (1, "it is given twice"))
    body_line = text.count("\n", 0, match.end()) + 1
    return FrontMatter(fields, text[match.end() :], body_line, faults)


def _field_by_field(text: str, line: int) -> tuple[dict[str, object], Faults]:
    """Parse each top-level field by itself. `line` is where the text starts in its file."""
    fields: dict[str, object] = {}
    faults = {}
    for entry in re.split(r"(?m)^(?=[^\s#-])", text):
        try:
            fields |= _yaml(entry)
        except ValueError as error:
            written_key, _, value = entry.partition(":")
            key = written_key.strip().lower()
            fields[key], faults[key] = value.strip(), (line, str(error))
        line += entry.count("\n")
    return fields, faults


def _yaml(text: str) -> dict[str, object]:
    """Parse a mapping, with every scalar as text. Raises ValueError."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        if len(text) > SAFE_LENGTH or "&" in text:
            _check_bounded(yaml.parse(text, loader))
        data = yaml.load(text, loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or "not valid YAML") from error
    if not isinstance(data, dict):
        raise ValueError("expected `key: value`")
    return {str(key).lower(): value for key, value in data.items()}


def _check_bounded(events: Iterable[object]) -> None:
    """Refuse deep nesting, which overflows the C parser's stack, and aliases, which multiply."""
    import yaml

    depth = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > limits.NESTING or isinstance(event, yaml.AliasEvent):
            raise ValueError("aliases and deep nesting are not read")
