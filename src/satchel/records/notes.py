"""Notes and rule files: the prose that a project keeps for those who work on it."""

from msgspec import Struct

RETIRED = ("superseded", "deprecated", "rejected")  # Statuses of notes that no longer hold.


class Note(Struct, frozen=True):
    """A Markdown file that can be linked by name. Other notes are given by path."""

    path: str
    name: str
    title: str
    kind: str = ""  # decision, convention, finding, principle, chat, or empty.
    status: str = ""
    applies_to: tuple[str, ...] = ()  # Task ids, labels, kinds of task or globs.
    superseded_by: tuple[str, ...] = ()
    conflicts_with: tuple[str, ...] = ()  # Filled in on both sides.


class Rule(Struct, frozen=True):
    """A rule file that governs a task or a path."""

    path: str
    reason: str  # "governs src/"
    loaded_by: tuple[str, ...] = ()  # Agents that read it by themselves at the project's root.
    written_for: str = ""  # The one agent or editor whose file this is; empty if it is for all.
    lines: tuple[int, int] | None = None  # The part that is rules, where not the whole file.
