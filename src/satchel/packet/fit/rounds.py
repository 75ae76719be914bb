"""The policy of fit: who gets room first, and how much.

Each item belongs to one `Group`. `ROUNDS` runs from top to bottom, and each round offers some
groups a part of the room. If items were simply filled in order of importance, one long item would
starve all those below it. So a group's first rounds are capped, and it gets more in a later round
once the others have had a turn.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from msgspec import Struct

from satchel.packet.fit import sharing
from satchel.packet.fit.allocator import RULES_SHARE, Allocator
from satchel.records.packet import Candidate, Detail, Item, Tier


class Group(Enum):
    """Items that the rounds treat alike."""

    URGENT = auto()  # Blockers, failing evidence and conflicts.
    TASK = auto()
    RULES = auto()
    PINS = auto()  # Those with no detail set by hand.
    EXCERPTS = auto()  # Pins that a person set to an excerpt.
    OUTCOMES = auto()  # With decisions.
    PARENTS = auto()  # An epic is long and mostly about its other children, so it gets less.
    NOTES = auto()
    FILES = auto()  # The files in the task's scope.
    NAMED_FILES = auto()  # Documents and settings files that the task's text names.
    SCOUTED = auto()
    NAMED_UNITS = auto()  # Code that the task names or quotes.
    GUESSES = auto()
    WEAK_GUESSES = auto()  # They may be listed under Nearby, but no round quotes them.
    UNSHARED = auto()  # Nested rules, which other items bring, and details set by hand.


class Round(Struct, frozen=True):
    """One turn in which some groups share a pool of room.

    The pool is the smaller of the two limits. `how` is one of the functions in `sharing`.
    """

    who: tuple[Group, ...]
    how: Callable[[Allocator, Sequence[Item], int], None]
    of_what_is_left: float = 1
    of_the_budget: float = 1  # For all that these items hold beyond their minimums.


LINKED = (Group.OUTCOMES, Group.NOTES, Group.FILES, Group.NAMED_FILES)
DECLARED = (Group.PARENTS, *LINKED)
UNDECLARED = (Group.SCOUTED, Group.NAMED_UNITS, Group.GUESSES, Group.WEAK_GUESSES)

ROUNDS = (
    # What is required.
    Round((Group.URGENT,), sharing.share_evenly, of_what_is_left=1 / 2, of_the_budget=1 / 4),
    Round((Group.TASK,), sharing.whole_if_short_body),
    Round((Group.TASK,), sharing.share_evenly, of_the_budget=1 / 2),
    Round((Group.RULES,), sharing.whole_if_all_fit, of_the_budget=RULES_SHARE),
    Round((Group.RULES,), sharing.best_first, of_the_budget=RULES_SHARE),
    # Pins. One that is too large leaves half of the room to all that follows.
    Round((Group.PINS,), sharing.name_each, of_what_is_left=1 / 2),
    Round((Group.PINS,), sharing.whole_smallest_first),
    Round((Group.EXCERPTS,), sharing.half_of_each),
    Round((Group.PINS,), sharing.share_evenly, of_what_is_left=1 / 2),
    # What is declared. A link is at least named before any guess gets room.
    Round((Group.OUTCOMES, Group.PARENTS), sharing.whole_if_small),
    Round((Group.OUTCOMES,), sharing.share_evenly, of_what_is_left=1 / 2),
    Round((Group.PARENTS,), sharing.share_evenly, of_what_is_left=1 / 5),
    Round(DECLARED, sharing.whole_if_small),
    Round(DECLARED, sharing.name_each),
    Round(
        (Group.OUTCOMES, Group.NOTES, Group.FILES), sharing.whole_in_order, of_what_is_left=2 / 3
    ),
    Round((Group.NAMED_FILES,), sharing.whole_smallest_first, of_the_budget=1 / 2),
    Round(LINKED, sharing.share_evenly, of_what_is_left=1 / 3),
    # What was found. In little room, a list of places is worth more than one quoted guess.
    Round((Group.SCOUTED,), sharing.list_nearby, of_what_is_left=1 / 40),
    Round((Group.SCOUTED,), sharing.best_first),
    Round((Group.NAMED_UNITS,), sharing.best_first, of_what_is_left=2 / 3),
    Round(UNDECLARED, sharing.list_nearby, of_what_is_left=1 / 4),
    Round((Group.FILES, Group.NAMED_UNITS, Group.GUESSES), sharing.best_first),
    Round(UNDECLARED, sharing.list_nearby),
    # What is still left goes to whatever a person asked for and was cut.
    Round((Group.PINS, Group.URGENT, *DECLARED), sharing.share_evenly),
)


def give_minimums(room: Allocator, items: Iterable[Item]) -> None:
    """Place what no budget can take away: required items, and details set by hand."""
    for item in items:
        detail = item.choice.detail if item.choice else None
        if detail or item.required:
            _give_minimum(room, item, detail)


def _give_minimum(room: Allocator, item: Item, by_hand: Detail | None) -> None:
    """Give an item the detail that was set by hand, but a required one no less than its core."""
    candidate = item.candidate
    is_uncuttable_task = item.required and candidate.kind == "task" and not candidate.units
    if by_hand == "whole" or is_uncuttable_task:
        room.force(item, "whole")
    elif by_hand == "excerpt":
        room.force(item, "excerpt", (*candidate.core, *candidate.units[:1]))
    elif item.required and candidate.core:
        room.force(item, "excerpt", candidate.core)
    elif by_hand == "outline":
        room.force(item, "outline", candidate.outline)
    else:
        room.force(item, "pointer")


def share_room(room: Allocator, items: Iterable[Item], *, declared_only: bool = False) -> None:
    """Run the rounds. With `declared_only`, no guess gains anything, and Nearby stays as it is."""
    groups: dict[Group, list[Item]] = defaultdict(list)
    for item in items:
        if not (declared_only and item.origin == "inferred"):
            groups[group_of(item)].append(item)
    if declared_only:
        for group in UNDECLARED:
            groups[group].clear()
    for turn in ROUNDS:
        members = [item for group in turn.who for item in groups[group]]
        if members:
            turn.how(room, members, _pool(room, turn, members))


def _pool(room: Allocator, turn: Round, members: Sequence[Item]) -> int:
    """Return the room that a round may give to its members."""
    held = sum(item.cost - room.minimums.get(item.ref, 0) for item in members if item.text)
    pool = min(room.left * turn.of_what_is_left, room.budget * turn.of_the_budget - held)
    return max(0, int(pool))


def group_of(item: Item) -> Group:
    """Return the group in whose rounds an item gets room. A person's choice outranks all else."""
    if item.choice and item.choice.detail:
        return Group.EXCERPTS if item.choice.detail == "excerpt" else Group.UNSHARED
    if item.choice or item.candidate.tier == Tier.PINNED:
        return Group.PINS
    if item.required and item.candidate.kind == "rule":
        return Group.RULES
    return _usual_group(item.candidate)


