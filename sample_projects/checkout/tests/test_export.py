import unittest

from src.export import export_csv, export_row


class ExportTest(unittest.TestCase):
    def test_rounds_to_the_nearest_cent(self):
        _, amount = export_row("A-1", 1.239)
        self.assertEqual(amount, 124)

    def test_sorts_by_order_number(self):
        self.assertEqual(export_csv({"A-2": 2.50, "A-1": 1.25}), "A-1,125\nA-2,250\n")
