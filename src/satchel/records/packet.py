"""The records that pass through the stages of making a packet.

A `Request` says what a person wants. Gathering turns it into `Gathered`, a list of `Candidate`s.
Fitting decides how much of each goes in, which makes it an `Item` of the `Packet`.
"""

from enum import IntEnum, StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from satchel.records.code import Anchor, Symbol, Unit
from satchel.records.settings import Budget
from satchel.records.tasks import Task

Origin = Literal["required", "declared", "scouted", "inferred", "manual"]
Detail = Literal["whole", "excerpt", "outline", "pointer", "omitted"]
Format = Literal["md", "xml"]
Shape = Literal["light", "standard", "governed"]
Section = Literal[
    "task", "rules", "map", "terms", "state", "notes", "source", "nearby", "evidence", "hints"
]

DETAILS: tuple[Detail, ...] = ("whole", "excerpt", "outline", "pointer", "omitted")
MINIMIZE = "principle-minimize-context"

# Each section's title and the kinds of item that it holds, in the order that a packet reads.
SECTIONS: dict[Section, tuple[str, tuple[str, ...]]] = {
    "task": ("Task", ("task", "parent", "field")),
    "rules": ("Rules", ("rule", "limits")),
    "map": ("Map", ("map",)),
    "terms": ("Terms", ("terms",)),
    "state": ("State", ("checkpoint", "blocker", "outcome", "plan", "related")),
    "notes": ("Decisions and notes", ("decision", "principle", "finding", "note")),
    "source": ("Source", ("code", "interface", "test", "diff")),
    "nearby": ("Nearby", ()),  # It lists items that are not quoted.
    "evidence": ("Evidence", ("evidence", "verify")),
    "hints": ("Hints, with no authority", ("chat",)),
}
SECTION_OF = {kind: section for section, (_, kinds) in SECTIONS.items() for kind in kinds}


class Tier(IntEnum):
    """Who gets room first."""

    REQUIRED = 1
    PINNED = 2
    OUTCOMES = 3
    DECISIONS = 4
    NOTES = 5
    SCOPE = 6
    SCOUTED = 7
    INFERRED = 8
    NEARBY = 9  # A guess too weak to quote. It is at most listed.


class Out(StrEnum):
    """Why fit left an item out, in the words that users see."""

    FOR_SIZE = "omitted for size"
    BY_HAND = "dropped by hand"
    QUOTED = "already quoted in another item"
    UNASKED = "goes in only by hand"
    UNNEEDED = "goes only with code that is not in the packet"
    UNLIKELY = "not likely enough to be worth its room"


class Choice(Struct, frozen=True):
    """A hand choice: a pin (no detail), a pin at a fixed detail, or a drop (`omitted`)."""

    ref: str
    detail: Detail | None = None
    refill: bool = False  # The room that this drop frees may go to the next best guesses.
    anchor: Anchor = ()  # Of a saved range of lines, to find them again when they move.


class Reviewed(Struct, frozen=True):
    """How much of one item a person has seen in a packet."""

    ref: str
    detail: Detail
    runs: tuple[tuple[int, int], ...]


class Request(Struct, frozen=True):
    """All that a person can say about a packet. Later choices win over earlier ones."""

    budget: Budget | None = None  # The settings' budget, where None.
    choices: tuple[Choice, ...] = ()
    agent: str | None = None
    shape: Shape | None = None  # Picked for the task, where None.
    format: Format = "md"
    declared_only: bool = False
    note: str = ""
    diff: str | None = None  # The revision to compare the work tree with.
    quote_rules: bool = False  # Even those that the agent would load by itself in this folder.
    reviewed: tuple[Reviewed, ...] = ()  # If any, no more is quoted than these, rules aside.


def is_refit(before: Request, after: Request) -> bool:
    """Tell whether two requests differ only in budget, format or choices.

    The candidates that were gathered for one then serve for the other.
    """
    refitted = replace(before, budget=after.budget, format=after.format, choices=after.choices)
    return refitted == after


