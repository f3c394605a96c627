agent: debugger
goal: A customer bought ten of one item and got no discount. Find out why, and fix it.
verify:
  - python3 -m unittest
  - python3 -c "import cart; assert cart.total([(100, 10)]) == 900"
