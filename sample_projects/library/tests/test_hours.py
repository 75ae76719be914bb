import unittest
from datetime import date

from lending.hours import next_open_day, open_days_between


class HoursTest(unittest.TestCase):
    def test_christmas_is_skipped(self):
        self.assertEqual(next_open_day(date(2024, 12, 25)), date(2024, 12, 27))

    def test_a_week_has_six_open_days(self):
        self.assertEqual(open_days_between(date(2024, 3, 1), date(2024, 3, 8)), 6)
