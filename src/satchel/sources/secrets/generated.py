"""Finds long random strings that a nearby word, such as "token", marks as secrets.

This needs no knowledge of the syntax around a string, so it finds keys in sentences, and in calls
and commands that no other rule knows. Hashes and ids look just as random, which is why the word is
required.
"""

import re
from collections.abc import Iterator

from satchel.records.patterns import lazy_pattern
from satchel.sources.secrets.scanned import Offsets, ScannedText
from satchel.sources.secrets.values import Grade, grade_of

SHORTEST = 20  # Characters of a string.
REACH = 70  # Characters before a string that are searched for a word such as "token".


def _mask_of(byte: int) -> bytes:
    """Return `0` for a digit, `a` for any other character of a key, and else a space."""
    character = bytes([byte])
    if character.isdigit():
        return b"0"
    return b"a" if character.isalpha() or character in b"+/_-" else b" "


MASK = b"".join(map(_mask_of, range(256)))  # Text is translated by this before it is searched.
RUN_FROM_DIGIT = lazy_pattern(rb"0(?:(?<=[a0]{10})|(?=[a0]{10}))[a0]*")

REST = lazy_pattern(r"(?:[.~%][\w+/-]+)*(?:==?(?!\w))?")  # Further segments, and padding.

# These lead right up to a secret.
INTRODUCTION = lazy_pattern(
    r"""(?ix) (?: [?&;-] (?:sig|signature|code|appid) = | (?:token|key|secret) %3D
      | cookie"?: .* = [\w%.:-]* | session_?(?:id)? = | "[dk]": [ ]?" | dns [ ] \w+ [ ] ) $"""
)
# URLs whose path holds a key.
KEY_IN_PATH = lazy_pattern(
    r"(?:hooks\.slack\.com/\w+/\w+/|/webhooks/\d{8,}/|(?:infura\.io|alchemy\.com)/v\d/)([\w/-]{24,})"
)
SECRET_WORD = lazy_pattern(
    r"(?i)(?:api|access|secret|private|signing|encryption|license)[ _-]?key|token(?!iz)|secret"
    r"|password|credential|\blogin\b|bearer|fernet|hmac"
)
# What may name a call's argument from behind: a comment on its line, or the next argument's label.
CAPTION = lazy_pattern(r"""=*["'][),;]* +(?:#|//|for\w+: )(.{1,60})""")
LINE_BREAK_BEFORE_VALUE = lazy_pattern(r"""\s*\n\s*(?:```\w*\s+|[\w:]*value=)?["'`]?$""")
# After a `SECRET_WORD`, one of these shows that the string is something else.
OTHER_WORD = lazy_pattern(
    r"(?i:sha\d*\b|md5|hash|digest|checksum|integrity|commit|\brev|\bref\b|print|public|nonce|salt"
    r"|uuid|version|trace|request|cipher|https?:|\bids?\b|_id|\biv\b|\btag\b|\bkid\b)|Id\b|ID\b"
    r"|\d\.\d|\},|\)[,;]"  # A package's version, or the end of another value.
)


def generated_secrets(source: ScannedText) -> Iterator[Offsets]:
    """Yield the generated strings that the text beside them calls secret."""
    text = source.text
    mask = source.ascii.translate(MASK)
    for run in RUN_FROM_DIGIT.finditer(mask):
        start, end = mask.rfind(b" ", 0, run.start()) + 1, run.end()
        if end - start < SHORTEST:
            continue
        if in_path := _key_in_path(text, start, end):
            yield in_path
            continue
        if text[start - 1 : start] == "%":  # The run begins with the digits of an escape.
            start += 2
        elif text[start - 1 : start] == "\\" or text[start - 1 : start + 1] == ":-":
            start += 1
        if _is_called_secret(text, start, end) and grade_of(text[start:end]) is Grade.RANDOM:
            rest = REST.match(text, end)
            yield start, rest.end() if rest else end


def _key_in_path(text: str, start: int, end: int) -> Offsets | None:
    """Return the key in a URL such as a webhook's, if the run from `start` to `end` holds one.

    A run has no dots, so in a URL it starts after the last dot of the host's name.
    """
    if text[start - 1 : start] != ".":
        return None
    url = KEY_IN_PATH.search(text, max(start - 20, 0), end)
    if url and grade_of(url[1][-24:]) is Grade.RANDOM:
        return url.span(1)
    return None


def _is_called_secret(text: str, start: int, end: int) -> bool:
    """Tell whether the text around a string says that it is a secret."""
    before, value = text[max(start - REACH, 0) : start], text[start:end]
    if INTRODUCTION.search(before):
        return True
    is_quoted = before.endswith(("'", '"', "`"))
    after = text[end : end + 6]
    if before.endswith((".", "@", "$")) or re.match(r"\.[a-z]{2,4}\b|[(@$]\S", after):
        return False  # It is a piece of a name or a path.
    if value.islower() and not is_quoted and not before.endswith(("=", ": ", "\n")):
        return False  # In the middle of a sentence, it is likely to be a commit's id.
    if is_quoted and before[:-1].endswith(("(", ", ")) and _has_secret_caption(text, end):
        return True
    # The word may end the line before, if the string or an attribute's value stands alone.
    line = LINE_BREAK_BEFORE_VALUE.sub(" ", before).rpartition("\n")[2]
    return _mentions_secret(line)


def _has_secret_caption(text: str, end: int) -> bool:
    """Tell whether a comment or label after an argument calls it secret: `"x"), // API key`."""
    caption = CAPTION.match(text, end)
    return caption is not None and _mentions_secret(caption[1])


def _mentions_secret(line: str) -> bool:
    """Tell whether a line has a word such as "token", with none such as "hash" after it."""
    words = list(SECRET_WORD.finditer(line))
    return bool(words) and not OTHER_WORD.search(line, words[-1].end())
