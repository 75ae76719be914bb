"""How text is counted against a budget."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec import Struct

from satchel.records.errors import SatchelError
from satchel.records.settings import Budget

# What a byte of each class costs, in twentieths of a token. The weights imitate OpenAI's o200k
# and err high; docs/benchmarks.md gives the measured margin.
WEIGHTS = {b"a": 4, b"A": 13, b"0": 22, b" ": 1, b".": 17, b"u": 11}


def _class_of(byte: int) -> bytes:
    sign = chr(byte)
    if byte > 127:
        return b"u"
    if sign.isalpha():
        return b"a" if sign.islower() else b"A"
    if sign.isdigit():
        return b"0"
    return b" " if sign == " " else b"."


CLASSES = b"".join(map(_class_of, range(256)))


class Meter(Struct, frozen=True):
    unit: str
    count: Callable[[str], int]
    chars: int = 1  # About how many characters one unit holds.


def estimate_tokens(text: str) -> int:
    classes = text.encode().translate(CLASSES)
    return -(-sum(weight * classes.count(sign) for sign, weight in WEIGHTS.items()) // 20)


CHARS = Meter("chars", len)
ESTIMATE = Meter("estimated tokens", estimate_tokens, 4)


def meter_for(budget: Budget, tokenizer: str, root: Path) -> Meter:
    if budget.unit == "chars":
        return CHARS
    return _exact(tokenizer, root) if tokenizer else ESTIMATE


@cache
def _exact(name: str, root: Path) -> Meter:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise SatchelError(
            f"Counting with {name} needs the tokenizers package.",
            remedy="Install satchel with its `tokens` extra, or remove the tokenizer setting.",
        ) from error
    file = root / name
    try:
        found = (
            Tokenizer.from_file(str(file)) if file.is_file() else Tokenizer.from_pretrained(name)
        )
        found.truncation = found.padding = None
        ready = found.compile()
    except Exception as error:  # The library raises nothing narrower.
        raise SatchelError(
            f"Cannot load the tokenizer {name}: {error}",
            remedy="Name a tokenizer.json, or a model such as openai-community/gpt2.",
        ) from error
    return Meter("tokens", lambda text: len(ready.encode(text, add_special_tokens=False).ids), 4)
