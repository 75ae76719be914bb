"""Count text against a budget: in characters, in estimated tokens, or with a real tokenizer."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec import Struct

from satchel.records.errors import SatchelError
from satchel.records.settings import Budget

# What a byte of each class costs, in twentieths of a token. The classes are lower case, upper case,
# digits, spaces, other ASCII, and the bytes of other characters. The weights imitate OpenAI's o200k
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


CLASSES = b"".join(map(_class_of, range(256)))  # A table for `bytes.translate`.


class Meter(Struct, frozen=True):
    """A way to count text, and the name of the unit that it counts in."""

    unit: str
    count: Callable[[str], int]
    chars: int = 1  # About how many characters one unit holds.


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens without a tokenizer, from how many bytes of each class it has."""
    classes = text.encode().translate(CLASSES)
    twentieths = sum(weight * classes.count(sign) for sign, weight in WEIGHTS.items())
    return (twentieths + 19) // 20  # Rounded up.


CHARS = Meter("chars", len)
ESTIMATE = Meter("estimated tokens", estimate_tokens, 4)


def meter_for(budget: Budget, tokenizer: str, root: Path) -> Meter:
    """Return the meter for a budget. Tokens are estimated unless a `tokenizer` is named."""
    if budget.unit == "chars":
        return CHARS
    return _exact(tokenizer, root) if tokenizer else ESTIMATE


@cache
def _exact(name: str, root: Path) -> Meter:
    """Load a tokenizer from a file under `root`, or else by the name of its model."""
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise SatchelError(
            f"Counting with {name} needs the tokenizers package.",
            remedy="Install satchel with its `tokens` extra, or remove the tokenizer setting.",
        ) from error
    file = root / name
    try:
        if file.is_file():
            tokenizer = Tokenizer.from_file(str(file))
        else:
            tokenizer = Tokenizer.from_pretrained(name)
        tokenizer.truncation = tokenizer.padding = None
        compiled = tokenizer.compile()
    except Exception as error:  # The library raises nothing narrower.
        raise SatchelError(
            f"Cannot load the tokenizer {name}: {error}",
            remedy="Name a tokenizer.json, or a model such as openai-community/gpt2.",
        ) from error
    return Meter("tokens", lambda text: len(compiled.encode(text, add_special_tokens=False).ids), 4)
