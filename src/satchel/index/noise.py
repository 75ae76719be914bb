"""Spot a text that may be thousands of stray tokens, and not code.

At the end of such a text tree-sitter tries every reading of it, which can take minutes and
gigabytes and cannot be interrupted. A false alarm only costs the start of a process.
"""

MOST_OPEN = 1000  # Brackets that are never closed.
OPENING, CLOSING = b"([{<", b")]}>"
NO_BRACKET = bytes(byte for byte in range(256) if byte not in OPENING + CLOSING)
SAMPLE, STRIDE = 256, 2048  # The first SAMPLE bytes of every STRIDE are looked at.
MOST_REPETITIVE = 2  # Samples that may have too few different bytes.
FEWEST_DISTINCT = 16  # Different bytes in a sample. Code has about twice as many.
NUMBERS = frozenset(b"0123456789abcdefxABCDEF,. \t\n")  # A table of them is no danger.


def may_be_noise(data: bytes) -> bool:
    """Tell whether a text leaves many brackets open, or has stretches of few distinct bytes."""
    brackets = data.translate(None, NO_BRACKET)
    closed = sum(map(brackets.count, CLOSING))
    opened = len(brackets) - closed
    if opened - closed > MOST_OPEN:
        return True
    repetitive = 0
    for start in range(0, len(data) - SAMPLE, STRIDE):
        distinct = set(data[start : start + SAMPLE])
        if len(distinct) < FEWEST_DISTINCT and not distinct <= NUMBERS:
            repetitive += 1
    return repetitive > MOST_REPETITIVE
