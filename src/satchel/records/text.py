"""Make text from a project safe to print, and word counts and lists for messages."""

import re
from collections.abc import Sequence

from satchel.records.patterns import lazy_pattern

CONTROL_PICTURES = 0x2400  # Where Unicode's symbols for the ASCII control characters start.
CONTROLS = lazy_pattern("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Show each control character as a symbol (`␛`), so that no terminal or parser obeys it."""
    if text.replace("\n", "").isprintable():  # Most text is, and this test is far quicker.
        return text
    return CONTROLS.sub(_symbol, text)


def is_plain(text: str) -> bool:
    """Tell whether text is one line that prints as it is. A no-break space or a joiner does."""
    return text.isprintable() or not (CONTROLS.search(text) or "\t" in text or "\n" in text)


def one_line(text: str, most: int = 1000) -> str:
    """Fold text into one printable line of at most `most` characters."""
    line = text if is_plain(text) else printable(" ".join(text.split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: "1 file", "2,000 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3, *, joint: str = ", ") -> str:
    """Join the first few names, and count the rest."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return joint.join(names[:most]) + more


def _symbol(match: re.Match[str]) -> str:
    character = match[0]
    if character < " ":
        return chr(CONTROL_PICTURES + ord(character))
    return "\ufffd"
