"""Limit a packet to what a person has already reviewed.

Choosing an agent can turn rule files into pointers, which frees room. Without this limit, that room
would fill with text that the person has not seen.
"""

from msgspec.structs import replace

from satchel.packet.gather.collector import Collector
from satchel.records.code import Unit
from satchel.records.packet import Tier


def limit_to_reviewed(collector: Collector) -> None:
    """Let no item grow, and no new one be quoted. Rules are exempt: they depend on the agent."""
    reviewed = {seen.ref: seen for seen in collector.request.reviewed}
    if not reviewed:
        return
    for ref, candidate in collector.candidates.items():
        if candidate.kind == "rule" or candidate.most == "omitted":
            continue
        seen = reviewed.get(ref)
        if seen and seen.detail == "excerpt":
            units = tuple(Unit(*run, score=1) for run in seen.runs)
            candidate = replace(candidate, most="excerpt", units=units)
        elif seen and seen.detail != "whole":
            candidate = replace(candidate, most=seen.detail)
        elif not seen and candidate.tier >= Tier.SCOUTED:
            candidate = replace(candidate, tier=Tier.NEARBY)
        elif not seen:
            candidate = replace(candidate, most="pointer")
        collector.candidates[ref] = candidate
