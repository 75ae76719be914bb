import unittest
from datetime import date

from lending.errors import Refused
from lending.loans import lend, renew

from tests.shelf import ADULT, COPY, JUNIOR, LOAN

TODAY = date(2024, 3, 1)


class LoansTest(unittest.TestCase):
    def test_a_loan_lasts_three_weeks(self):
        self.assertEqual(lend(COPY, ADULT, [], TODAY).due, date(2024, 3, 22))

    def test_a_copy_is_lent_once(self):
        self.assertRaises(Refused, lend, COPY, JUNIOR, [LOAN], TODAY)

    def test_a_third_renewal_is_refused(self):
        twice = renew(renew(LOAN, TODAY), TODAY)
        self.assertRaises(Refused, renew, twice, TODAY)
