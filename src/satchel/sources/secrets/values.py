"""Grades how much a value looks like a secret, whatever its name and position.

`grade_of` first rules out what only stands for a secret, such as `${TOKEN}` or a path. It then
tells generated strings from passwords that people choose, and those from plain words.
"""

import re
from enum import IntEnum

from satchel.records.patterns import lazy_pattern


class Grade(IntEnum):
    """How much a value looks like a secret, from least to most.

    The weaker the evidence of its name or position, the higher the grade that a value must reach.
    """

    HARMLESS = 0  # A reference, a placeholder, a keyword or a sentence.
    WORDS = 1  # `swordfish`, `scram-sha-256`, `Uint8Array`: a weak password, or a name.
    MIXED = 2  # `hunter2`, `Tr0ub4dor&3`: what people choose as a password.
    RANDOM = 3  # What a program generates.


GRADED_LENGTH = 200  # Characters. Only this much of a value is examined.

# A value that is filled in later: `${NAME}`, `{{ name }}`, `%NAME%`, `<name>`.
TEMPLATE = lazy_pattern(
    r"\$\{|\$\([\w ]+[ )]|\{\{|\{%|<%|#\{|\{[\w.\[\]!:]*\}|%\(\w+\)|^\$\(|\\\(\w"
    r"|^\$+[A-Za-z_]\w*(?:$|[/:.$\[-])|^\$[\d@*]$|^%[\w.():]+%(?:$|[\\/])|^@[\w.]+@$|^__\w+__$"
    r"|^[<\[({].*[>\])}]$|^[<\[{]\w*$|^[a-z_]+\([A-Za-z_]+\)$"
)
# A place, or a secret that is encrypted: a URL, a path, a line and a column, `ENC[...]`.
ADDRESS = lazy_pattern(
    r"://|^[.~]{0,2}/[a-z_.-]+(?:/|$)|^[A-Za-z]:\\|^(?:arn|urn|vault|file|env|sha\d+)[:-]"
    r"|^[\w./-]+\.(?:[a-z]{2,4}|p12|properties)$(?<![\d-]\.[a-z]{4})|^[a-z][a-z_.-]*/[a-z_.-]{2}"
    r"|^\d+:\d+:|^ENC[(\[]|^\{cipher\}|^[\w.+-]+@[a-z-]+\.[a-z.]+$"
)
# A stand-in, a version, a keyword, a type, a colour or a pair of ports.
PLACEHOLDER = lazy_pattern(
    r"example|placeholder|change.?(?:me|this)|replace.?(?:me|this|with)|^your|[_-]your[_-]|dummy"
    r"|redacted|[_-]here$|xxx|\*\*\*|\.\.\.|…|^\W*$|^[~^<>=v]*\d+(?:\.[\dx]+)+"
    r"|^(?:true|false|yes|none|null|undefined|str|string|text|bytes|bool(?:ean)?|number|object"
    r"|value|required|optional|default|inherit|include|omit|same-origin|read|write|empty|unset"
    r"|(?:en|dis)abled?|auto|always|never|prompt|hidden|todo|requisite|sufficient"
    r"|bearer|basic|workspace:.*|catalog:.*"
    r"|pass(?:wor[dt]|wd|phrase)?|secret|token|#[\da-f]{6}|\\x\w\w)\W?$|^\d+:\d+$"
    r"|^\\(?:033|e|x1b)\[|^\d\*[a-z]+$",  # A terminal's colour, and a grammar's repetition.
    re.IGNORECASE,
)
# A class of characters, as in the pattern of a lexer's token.
REGULAR_EXPRESSION = lazy_pattern(r"\[[^\]]*(?:a-z|A-Z|0-9|\\[wdsWDS])|\\[wds][*+]")
FORMAT_FIELD = lazy_pattern(r"%[sdvqr](?![a-z\d])")
# What tells a message or a label from a passphrase: its small words, or else its capital and signs.
SMALL_WORD = lazy_pattern(r"\b(?:a|an|the|is|are|be|to|of|or|and|for|in|not|no|if|your|must)\b")
LABEL = lazy_pattern(r"^[^a-z]|[.:?!,]$|[(=<{/-]")
NUMBERED_PHRASE = lazy_pattern(
    r"(?i)(?!.*(?:pass|secret|token|key))(?:[a-z]+ ){1,5}[a-z]*\d\d+[!?#$*]?"
)
# A word in the Latin, Greek or Cyrillic alphabet. In other scripts it may be a whole sentence.
ALPHABETIC = lazy_pattern(r"[\x00-\u052f]+")
PASSWORD_LABEL = lazy_pattern(
    r"(?i)contraseña|hasło|lösenord|şifre|jelszó|parolă|slaptažodis|lykilorð|парол|лозинка|κωδικ"
)
# Names that hold digits, and so would pass for passwords.
NAME = lazy_pattern(
    r"(?:(?:[A-Za-z]++\d*+[A-Za-z]?|\d++)(?:[_.:/-]++|$)){2,}+"  # scram-sha-256
    r"|_*[A-Za-z][a-z]++\d*+(?:[A-Z]++[a-z]*+\d*+)*(?<=[a-z]{3})"  # Uint8Array
    r"|(?i:(?:sha|md|base|u?int|float|bytes|utf|aes|argon|pbkdf|oauth|ed|[hrep]s|x)\d+[a-z]{0,3}"
    r"|(?:password|secret|token|key)\d)"
)
EXPRESSION = lazy_pattern(
    r"[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]+)+(?:!?$|[(\[])|[A-Za-z_]{3}\w*!?[(\[]"
)


