"""A command's words, read the way that most programs read them."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
LONGEST_WORD = 200  # Of a subcommand or a target. A longer word fits no form.


def row_for(table: Mapping[str, T], program: str) -> T | None:
    """Return the first row whose key lists `program`."""
    return next((value for key, value in table.items() if program in key.split()), None)


class Arguments:
    """A command's options and operands.

    `valued` lists the options that take a value. With `leading`, options end at the first operand.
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
                self.operands += [word, *rest] if leading else [word]
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self._add(name, next(rest, "") if name in takes_value and not equals else value)
            else:
                for at, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self._add(f"-{letter}", word[at:] or next(rest, ""))
                        break
                    self._add(f"-{letter}", "")

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.options.get(name, ()) if value]

    def match(self, forms: str | None) -> list[str] | None:
        """Match the forms of a row in the tables, and return the words of the first that fits."""
        if forms is None:
            return None
        for form in forms.split(";"):
            if (words := self._fit(form.split())) is not None:
                return words
        return None

    def _fit(self, form: Sequence[str]) -> list[str] | None:
        found, operands, anywhere = [], iter(self.operands), False
        for token in form:
            if token == "...":
                anywhere = True
                continue
            if token.startswith("-"):
                word = next((name for name in token.split("|") if name in self.options), None)
            else:
                tried = operands if anywhere else [next(operands, "")]
                word = next((each for each in tried if is_word(token, each)), None)
                anywhere = False
            if not word:
                return None
            found.append(word)
        return found

    def _add(self, name: str, value: str) -> None:
        self.options.setdefault(name, []).append(value)


def is_word(pattern: str, word: str) -> bool:
    return len(word) <= LONGEST_WORD and bool(re.fullmatch(pattern, word))
