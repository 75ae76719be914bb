"""What a change may affect."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Affected:
    """One task or file, with the chain that leads to it from the change."""

    ref: str  # A task's id, or a path.
    origin: Literal["declared", "inferred"]
    chain: tuple[str, ...]
    link: str = ""  # For an inferred task: the ref that `satchel link` would declare on it.


@dataclass(frozen=True, slots=True)
class Impact:
    """Each list runs nearest first. The far ones are only counted."""

    changed: tuple[str, ...]
    tasks: tuple[Affected, ...]
    files: tuple[Affected, ...]
    tests: tuple[Affected, ...]
    gaps: tuple[str, ...]  # Blind spots. Coverage is complete when there are none.
    further_tasks: int = 0
    further_files: int = 0
    further_tests: int = 0

    @property
    def coverage(self) -> str:
        """The statement that every answer ends with."""
        if not self.gaps:
            return "Coverage is complete."
        return f"Coverage is incomplete: {'; '.join(self.gaps)}. Run the full test suite."
