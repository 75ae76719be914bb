"""Text that is escaped for HTML, JSON or a URL, as in a saved page or a server's log."""

from satchel.records.patterns import lazy_pattern

ESCAPED_QUOTE = r"(?:&(?:quot|apos|\#0?3[49]|\#x2[27]);|%2[27]|\\u002[27])"
ESCAPE = lazy_pattern(r"&(?:quot|apos|amp|lt|gt|#\d\d\d?|#x\w\w);|(?:%|\\u00)([0-9A-Fa-f]{2})")


def unescaped(text: str) -> tuple[str, list[int]]:
    """Decode text, and say where each character of the result came from.

    The list gives the offset in `text` for each offset in the result, its end included. For
    `a%3Db`, the result is `a=b` and `[0, 1, 4, 5]`.
    """
    import html  # Few texts need it, and its table of entities is slow to load.

    pieces: list[str] = []
    origins: list[int] = []
    position = 0
    for escape in ESCAPE.finditer(text):
        character = chr(int(escape[1], 16)) if escape[1] else html.unescape(escape[0])
        if len(character) == 1:
            pieces += [text[position : escape.start()], character]
            origins += range(position, escape.start() + 1)
            position = escape.end()
    origins += range(position, len(text) + 1)
    return "".join(pieces) + text[position:], origins
