import unittest

import cart


class TotalTest(unittest.TestCase):
    def test_adds_lines(self):
        self.assertEqual(cart.total([(100, 2), (50, 1)]), 250)
