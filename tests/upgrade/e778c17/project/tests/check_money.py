import unittest

from src.money import cents


class Cents(unittest.TestCase):
    def test_one(self):
        self.assertEqual(cents(1), 100)
