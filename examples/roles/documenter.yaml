agent: documenter
goal: Write a short README.md that shows how to call total and how to run the server.
verify: python3 -m unittest
scope: [README.md]
