agent: tester
goal: Test total with an empty cart and with a negative quantity.
verify: python3 -m unittest
scope: ["test_*.py"]
