"""Split a command's words into options and operands, and match them with the tables' forms.

Nothing here knows a particular program. It follows the conventions that most of them share.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
LONGEST_WORD = 200  # Of a subcommand or a target. A longer word fits no form.


def row_for(table: Mapping[str, T], program: str) -> T | None:
    """Return the first row whose key, a list of names with spaces between, has `program`."""
    return next((value for key, value in table.items() if program in key.split()), None)


class Arguments:
    """A command's options and operands.

    `valued` lists the options that take a value, with spaces between. With `leading`, options end
    at the first operand, as they do for a program that runs the rest of its words.

        given = Arguments(["-rf", "-t", "out", "a.py"], "-t")
        given.has("-r --recursive")  # True
        given.values("-t"), given.operands  # ["out"], ["a.py"]
    """

    def __init__(self, words: Sequence[str], valued: str = "", *, leading: bool = False) -> None:
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif not word.startswith("-") or word == "-":
                self.operands.append(word)
                if leading:
                    self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                if name in takes_value and not equals:
                    value = next(rest, "")
                self._add(name, value)
            else:
                self._add_short_options(word, takes_value, rest)

    def has(self, names: str) -> bool:
        """Tell whether any of some options, listed with spaces between, was given."""
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        """Return the values that were given for some options, listed with spaces between."""
        return [value for name in names.split() for value in self.options.get(name, ()) if value]

    def match(self, forms: str | None) -> list[str] | None:
        """Return the words that fit the first matching form of a row in the tables, or else None.

        The empty form matches with no words, so test the result against None.
        """
        if forms is None:
            return None
        for form in forms.split(";"):
            if (words := self._fit(form.split())) is not None:
                return words
        return None

    def _fit(self, form: Sequence[str]) -> list[str] | None:
        """Return the word that fits each token of one form; None if a token has none."""
        matched = []
        operands = iter(self.operands)
        may_skip = False
        for token in form:
            if token == "...":
                may_skip = True
                continue
            if token.startswith("-"):
                word = next((name for name in token.split("|") if name in self.options), None)
            else:
                tried = operands if may_skip else [next(operands, "")]
                word = next((operand for operand in tried if is_word(token, operand)), None)
                may_skip = False
            if not word:
                return None
            matched.append(word)
        return matched

    def _add_short_options(self, word: str, takes_value: list[str], rest: Iterator[str]) -> None:
        """Read a group such as `-xzf`. A value is what remains of the word, or the next word."""
        for end, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if name in takes_value:
                self._add(name, word[end:] or next(rest, ""))
                return
            self._add(name, "")

    def _add(self, name: str, value: str) -> None:
        self.options.setdefault(name, []).append(value)


def is_word(pattern: str, word: str) -> bool:
    """Tell whether a regex matches all of a word. A very long word, slow to test, never matches."""
    return len(word) <= LONGEST_WORD and bool(re.fullmatch(pattern, word))
