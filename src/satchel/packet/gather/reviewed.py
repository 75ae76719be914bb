"""Limit a packet to what a person has already reviewed.

Choosing an agent can turn rule files into pointers, which frees room. Without this limit, that room
would fill with text that the person has not seen.
"""

from msgspec.structs import replace

from satchel.packet.gather.collector import Collector
from satchel.records.code import Unit
from satchel.records.packet import Candidate, Reviewed, Tier


def limit_to_reviewed(collector: Collector) -> None:
    """Let no item grow, and no new one be quoted. Rules are exempt: they depend on the agent."""
    reviewed = {seen.ref: seen for seen in collector.request.reviewed}
    if not reviewed:
        return
    for ref, candidate in collector.candidates.items():
        if candidate.kind != "rule" and candidate.max_detail != "omitted":
            collector.candidates[ref] = _limited(candidate, reviewed.get(ref))


def _limited(candidate: Candidate, seen: Reviewed | None) -> Candidate:
    """Cap a candidate at what was seen of it. One that was not seen is at most listed or named."""
    if not seen:
        if candidate.tier >= Tier.SCOUTED:
            return replace(candidate, tier=Tier.NEARBY)
        return replace(candidate, max_detail="pointer")
    if seen.detail == "whole":
        return candidate
    if seen.detail == "excerpt":
        units = tuple(Unit(*run, score=1) for run in seen.runs)
        return replace(candidate, max_detail="excerpt", units=units)
    return replace(candidate, max_detail=seen.detail)
