from datetime import date

from lending.fines import balance, days_late
from lending.loans import Loan


def monthly_totals(loans: list[Loan], today: date) -> dict[str, int]:
    """Count open and late loans, and the cents owed on them. No member can be told apart."""
    return {
        "open": len(loans),
        "late": sum(days_late(loan, today) > 0 for loan in loans),
        "owed": balance(loans, today),
    }
