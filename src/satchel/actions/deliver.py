"""Check that a packet will reach an agent whole.

A host cuts text that is over its limit, and does not tell the user. So such a packet is refused,
with a budget at which it would pass.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from satchel.actions.pack import Draft
from satchel.records.delivery import Limit
from satchel.records.errors import WouldBeCut
from satchel.records.packet import Packet

STEP = 100  # A budget that is named is a multiple of this.


def deliverable(draft: Draft, limits: Sequence[Limit], receiver: str) -> Packet:
    """Return a draft's packet if it is within one of the limits, one for each way of sending it.

    Otherwise raise OverBudget or WouldBeCut. `receiver` names the host in the message.
    """
    packet = draft.sendable()
    if _passes(packet, limits):
        return packet
    problem = f"{receiver} would cut this packet: {limits[-1].excess(packet.text)}."
    raise WouldBeCut(problem, _budget_that_passes(draft, limits))


def _passes(packet: Packet, limits: Sequence[Limit]) -> bool:
    return any(not limit.excess(packet.text) for limit in limits)


def _budget_that_passes(draft: Draft, limits: Sequence[Limit]) -> str:
    """Find the largest budget whose packet passes, by bisection; empty if there is none."""
    budget, best = draft.packet.budget, ""
    low, high = 1, budget.limit // STEP
    while low <= high:
        middle = (low + high) // 2
        tried = replace(budget, limit=middle * STEP)
        packet = draft.with_request(replace(draft.request, budget=tried)).packet
        if packet.needs:  # Too small for the required items.
            low = middle + 1
        elif _passes(packet, limits):
            low, best = middle + 1, str(tried)
        else:
            high = middle - 1
    return best
