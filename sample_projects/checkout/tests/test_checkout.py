import unittest

from src.checkout import charge


class CheckoutTest(unittest.TestCase):
    def test_charges_the_sum_of_the_basket(self):
        self.assertEqual(charge([1.25, 2.50]), 375)

    def test_an_empty_basket_is_free(self):
        self.assertEqual(charge([]), 0)
