from dataclasses import dataclass

ADULT_LIMIT = 12
JUNIOR_LIMIT = 6


@dataclass(frozen=True)
class Member:
    card: str
    junior: bool = False


def loan_limit(member: Member) -> int:
    """Return how many copies a member may have at once."""
    return JUNIOR_LIMIT if member.junior else ADULT_LIMIT
