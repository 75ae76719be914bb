"""Text that is escaped for HTML, JSON or a URL, as in a saved page or a server's log."""

from satchel.records.patterns import lazy_pattern

ESCAPED_QUOTE = r"(?:&(?:quot|apos|\#0?3[49]|\#x2[27]);|%2[27]|\\u002[27])"
ESCAPE = lazy_pattern(r"&(?:quot|apos|amp|lt|gt|#\d\d\d?|#x\w\w);|(?:%|\\u00)([0-9A-Fa-f]{2})")


def unescaped(text: str) -> tuple[str, list[int]]:
    """Decode text. Also return, for each offset in the result, the offset that it came from."""
    import html  # Few texts need it, and its table of entities is slow to load.

    pieces: list[str] = []
    origins: list[int] = []
    done = 0
    for escape in ESCAPE.finditer(text):
        character = chr(int(escape[1], 16)) if escape[1] else html.unescape(escape[0])
        if len(character) == 1:
            pieces += [text[done : escape.start()], character]
            origins += range(done, escape.start() + 1)
            done = escape.end()
    origins += range(done, len(text) + 1)
    return "".join(pieces) + text[done:], origins
