"""What a change may affect."""

from typing import Literal

from msgspec import Struct

from satchel.records.chains import abbreviated
from satchel.records.code import BlindSpot, Span

ImpactOrigin = Literal["declared", "inferred"]
FAR = 1000  # The distance given to results that are counted but not listed.


class ReachedPlace(Struct, frozen=True):
    """A place in a file that a change reaches."""

    path: str
    distance: int  # 0 is the change itself, and 1 is what uses it.
    chain: tuple[str, ...] = ()
    span: Span | None = None  # None where it may be any part of the file.
    weight: int = 0  # Of two at one distance, the one that takes more names goes first.
    source: str = ""  # The changed file that the chain starts from.


class Affected(Struct, frozen=True):
    """One task or file, with the chain that leads to it from the change."""

    ref: str  # A task's id, or a path.
    origin: ImpactOrigin
    chain: tuple[str, ...]
    link: str = ""  # For an inferred task: the ref that `satchel link` would declare on it.
    distance: int = 0
    about: str = ""  # For a task: its status and title.
    finished: bool = False  # For a task.

    @property
    def is_only_counted(self) -> bool:
        """Tell whether a screen leaves it out: a finished task that no declared link reaches."""
        return self.finished and self.origin == "inferred"

    @property
    def short_chain(self) -> str:
        """The chain on one line."""
        return "; ".join(abbreviated(self.chain))


class TestCommand(Struct, frozen=True):
    """A command that runs some tests with the project's own runner."""

    runner: str  # Such as "pytest"; "check" for the command in the settings.
    argv: tuple[str, ...]
    folder: str = ""  # Where it starts, from the root, with its `/`.
    tests: tuple[str, ...] = ()
    line: str = ""  # All of it for a POSIX shell, from the folder where the user stands.


class Impact(Struct, frozen=True):
    """The tasks, files and tests that a change may affect, and how sure that answer is.

    Tasks and files are listed nearest first, and tests likeliest first. Far ones are only counted.
    """

    changed: tuple[str, ...]
    tasks: tuple[Affected, ...]
    files: tuple[Affected, ...]
    tests: tuple[Affected, ...]
    gaps: tuple[str, ...]  # Blind spots. Coverage is complete when there are none.
    further_tasks: int = 0
    further_files: int = 0
    further_tests: int = 0
    blind_spots: tuple[BlindSpot, ...] = ()  # Every import that `gaps` only counts.
    commands: tuple[TestCommand, ...] = ()  # They run the likeliest tests.

    @property
    def coverage(self) -> str:
        """The statement that every answer ends with."""
        if not self.gaps:
            return "Coverage is complete."
        return f"Coverage is incomplete: {'; '.join(self.gaps)}. Run the full test suite."
