goal: Add count(items) to cart.py, which returns how many units the cart holds.
verify: python3 -m unittest
requireEvidence: new_tests
