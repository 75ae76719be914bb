import unittest
from datetime import date

from lending.reports import monthly_totals

from tests.shelf import LOAN


class ReportsTest(unittest.TestCase):
    def test_totals_count_late_loans_and_fines(self):
        totals = monthly_totals([LOAN], date(2024, 3, 5))
        self.assertEqual(totals, {"open": 1, "late": 1, "owed": 100})
