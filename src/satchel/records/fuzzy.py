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
    found = list(enumerate(map(str.casefold, names)))
    for pattern in patterns:
        found = [pair for pair in found if pattern.match(pair[1])]
    ranked = [(sum(_distance(word, name) for word in words), len(name), at) for at, name in found]
    return [at for _, _, at in sorted(ranked)]


def _up_to(letter: str) -> str:
    return f"[^{re.escape(letter)}]*+{re.escape(letter)}"


def _distance(word: str, name: str) -> int:
    at = name.rfind(word)
    if at < 0:
        return 4 + _stretch(word, name) - len(word)
    in_last_part = at + len(word) > max(name.rfind("/"), name.rfind("::"))
    starts_a_word = at == 0 or not name[at - 1].isalnum()
    return 2 * (not in_last_part) + (not starts_a_word)


def _stretch(word: str, name: str) -> int:
    """Measure the shortest run of `name` that holds the letters and ends as early as it can."""
    end = -1
    for letter in word:
        end = name.index(letter, end + 1)
    start = end + 1
    for letter in reversed(word):
        start = name.rindex(letter, 0, start)
    return end + 1 - start
