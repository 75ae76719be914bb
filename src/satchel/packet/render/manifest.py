"""The manifest: a packet as JSON, with the candidates that are out as well."""

import hashlib
from dataclasses import dataclass

from satchel.records.packet import Detail, Origin, Packet, Shape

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
    entries = (
        Entry(
            item.ref,
            item.candidate.kind,
            item.origin,
            item.detail,
            item.cost,
            item.candidate.reason,
            item.candidate.chain or (item.candidate.reason,),
            item.flags,
            item.candidate.path,
            item.runs if item.candidate.path else (),
            item.why_out,
        )
        for item in packet.items
    )
    budget = packet.budget
    return Manifest(
        VERSION,
        packet.task.id,
        packet.text,
        hashlib.sha256(packet.text.encode()).hexdigest(),
        Spent(budget.limit, packet.used, budget.unit, packet.unit != budget.unit),
        packet.shape,
        packet.principles,
        packet.warnings,
        tuple(entries),
        tuple(Nearby(item.ref, item.candidate.path, item.candidate.span) for item in packet.nearby),
    )
