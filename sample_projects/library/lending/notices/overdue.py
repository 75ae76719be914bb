from datetime import date

from lending.fines import days_late, fine
from lending.loans import Loan


def overdue_email(loan: Loan, today: date) -> str:
    """Word the email about one late loan."""
    late = f"{loan.copy.title.name} is {days_late(loan, today)} days late."
    owed = fine(loan, today)
    return f"{late} The fine so far is {owed // 100}.{owed % 100:02}." if owed else late


def overdue_text(loans: list[Loan], today: date) -> str:
    """Word one text message about all of a member's late loans."""
    count = sum(days_late(loan, today) > 0 for loan in loans)
    return f"Library: {count} of your loans are late. Please return or renew them."
