"""What a source file holds. Lines count from 1, and a range includes both its ends."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symbol:
    """A definition. Its range takes in the decorators and comments just above it."""

    name: str  # Qualified with dots: "Truncator.chars".
    kind: str  # function, class, type or constant.
    start: int
    end: int
    signature: tuple[int, int]  # The lines that an outline shows.


@dataclass(frozen=True, slots=True)
class Piece:
    """A run of whole lines: the unit that an excerpt keeps or cuts."""

    start: int
    end: int
    worth: float = 0.0  # The highest is kept first.
    inside: str = ""  # The symbol that it starts in the middle of, if any.
