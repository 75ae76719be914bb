import unittest

from lending.catalog import clean_isbn, search
from lending.errors import Refused

from tests.shelf import ATLAS


class CatalogTest(unittest.TestCase):
    def test_an_isbn_loses_its_dashes(self):
        self.assertEqual(clean_isbn("978-0-00-000000-2"), ATLAS.isbn)

    def test_a_wrong_check_digit_is_refused(self):
        self.assertRaises(Refused, clean_isbn, "9780000000003")

    def test_search_ignores_case_and_order(self):
        self.assertEqual(search([ATLAS], "rivers ATLAS"), [ATLAS])
