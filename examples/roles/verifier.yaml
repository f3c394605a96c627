agent: verifier
goal: With `python3 server.py 8000` running, GET /?price=100&quantity=2 answers 200, and its body is 200.
