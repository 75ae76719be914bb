"""The YAML front matter of a Markdown file, read so that one bad field does not lose the rest."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from satchel.records import limits
from satchel.records.patterns import lazy_pattern

FRONT = lazy_pattern(r"(?sm)\A\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$\n?")
Faults = dict[str, tuple[int, str]]  # By key: the line and the cause.


class FrontMatter(Struct, frozen=True):
    """A file's front matter, with keys in lower case and every scalar as text."""

    fields: dict[str, object]
    body: str
    body_line: int = 1
    faults: Faults = field(default_factory=dict)

    def text(self, key: str) -> str:
        value = self.fields.get(key, "")
        return value.strip() if isinstance(value, str) and value not in ("null", "~") else ""

    def texts(self, key: str) -> tuple[str, ...]:
        """Read a list, or one line with commas between its values."""
        value = self.fields.get(key)
        values = value if isinstance(value, list) else self.text(key).split(",")
        values = [value] if isinstance(value, dict) else values
        return tuple(dict.fromkeys(filter(None, (str(each).strip() for each in values))))


def split_front(text: str) -> FrontMatter:
    """Split front matter from body. A field that is not YAML is kept as typed, and is a fault."""
    found = FRONT.match(text)
    if not found:
        return FrontMatter({}, text)
    faults: Faults = {}
    try:
        fields = _yaml(found[1])
    except ValueError:
        fields, faults = _field_by_field(found[1], text.count("\n", 0, found.start(1)) + 1)
        if not any(fields.values()):  # Prose between two rules is not front matter.
            return FrontMatter({}, text)
    keys = re.findall(r"(?m)^(\w+) *:", found[1].lower())
    for key, count in Counter(keys).items():
        if count > 1 and key in fields:  # YAML keeps the last, as after a careless merge.
            faults.setdefault(key, (1, "it is given twice"))
    return FrontMatter(fields, text[found.end() :], text.count("\n", 0, found.end()) + 1, faults)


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
        if len(text) > 2000 or "&" in text:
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
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING or isinstance(event, yaml.AliasEvent):
            raise ValueError("aliases and deep nesting are not read")
