from dataclasses import dataclass, replace
from datetime import date, timedelta

from lending.catalog import Copy
from lending.errors import Refused
from lending.hours import next_open_day
from lending.members import Member, loan_limit

LOAN_PERIOD = timedelta(days=21)
MOST_RENEWALS = 2


@dataclass(frozen=True)
class Loan:
    copy: Copy
    member: Member
    due: date
    renewals: int = 0


def due_date(start: date) -> date:
    """Return the end of a loan period, which never falls on a closed day."""
    return next_open_day(start + LOAN_PERIOD)


def lend(copy: Copy, member: Member, open_loans: list[Loan], today: date) -> Loan:
    """Lend a copy that is on the shelf to a member who is under their limit."""
    if any(loan.copy == copy for loan in open_loans):
        raise Refused("That copy is already on loan.")
    if sum(loan.member == member for loan in open_loans) >= loan_limit(member):
        raise Refused("Please return a book before borrowing another.")
    return Loan(copy, member, due_date(today))


def renew(loan: Loan, today: date) -> Loan:
    """Start a new loan period from today."""
    if loan.renewals >= MOST_RENEWALS:
        raise Refused("This book has been renewed twice already.")
    return replace(loan, due=due_date(today), renewals=loan.renewals + 1)
