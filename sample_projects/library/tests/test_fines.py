import unittest
from dataclasses import replace
from datetime import date

from lending.fines import fine

from tests.shelf import JUNIOR, LOAN


class FinesTest(unittest.TestCase):
    def test_each_late_day_costs_25_cents(self):
        self.assertEqual(fine(LOAN, date(2024, 3, 5)), 100)

    def test_a_fine_stops_at_the_cap(self):
        self.assertEqual(fine(LOAN, date(2024, 9, 1)), 500)

    def test_juniors_pay_nothing(self):
        self.assertEqual(fine(replace(LOAN, member=JUNIOR), date(2024, 9, 1)), 0)
