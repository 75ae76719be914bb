from dataclasses import dataclass

from lending.errors import Refused


@dataclass(frozen=True)
class Title:
    isbn: str
    name: str


@dataclass(frozen=True)
class Copy:
    barcode: str
    title: Title


def clean_isbn(typed: str) -> str:
    """Return the 13 digits of an ISBN, or refuse one whose check digit is wrong."""
    digits = [int(mark) for mark in typed if mark.isdigit()]
    total = sum(digits[0::2]) + 3 * sum(digits[1::2])
    if len(digits) != 13 or total % 10:
        raise Refused(f"{typed} is not an ISBN.")
    return "".join(map(str, digits))


def search(titles: list[Title], words: str) -> list[Title]:
    """Return the titles whose name holds every word."""
    wanted = words.casefold().split()
    return [title for title in titles if all(word in title.name.casefold() for word in wanted)]
