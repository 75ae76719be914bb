"""What a source file holds. Lines count from 1, and a range includes both its ends."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

Span = tuple[int, int]  # A first and a last line.
ImportKind = Literal["static", "dynamic", "guess", "scope", "unparsed"]
Anchor = tuple[int, ...]  # A checksum of each line of a span.
Progress = Callable[[int, int], None]  # Told how many files are indexed, and how many are to do.


class Symbol(Struct, frozen=True):
    """A definition. Its range takes in the decorators and comments just above it."""

    name: str  # Qualified with dots: "Truncator.chars".
    kind: str  # function, class, type or constant.
    start: int
    end: int
    signature: Span  # The lines that an outline shows.


class Unit(Struct, frozen=True):
    """A whole thing in a file, such as a function, a type, a test or a section.

    A packet quotes all of a unit or none of it.
    """

    start: int
    end: int
    score: float = 0.0  # Where units compete for room, the highest goes first.
    name: str = ""  # Of the symbol or section that it is, or is a part of.
    kind: str = ""  # That symbol's kind; or imports, head, block, or empty for plain statements.
    head: Span | None = None  # For a block of a long function, the function's first lines.

    @property
    def span(self) -> Span:
        return self.start, self.end


class Import(Struct, frozen=True):
    """An import as written, before it is resolved to files.

    `names` pairs each name taken from the module with what this file calls it. The name "" is the
    module itself, and "*" is all that it offers. Its kind is one of:

    - `static`: an ordinary import statement.
    - `dynamic`: its module is computed at run time.
    - `guess`: it may not be an import at all, so it is no problem if it resolves to nothing.
    - `scope`: a namespace that the file can use without importing it.
    - `unparsed`: it stands for all the imports of a file that the parser gave up on.
    """

    module: str
    line: int
    names: tuple[tuple[str, str], ...] = ()
    kind: ImportKind = "static"


class Parsed(Struct, frozen=True):
    """What one file defines and needs. Symbols are in source order, each before its members."""

    symbols: tuple[Symbol, ...] = ()
    imports: tuple[Import, ...] = ()
    # Only in languages that reach a file through its namespace and not by its path:
    offers: tuple[tuple[str, str], ...] = ()  # Each namespace and name that it defines.
    mentions: tuple[tuple[str, int], ...] = ()  # Each name that it uses, and the first line.


class Edge(Struct, frozen=True):
    """A line of `source` that depends on `target`; both are files of the project."""

    source: str
    target: str
    line: int
    names: tuple[str, ...] = ()  # What it takes from the target; empty for the whole of it.
    aliases: tuple[str, ...] = ()  # What it calls each name, or the whole; "*" is every name.
    verb: str = "imports"  # Or "uses", where the line names a symbol and not the file.

    def __str__(self) -> str:
        name = f"::{self.names[0]}" if self.names else ""
        return f"{self.source}:{self.line} {self.verb} {self.target}{name}"


class BlindSpot(Struct, frozen=True):
    """An import that cannot be followed, so that impact may miss what it leads to."""

    path: str
    line: int
    kind: str  # dynamic, unresolved or unparsed.
