agent: reviewer
base: HEAD~1
failOn: high
