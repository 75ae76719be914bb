"""A task, in the one form that every tracker's cards are read into.

A `Task` holds its card's text as `Part`s, and what the card points to as `Link`s. A tracker's
reader returns a `Batch` of tasks, with a `Problem` for whatever it could not make sense of.
"""

from typing import Literal

from msgspec import Struct

Status = Literal["todo", "doing", "done", "cancelled"]
Role = Literal["body", "criteria", "constraints", "plan", "outcome", "history", "field"]
LinkRole = Literal["file", "note", "slice"]
FINISHED: tuple[Status, ...] = ("done", "cancelled")
MEDIUM = 2  # The rank of a task that states no priority.


class Problem(Struct, frozen=True, omit_defaults=True):
    """Something wrong in a project's files. It is reported, and never fatal."""

    where: str  # "path:line"
    message: str
    whole_file: bool = False  # It casts doubt on every task of that file, such as a stale export.
    hides_tasks: bool = False  # It is about a file or a record that could not be read at all.

    @property
    def path(self) -> str:
        return self.where.rpartition(":")[0]


def not_read(where: str, cause: str, *, whole_file: bool = False) -> Problem:
    """Report a file or a record whose tasks are missing from the list."""
    return Problem(where, f"not read: {cause}", whole_file, hides_tasks=True)


class Priority(Struct, frozen=True):
    """A priority in its tracker's own word, with a rank that compares across trackers."""

    word: str
    rank: int  # From 0, the most urgent, to 4.


class Parked(Struct, frozen=True):
    """Why a tracker holds back a task that may wait for nothing."""

    reason: str  # In the tracker's word: "deferred", "blocked", "draft".
    until: float | None = None  # The time at which it lapses by itself.
    inherited: bool = True  # Whether it holds back the task's children too.


class Part(Struct, frozen=True):
    """One section or field of a card, quoted exactly.

    The role describes the text of a finished task. While a task is open, its `plan` and `outcome`
    parts are packed as body, because people often write the real instructions there.
    """

    role: Role
    heading: str  # Empty for text that stands under no heading.
    text: str
    borrowed: bool = False  # Quoted from a shared document, so it says nothing of this task alone.


class Link(Struct, frozen=True):
    """A ref that someone recorded on a task.

    A `file` is in the task's scope, and a `note` is packed whole if it fits. Of a `slice`, a
    document shared by many tasks, only the sections that bear on this task are packed.
    """

    role: LinkRole
    ref: str
    why: str = ""  # A few words, where "linked" says too little: "its user story".
    inherited: bool = True  # Whether the task's children get it too.
    where: str = ""  # Where it is written, if not on the card.


class Task(Struct, frozen=True):
    """A card. Trackers give other tasks' ids as written, and the board resolves them."""

    id: str
    title: str
    status: Status = "todo"
    tracker: str = "text"
    path: str = ""  # The file that holds it, relative to the project; empty for pasted text.
    line: int = 1
    parts: tuple[Part, ...] = ()
    criteria: tuple[str, ...] = ()
    parent: str | None = None
    depends_on: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()  # The nearest tasks that its format puts first; transitive.
    related: tuple[str, ...] = ()  # Loose links, which order nothing.
    links: tuple[Link, ...] = ()
    labels: tuple[str, ...] = ()
    kind: str = ""  # "bug", "feature" and so on, in lower case.
    optional: bool = False
    aliases: tuple[str, ...] = ()  # Other ids that it answers to, where they are unambiguous.
    priority: Priority | None = None
    parked: tuple[Parked, ...] = ()
    # Those of `depends_on` that hold nothing back, by the tracker's own account: a blocker that
    # an export calls closed but leaves out, say.
    satisfied: tuple[str, ...] = ()
    # What follows its tracker's close command, where that takes more than the id. It is empty
    # where the command could not be sure to close this task and no other.
    close_arguments: tuple[str, ...] | None = None
    fetched: float | None = None  # When, if it comes from the local copy of a live tracker.

    @property
    def rank(self) -> int:
        """Its priority, from 0, the most urgent, to 4, on one scale for every tracker."""
        return self.priority.rank if self.priority else MEDIUM

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    @property
    def brief_roles(self) -> tuple[Role, ...]:
        """The roles of the parts that say what is asked for."""
        asked: tuple[Role, ...] = ("body", "criteria", "constraints")
        return asked if self.finished else (*asked, "plan", "outcome")

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}" if self.path else self.id

    @property
    def description(self) -> str:
        """What the task set out to do, in its own words; empty if the title says it all."""
        own_parts = [part for part in self.parts if not part.borrowed]
        for role in ("body", "criteria"):
            text = "\n\n".join(part.text for part in own_parts if part.role == role)
            if text:
                return text
        return ""

    def text(self, *roles: Role) -> str:
        """Join the parts that have one of `roles`, without their headings."""
        return "\n\n".join(part.text for part in self.parts if part.role in roles)


class Batch(Struct, frozen=True):
    """What one tracker file, or one group of files, holds."""

    tasks: tuple[Task, ...] = ()
    problems: tuple[Problem, ...] = ()