def grade_of(value: str) -> Grade:
    """Grade a value, given without its quotes."""
    value = value[:GRADED_LENGTH]
    if len(value) < 4:
        return Grade.HARMLESS
    is_random = looks_random(value)
    if _is_stand_in(value, is_random):
        return Grade.HARMLESS
    if " " in value:
        return Grade.WORDS if _is_passphrase(value) else Grade.HARMLESS
    if is_random:
        return Grade.RANDOM if len(value) >= 16 else Grade.MIXED
    if _mixes_letters_and_symbols(value):
        return Grade.MIXED
    if value.isascii() or (ALPHABETIC.fullmatch(value) and not PASSWORD_LABEL.search(value)):
        return Grade.WORDS
    return Grade.HARMLESS  # A label, in another language.


def _is_passphrase(words: str) -> bool:
    """Tell `correct horse staple` and `Blue Horse 42!` from a sentence or a label."""
    if SMALL_WORD.search(words):
        return False
    return not LABEL.search(words) or bool(NUMBERED_PHRASE.fullmatch(words))


def _is_stand_in(value: str, is_random: bool) -> bool:
    """Tell whether a value is a template, an address, a regular expression or a placeholder.

    A generated secret can resemble these by chance, so most count for less if it is random.
    """
    if TEMPLATE.search(value) or ADDRESS.search(value):
        is_by_chance = is_random and _is_unmistakably_random(value)
        if not is_by_chance:
            return True
    if REGULAR_EXPRESSION.search(value):
        return True
    if not is_random and FORMAT_FIELD.search(value):
        return True
    is_long_and_random = is_random and len(value) >= 32
    return not is_long_and_random and bool(PLACEHOLDER.search(value))


def _mixes_letters_and_symbols(value: str) -> bool:
    """Tell `hunter2` from a plain word, and from a name with digits such as `sha256`."""
    if len(value) < 6 or not any(map(str.isalpha, value)):
        return False
    core = value.strip("*+=?~$&")  # At either end, these are punctuation or operators.
    core = re.sub(r"^([a-z]+)!$", r"\1", core)
    return bool(re.search(r"[\d!@#$%^&*+=?~]", core)) and not NAME.fullmatch(core)


def _is_unmistakably_random(value: str) -> bool:
    """Tell whether a value is so jumbled that it can resemble a path or a variable only by chance.

    It must be long, and have either many different signs or frequent changes between lower case,
    capitals and digits.
    """
    if len(value) < 24 or re.search(r"[ {:<.\\]|/[a-z]{4,}/|^ENC|^sha\d|^\$\(\w+\)", value):
        return False
    many_signs = len(set(value) & set("!@#$%^&*(+=")) > 3
    changes = re.findall(r"[a-z][A-Z]|\d[A-Za-z]", value)
    return many_signs or len(changes) > len(value) / 6


def looks_random(value: str) -> bool:
    """Tell a generated string from a name or a phrase, which is mostly pronounceable words."""
    value = value[:GRADED_LENGTH]
    if len(value) < 12 or len(set(value)) < 7:
        return False
    if _is_separated_words(value):
        return False
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    odd = [piece for piece in pieces if not _is_pronounceable(piece.lower())]
    most_pieces_are_odd = len(odd) >= max(4, len(pieces) / 2)
    return most_pieces_are_odd or sum(map(len, odd)) > len(value) / 2


def _is_separated_words(value: str) -> bool:
    """Tell whether a value is words or numbers between separators, as `oauth2_client_id` is."""
    if re.fullmatch(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,3}(?:[_.:/-]+|$)){2,}+|[\d\W_]+", value):
        return True
    # Short versions may stand between the words, as in `v2-deps-x86_64-cache`.
    parts = re.split(r"[_.:/-]", value)
    words = [part.lower() for part in parts if re.fullmatch(r"[a-z]{4,}|[A-Z]{4,}", part)]
    return sum(map(_is_pronounceable, words)) > 1 and max(map(len, parts)) < 16


def _is_pronounceable(piece: str) -> bool:
    """Tell whether a piece could be a word: it has many vowels, or no five consonants in a row."""
    vowels = sum(letter in "aeiouy" for letter in piece)
    if len(piece) < 3 or not vowels:
        return False
    return vowels > 0.3 * len(piece) or not re.search(r"[^aeiouy]{5}", piece)


def is_expression(word: str) -> bool:
    """Tell whether a word without quotes reads as code: `settings.SECRET_KEY` or `read(file)`."""
    expression = EXPRESSION.match(word)
    if not expression or looks_random(expression[0]):
        return False
    return not (_is_unmistakably_random(word) and looks_random(word))
