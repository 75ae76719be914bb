"""What a model picked for a task, as it is saved in the journal."""

from typing import Literal

from msgspec import Struct

from satchel.records.code import Anchor, Span

Purpose = Literal["edit", "read"]


class Pick(Struct, frozen=True):
    """A unit that a model picked. After an edit it is found again by its symbol or its lines."""

    purpose: Purpose
    path: str
    span: Span
    symbol: str
    anchor: Anchor
    reason: str  # The model's own words: redacted, and one bounded line.


class Scouting(Struct, frozen=True):
    """A model's answer for one task."""

    picks: tuple[Pick, ...]
    model: str  # Who answered; empty if the answer was pasted in.
    task_digest: str  # Of the text that the model saw.


def picks_key(task_id: str) -> str:
    """Return the journal's key for a task's picks."""
    return f"picks:{task_id}"
