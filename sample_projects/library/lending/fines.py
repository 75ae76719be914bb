from datetime import date

from lending.loans import Loan

CENTS_PER_DAY = 25
MOST_PER_LOAN = 500


def days_late(loan: Loan, today: date) -> int:
    """Count the days since a loan was due; 0 if it is not late."""
    return max(0, (today - loan.due).days)


def fine(loan: Loan, today: date) -> int:
    """Return what a loan costs if it comes back today, in cents."""
    if loan.member.junior:
        return 0
    return min(days_late(loan, today) * CENTS_PER_DAY, MOST_PER_LOAN)


def balance(loans: list[Loan], today: date) -> int:
    """Return the fines on all of a member's loans, in cents."""
    return sum(fine(loan, today) for loan in loans)