class Candidate(Struct, frozen=True, eq=False):
    """Redacted text that a packet could hold. Every detail is a choice among its `lines`."""

    ref: str
    kind: str
    origin: Origin
    tier: Tier
    reason: str
    chain: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # stale, conflict, failed...
    path: str = ""  # The file whose lines these are; empty for text from elsewhere.
    lines: tuple[str, ...] = ()  # All of the file or text, with line ends.
    span: tuple[int, int] = (1, 0)  # The lines that `whole` means.
    units: tuple[Unit, ...] = ()  # What an excerpt picks from, best first.
    outline: tuple[Unit, ...] = ()
    symbols: tuple[Symbol, ...] = ()  # To say where a cut ends.
    core: tuple[Unit, ...] = ()  # What a required item keeps at any budget.
    repeats: tuple[Unit, ...] = ()  # Lines that an earlier candidate says; `name` is its ref.
    max_detail: Detail = "whole"  # The highest detail that it can get, unless pinned.
    brings: tuple[str, ...] = ()  # Refs that come with it: nested rules, or a function's head.
    serves: tuple[str, ...] = ()  # It is useful only if one of these refs is quoted.
    named: bool = False  # The task's text names it.
    likelihood: float = 0.0  # How likely the work is to need it. Nearby lists the likeliest.
    left_out: str = ""  # Why it cannot be packed at all: "not UTF-8 text".
    short: str = ""  # The shortest ref of its file, for cut marks.


class Quote(Struct, frozen=True):
    """A name or quoted string in the task, and where the project has it."""

    text: str
    places: tuple[tuple[str, int], ...]  # Each path and line. For a symbol, its definitions.
    everywhere: bool = False  # Every place matters, as for a message or a name to be changed.


class Gathered(Struct, frozen=True):
    """All that fit needs to know about a task and its project."""

    task: Task
    candidates: tuple[Candidate, ...]
    warnings: tuple[str, ...] = ()  # For the footer, most urgent first.
    unconsidered: tuple[str, ...] = ()  # Classes of material that exist, and were passed over.
    shape: Shape = "standard"
    quotes: tuple[Quote, ...] = ()
    unsearched: tuple[str, ...] = ()  # Code that inference could not look at, with the cause.
    conflicts: tuple[str, ...] = ()  # Those of the warnings that are conflicts.


# Not frozen: fit fills it in, and makes 2,000 of them on a key press.
class Item(Struct):
    """A candidate, and what became of it."""

    candidate: Candidate
    detail: Detail
    cost: int  # Its share of the budget; for an omitted item, an estimate.
    required: bool = False
    choice: Choice | None = None
    why_out: str = ""
    flags: tuple[str, ...] = ()  # The candidate's, and `redacted` if what it quotes is.
    text: str = ""  # Its block in the packet, heading included.
    runs: tuple[tuple[int, int], ...] = ()  # The candidate's lines that the block quotes.
    line: int = 0  # Where the block starts in the packet, from 0.

    @property
    def ref(self) -> str:
        return self.candidate.ref

    @property
    def section(self) -> Section:
        return SECTION_OF[self.candidate.kind]

    @property
    def origin(self) -> Origin:
        """Why it is in. A pin makes it `manual`, unless it was gathered as required."""
        pinned = self.choice and self.choice.detail != "omitted"
        if pinned and self.candidate.origin != "required":
            return "manual"
        return "required" if self.required else self.candidate.origin


class Packet(Struct, frozen=True):
    """The exact text, and every candidate's fate, in the order that the packet reads."""

    task: Task
    text: str
    items: tuple[Item, ...]
    budget: Budget
    used: int
    unit: str  # "chars", "tokens" or "estimated tokens".
    shape: Shape
    principles: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    nearby: tuple[Item, ...] = ()  # The items that Nearby lists, likeliest first.
    needs: Budget | None = None  # Set when over budget. Such a packet is shown, never sent.
