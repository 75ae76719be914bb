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
    """A pasted task's id is a hash, which tells a person nothing."""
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
    return ref_name(ref).rstrip("/").rpartition("/")[2] or ref


def sibling(task_id: str, beside: str) -> str:
    """Leave out the spec or tag of an id, where the task that it is shown beside shares it."""
    spec, _, own = task_id.rpartition("/")
    if spec and spec in (beside, beside.rpartition("/")[0]):
        return f"…/{own}"
    return task_name(task_id)


def short_list(refs: Sequence[str]) -> str:
    return listed([short(ref) for ref in refs], NAMED)


def edited(words: str, moves: Sequence[Move], subject: str | None) -> str:
    """Say what an edit did to its subject, and then what that did to the other items."""
    phrases = [words] if words else []
    others: dict[str, list[str]] = {"took out": [], "shortened": [], "brought in": [], "grew": []}
    parts = [move for move in moves if subject and move.ref.startswith(f"{subject}:")]
    if parts:  # A file, whose parts have moved together.
        parts += [move for move in moves if move.ref == subject]
        cost = sum(move.cost for move in parts)
        phrases.append(f"{'Dropped' if cost < 0 else 'Added'} {short(subject or '')} {cost:+,}")
    for move in (move for move in moves if move not in parts):
        if move.ref == subject:
            phrases.append(f"{_step(move)} {move.cost:+,}")
            continue
        lost = "took out" if move.after == "omitted" else "shortened"
        gained = "brought in" if move.before == "omitted" else "grew"
        others[lost if move.cost < 0 else gained].append(f"{short(move.ref)} {move.cost:+,}")
    phrases += [f"{verb} {listed(names, NAMED)}" for verb, names in others.items() if names]
    return " · ".join(phrases if moves else [*phrases, "no item changed"])


def size(packet: Packet) -> str:
    quoted = sum(bool(item.text) for item in packet.items)
    return f"{packet.used:,} {packet.unit} in {quoted:,} items"


def over_budget(packet: Packet) -> str:
    return f"Required and pinned items need {packet.used:,}. ] raises the budget, u undoes."


def _step(move: Move) -> str:
    name = short(move.ref)
    if move.after == "omitted":
        return f"Dropped {name}"
    if move.before == "omitted":
        return f"Added {name}" + ("" if move.after == "whole" else f" ({detail_name(move.after)})")
    if move.before == move.after:
        return f"Changed {name}"
    return f"{name} {detail_name(move.before)} → {detail_name(move.after)}"
