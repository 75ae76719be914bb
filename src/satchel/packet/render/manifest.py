"""The manifest: a packet as JSON, with the candidates that are out as well.

These classes are the published format, and `satchel pack --schema` is generated from them. They
have comments and no docstrings, since a docstring would become part of that schema.
"""

import hashlib
from dataclasses import dataclass

from satchel.records.packet import Detail, Item, Origin, Packet, Shape

VERSION = 1


@dataclass(frozen=True, slots=True)
class Spent:
    limit: int
    used: int
    unit: str  # "chars" or "tokens".
    estimated: bool


@dataclass(frozen=True, slots=True)
class Entry:
    ref: str
    kind: str
    origin: Origin
    detail: Detail
    cost: int  # For an omitted item, about what it would take.
    reason: str
    chain: tuple[str, ...]
    flags: tuple[str, ...]
    path: str  # Its file; empty if it has none.
    lines: tuple[tuple[int, int], ...]  # The runs of a file's lines that are quoted.
    why_out: str


@dataclass(frozen=True, slots=True)
class Nearby:
    ref: str
    path: str
    lines: tuple[int, int]


@dataclass(frozen=True, slots=True)
class Manifest:
    version: int
    task: str
    text: str
    digest: str
    budget: Spent
    shape: Shape
    principles: tuple[str, ...]
    warnings: tuple[str, ...]
    items: tuple[Entry, ...]
    nearby: tuple[Nearby, ...]


def manifest(packet: Packet) -> Manifest:
    budget = packet.budget
    nearby = (Nearby(item.ref, item.candidate.path, item.candidate.span) for item in packet.nearby)
    return Manifest(
        version=VERSION,
        task=packet.task.id,
        text=packet.text,
        digest=hashlib.sha256(packet.text.encode()).hexdigest(),
        budget=Spent(budget.limit, packet.used, budget.unit, estimated=packet.unit != budget.unit),
        shape=packet.shape,
        principles=packet.principles,
        warnings=packet.warnings,
        items=tuple(map(_entry, packet.items)),
        nearby=tuple(nearby),
    )


def _entry(item: Item) -> Entry:
    candidate = item.candidate
    return Entry(
        ref=item.ref,
        kind=candidate.kind,
        origin=item.origin,
        detail=item.detail,
        cost=item.cost,
        reason=candidate.reason,
        chain=candidate.chain or (candidate.reason,),
        flags=item.flags,
        path=candidate.path,
        lines=item.runs if candidate.path else (),
        why_out=item.why_out,
    )
