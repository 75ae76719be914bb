"""What things are called on screen, and the sentences of the status line."""

from collections.abc import Sequence

from satchel.actions.edit import Move
from satchel.actions.pasted import is_pasted
from satchel.records.packet import Detail, Packet
from satchel.records.text import listed

MOST_NAMED = 2  # Refs in one phrase; the rest are counted.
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
    """Return a ref as it is, or plain words for one that satchel made up.

    For example, `ENG-2#verify` is "how to verify", and a pasted task's id is "the task".
    """
    owner, _, part = ref.rpartition("#")
    if owner and part in PARTS:
        return PARTS[part]
    if not is_pasted(ref):
        return ref
    return f"the task#{part}" if owner else "the task"


def detail_name(detail: Detail) -> str:
    return "name only" if detail == "pointer" else detail


def short_ref(ref: str) -> str:
    """Name a ref without its folders."""
    return ref_name(ref).rstrip("/").rpartition("/")[2] or ref


def task_name_beside(task_id: str, beside: str) -> str:
    """Name a task that is shown beside another, without the prefix that they share.

    For example, `auth/2` is `…/2` beside `auth/1` or `auth`.
    """
    prefix, _, last_part = task_id.rpartition("/")
    if prefix and prefix in (beside, beside.rpartition("/")[0]):
        return f"…/{last_part}"
    return task_name(task_id)


def short_list(refs: Sequence[str]) -> str:
    """Name the first few refs briefly, and count the rest."""
    return listed([_shortest_name(ref) for ref in refs], MOST_NAMED)


def _shortest_name(ref: str) -> str:
    """Name a symbol without its file or class, and any other ref without its folders."""
    _, separator, symbol = ref.rpartition("::")
    return symbol.rpartition(".")[2] if separator else short_ref(ref)


def describe_edit(words: str, moves: Sequence[Move], subject: str | None = None) -> str:
    """Say what an edit did to the ref that it was about, and then to the other items.

    For example: "Added money.py +900 · took out plan.md -850". `words` come first, if any.
    """
    phrases = [words] if words else []
    if not moves:
        return " · ".join([*phrases, "no item changed"])
    of_subject = []
    others = []
    for move in moves:
        if subject and (move.ref == subject or move.ref.startswith(f"{subject}:")):
            of_subject.append(move)
        else:
            others.append(move)
    if subject and of_subject:
        phrases.append(f"{_describe_subject(subject, of_subject)} {_total(of_subject)}")
    return " · ".join([*phrases, *_describe_others(others)])


def packet_size(packet: Packet) -> str:
    quoted = sum(bool(item.text) for item in packet.items)
    return f"{packet.used:,} {packet.unit} in {quoted:,} items"


def over_budget_advice(packet: Packet) -> str:
    return f"Required and pinned items need {packet.used:,}. ] raises the budget, u undoes."


def _describe_subject(subject: str, moves: Sequence[Move]) -> str:
    """Say what became of one item, or of a file whose parts have moved together."""
    name = short_ref(subject)
    if len(moves) > 1 or moves[0].ref != subject:
        has_shrunk = sum(move.cost for move in moves) < 0
        return f"Dropped {name}" if has_shrunk else f"Added {name}"
    before, after = moves[0].before, moves[0].after
    if after == "omitted":
        return f"Dropped {name}"
    if before == "omitted":
        return f"Added {name}" if after == "whole" else f"Added {name} ({detail_name(after)})"
    if before == after:
        return f"Changed {name}"
    return f"{name} {detail_name(before)} → {detail_name(after)}"


def _describe_others(moves: Sequence[Move]) -> list[str]:
    """Return one phrase for each way in which items moved, with the losses first."""
    by_verb: dict[str, list[Move]] = {"took out": [], "shortened": [], "brought in": [], "grew": []}
    for move in moves:
        by_verb[_verb_for(move)].append(move)
    phrases = []
    for verb, group in by_verb.items():
        if group:
            names = short_list([move.ref for move in group])
            phrases.append(f"{verb} {names} {_total(group)}")
    return phrases


def _verb_for(move: Move) -> str:
    if move.cost < 0:
        return "took out" if move.after == "omitted" else "shortened"
    return "brought in" if move.before == "omitted" else "grew"


def _total(moves: Sequence[Move]) -> str:
    return f"{sum(move.cost for move in moves):+,}"
