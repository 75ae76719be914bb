"""How much text a host passes on to its model. It cuts the rest, and tells only the model."""

from msgspec import Struct

UNLIMITED = 1 << 40


class Limit(Struct, frozen=True):
    """The most text that passes whole, by each measure that some host applies."""

    bytes: int = UNLIMITED
    characters: int = UNLIMITED  # As JavaScript counts them: an emoji is two.
    lines: int = UNLIMITED
    line_length: int = UNLIMITED  # In such characters.

    def excess(self, text: str) -> str:
        """Say by which measure a text is too large; empty if it passes whole."""
        lines = text.split("\n")
        longest = max(map(_width, lines)) if self.line_length < UNLIMITED else 0
        measures = (
            ("bytes", len(text.encode(errors="replace")), self.bytes),
            ("characters", _width(text), self.characters),
            ("lines", len(lines), self.lines),
            ("characters in one line", longest, self.line_length),
        )
        for unit, size, most in measures:
            if size > most:
                return f"it has {size:,} {unit}, and the limit is {most:,}"
        return ""


def _width(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2
