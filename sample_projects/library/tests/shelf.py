"""One book and one loan for the tests to share."""

from datetime import date

from lending.catalog import Copy, Title
from lending.loans import Loan
from lending.members import Member

ATLAS = Title("9780000000002", "An Atlas of Rivers")
COPY = Copy("B-1", ATLAS)
ADULT = Member("A-1")
JUNIOR = Member("J-1", junior=True)
LOAN = Loan(COPY, ADULT, due=date(2024, 3, 1))
