"""Users' text, made safe to print."""

import re

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Show each control character as a sign (`␛`), so that no terminal or parser obeys it."""
    return CONTROLS.sub(_sign, text)


def one_line(text: str, most: int = 1000) -> str:
    """Fold text into one printable line of at most `most` characters."""
    line = text if text.isprintable() else printable(" ".join(text.split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _sign(found: re.Match[str]) -> str:
    return chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd"
