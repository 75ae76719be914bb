import unittest

from lending.holds import Holds

from tests.shelf import ADULT, ATLAS, JUNIOR


class HoldsTest(unittest.TestCase):
    def test_the_oldest_hold_is_served_first(self):
        holds = Holds()
        holds.place(ATLAS, JUNIOR)
        self.assertEqual(holds.place(ATLAS, ADULT), 2)
        self.assertEqual(holds.take_next(ATLAS), JUNIOR)
