"""Sentences for the line above the keys."""

from collections.abc import Sequence

from satchel.actions.edit import Move
from satchel.records.packet import Packet
from satchel.records.text import listed

NAMED = 2  # Refs in one phrase; the rest are counted.


def short(ref: str) -> str:
    return ref.rstrip("/").rpartition("/")[2] or ref


def sibling(task_id: str, beside: str) -> str:
    """Leave out the spec or tag of an id, where the task that it is shown beside shares it."""
    spec, _, own = task_id.rpartition("/")
    return f"…/{own}" if spec and spec in (beside, beside.rpartition("/")[0]) else task_id


def short_list(refs: Sequence[str]) -> str:
    return listed([short(ref) for ref in refs], NAMED)


def edited(words: str, moves: Sequence[Move], subject: str | None) -> str:
    """Say what an edit did to its subject, and then what that did to the other items."""
    phrases = [words] if words else []
    others: dict[str, list[str]] = {"pushed out": [], "shortened": [], "brought in": [], "grew": []}
    for move in moves:
        if move.ref == subject:
            phrases.append(f"{short(move.ref)} {move.before} → {move.after} {move.cost:+,}")
            continue
        lost = "pushed out" if move.after == "omitted" else "shortened"
        gained = "brought in" if move.before == "omitted" else "grew"
        others[lost if move.cost < 0 else gained].append(f"{short(move.ref)} {move.cost:+,}")
    phrases += [f"{verb} {listed(names, NAMED)}" for verb, names in others.items() if names]
    return " · ".join(phrases if moves else [*phrases, "no item changed"])


def size(packet: Packet) -> str:
    omitted = sum(not item.text for item in packet.items)
    return f"{packet.task.id}, {packet.used:,} {packet.unit}, {omitted:,} omitted"


def over_budget(packet: Packet) -> str:
    return f"Required and pinned items need {packet.used:,}. ] raises the budget, u undoes."
