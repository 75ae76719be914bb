import unittest
from datetime import date

from lending.notices.overdue import overdue_email, overdue_text

from tests.shelf import ATLAS, LOAN

TODAY = date(2024, 3, 5)


class NoticesTest(unittest.TestCase):
    def test_the_email_states_the_fine(self):
        self.assertIn("The fine so far is 1.00.", overdue_email(LOAN, TODAY))

    def test_the_text_names_no_title(self):
        self.assertNotIn(ATLAS.name, overdue_text([LOAN], TODAY))
