"""A command's words, read the way that most programs read them."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def row(table: Mapping[str, T], program: str) -> T | None:
    """Return the first row whose key lists `program`."""
    return next((value for key, value in table.items() if program in key.split()), None)


class Arguments:
    """Options and operands. With `leading`, options end at the first operand."""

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

    def match(self, forms: str) -> str | None:
        """Return the words that fit one of the forms, as the tables write them."""
        for form in forms.split(";"):
            wanted = [token.split("|") for token in form.split()]
            options = [
                next((name for name in names if name in self.options), "")
                for names in wanted
                if names[0].startswith("-")
            ]
            operands = _fit([names for names in wanted if names[0][0] != "-"], self.operands)
            if all(options) and operands is not None:
                return " ".join(operands + options)
        return None

    def _add(self, name: str, value: str) -> None:
        self.options.setdefault(name, []).append(value)


def _fit(wanted: Sequence[Sequence[str]], operands: Sequence[str]) -> list[str] | None:
    found, rest, anywhere = [], iter(operands), False
    for names in wanted:
        if names[0] == "...":
            anywhere = True
            continue
        for word in rest:
            if any(_is(word, name) for name in names):
                found.append(word)
                break
            if not anywhere:
                return None
        else:
            return None
        anywhere = False
    return found


def _is(word: str, name: str) -> bool:
    head, star, tail = name.partition("*")
    return word.startswith(head) and word.endswith(tail) if star else word == name
