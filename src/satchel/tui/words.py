"""What things are called on screen, and the sentences of the line above the keys."""

from collections.abc import Sequence

from satchel.actions.edit import Move
from satchel.actions.pasted import is_pasted
from satchel.records.packet import Detail, Packet
from satchel.records.text import listed

NAMED = 2  # Refs in one phrase; the rest are counted.
# The parts that a packet adds to a task, by what follows the `#` in their refs.
PARTS = {
    "verify": "how to verify",
    "checkpoint": "last checkpoint",
    "blocked": "what blocks it",
    "reported": "reported checks",
    "limits": "access limits",
}


def task_name(task_id: str) -> str:
    """Name a task in a list. A pasted task's id is a hash, which tells a person nothing."""
    return "pasted" if is_pasted(task_id) else task_id


def task_phrase(task_id: str) -> str:
    """Name a task inside a sentence."""
    return "the pasted task" if is_pasted(task_id) else task_id


def ref_name(ref: str) -> str:
    """Return a ref, or plain words for one that only satchel would make up."""
    owner, _, part = ref.rpartition("#")
    if part in PARTS and owner:
        return PARTS[part]
    return f"the task{ref[len(owner) :] if owner else ''}" if is_pasted(ref) else ref


def detail_name(detail: Detail) -> str:
    return "name only" if detail == "pointer" else detail


def short(ref: str) -> str:
    """Name a ref without its folders."""
    return ref_name(ref).rstrip("/").rpartition("/")[2] or ref


def sibling(task_id: str, beside: str) -> str:
    """Leave out the spec or tag of an id, where the task that it is shown beside shares it."""
    spec, _, own = task_id.rpartition("/")
    if spec and spec in (beside, beside.rpartition("/")[0]):
        return f"…/{own}"
    return task_name(task_id)


def short_list(refs: Sequence[str]) -> str:
    """List a few refs in the fewest words: a symbol goes by its own name."""
    names = [
        ref.rpartition("::")[2].rpartition(".")[2] if "::" in ref else short(ref) for ref in refs
    ]
    return listed(names, NAMED)


def describe_edit(words: str, moves: Sequence[Move], subject: str | None = None) -> str:
    """Say what an edit did to the ref that it was about, and then to the other items."""
    phrases = [words] if words else []
    if not moves:
        return " · ".join([*phrases, "no item changed"])
    own = [move for move in moves if subject and f"{move.ref}:".startswith(f"{subject}:")]
    if subject and own:
        phrases.append(_describe_subject(subject, own))
    others: dict[str, list[Move]] = {"took out": [], "shortened": [], "brought in": [], "grew": []}
    for move in moves:
        if move not in own:
            others[_verb_for(move)].append(move)
    for verb, group in others.items():
        if group:
            phrases.append(f"{verb} {short_list([move.ref for move in group])} {_total(group)}")
    return " · ".join(phrases)


def packet_size(packet: Packet) -> str:
    quoted = sum(bool(item.text) for item in packet.items)
    return f"{packet.used:,} {packet.unit} in {quoted:,} items"


def over_budget_advice(packet: Packet) -> str:
    return f"Required and pinned items need {packet.used:,}. ] raises the budget, u undoes."


def _describe_subject(subject: str, own: Sequence[Move]) -> str:
    """The subject is one item, or a file whose parts have moved together."""
    name, move = short(subject), own[0]
    if len(own) > 1 or move.ref != subject:
        phrase = f"{'Dropped' if sum(each.cost for each in own) < 0 else 'Added'} {name}"
    elif move.after == "omitted":
        phrase = f"Dropped {name}"
    elif move.before == "omitted":
        phrase = f"Added {name}" + (
            "" if move.after == "whole" else f" ({detail_name(move.after)})"
        )
    elif move.before == move.after:
        phrase = f"Changed {name}"
    else:
        phrase = f"{name} {detail_name(move.before)} → {detail_name(move.after)}"
    return f"{phrase} {_total(own)}"


def _verb_for(move: Move) -> str:
    if move.cost < 0:
        return "took out" if move.after == "omitted" else "shortened"
    return "brought in" if move.before == "omitted" else "grew"


def _total(moves: Sequence[Move]) -> str:
    return f"{sum(move.cost for move in moves):+,}"
