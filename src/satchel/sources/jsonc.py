"""JSON as editors let people write it: with comments and trailing commas."""

from typing import Any

from satchel.records.patterns import lazy_pattern

# Both patterns match strings first, and capture them, so that a `//` or a comma in one is kept.
STRING = r'("(?:[^"\\\n]|\\.)*")'
COMMENT = lazy_pattern(rf"{STRING}|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
TRAILING_COMMA = lazy_pattern(rf"{STRING}|,(?=\s*[\]}}])")


def setting(text: str, *keys: str) -> Any:
    """Return the value that nested `keys` lead to; None if there is none, or the text is broken."""
    import json

    try:
        value = json.loads(TRAILING_COMMA.sub(r"\1", COMMENT.sub(r"\1", text)))
    except (ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: object) -> list[str]:
    """Read a setting that holds one string or a list of them."""
    values = value if isinstance(value, list) else [value]
    return [item for item in values if isinstance(item, str)]
