"""Fuzzy matching in time linear in the text, whatever is typed."""

import re
from collections.abc import Sequence


def best_matches(query: str, names: Sequence[str]) -> list[int]:
    """Return the positions of the names that hold each word's letters in order, best first.

    A word that stands unbroken beats a scattered one, most of all where it starts a file's or a
    symbol's own name. Among equals the shorter name wins.
    """
    words = query.casefold().split()
    if not words:
        return list(range(len(names)))
    patterns = [re.compile("".join(map(_up_to, word)), re.DOTALL) for word in words]
    matching = list(enumerate(map(str.casefold, names)))
    for pattern in patterns:
        # This runs for every name on each key press, so the pairs are kept and not unpacked.
        matching = [pair for pair in matching if pattern.match(pair[1])]
    ranked = []
    for position, name in matching:
        penalty = sum(_penalty(word, name) for word in words)
        ranked.append((penalty, len(name), position))
    return [position for _, _, position in sorted(ranked)]


def _up_to(letter: str) -> str:
    """Return a regex that reads up to and including the next `letter`, and never backtracks."""
    return f"[^{re.escape(letter)}]*+{re.escape(letter)}"


def _penalty(word: str, name: str) -> int:
    """Score how badly a name matches a word whose letters it holds in order.

    An unbroken match scores from 0 to 3, and a scattered one 4 plus the letters in its gaps.
    """
    start = name.rfind(word)
    if start < 0:
        return 4 + _stretch(word, name) - len(word)
    in_last_part = start + len(word) > max(name.rfind("/"), name.rfind("::"))
    starts_a_word = start == 0 or not name[start - 1].isalnum()
    return (0 if in_last_part else 2) + (0 if starts_a_word else 1)


def _stretch(word: str, name: str) -> int:
    """Return the length of the first stretch of `name` that holds the letters, trimmed to fit."""
    end = -1
    for letter in word:
        end = name.index(letter, end + 1)
    start = end + 1
    for letter in reversed(word):
        start = name.rindex(letter, 0, start)
    return end + 1 - start
