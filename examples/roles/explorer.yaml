agent: explorer
goal: Where is the bulk discount applied, and how is it rounded?