def _usual_group(candidate: Candidate) -> Group:
    """Return the group of a candidate that is neither pinned nor a required rule."""
    if candidate.kind == "task":
        return Group.TASK
    if candidate.kind == "rule" and candidate.tier == Tier.INFERRED:
        return Group.UNSHARED
    if candidate.kind == "parent" and candidate.tier == Tier.OUTCOMES:
        return Group.PARENTS
    if is_named_file(candidate):
        return Group.NAMED_FILES
    if candidate.named and candidate.tier == Tier.INFERRED:
        return Group.NAMED_UNITS
    return BY_TIER[candidate.tier]


def is_named_file(candidate: Candidate) -> bool:
    """Tell whether a candidate is a whole file that the task's text names."""
    return candidate.named and candidate.tier in (Tier.DECISIONS, Tier.NOTES, Tier.SCOPE)


# The group of an item that `group_of` has no special case for.
BY_TIER = {
    Tier.REQUIRED: Group.URGENT,
    Tier.OUTCOMES: Group.OUTCOMES,
    Tier.DECISIONS: Group.OUTCOMES,
    Tier.NOTES: Group.NOTES,
    Tier.SCOPE: Group.FILES,
    Tier.SCOUTED: Group.SCOUTED,
    Tier.INFERRED: Group.GUESSES,
    Tier.NEARBY: Group.WEAK_GUESSES,
}
