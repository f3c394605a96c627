title: Stop using io/ioutil in {{item}}
goal: Replace each use of io/ioutil in {{item}} with its equivalent in io or os. Change nothing else.
forEach: services/*/
if: grep -rq io/ioutil {{item}}
scope: ["{{item}}"]
fix: gofmt -w {{item}}
verify:
  - if grep -rn io/ioutil {{item}}; then exit 1; fi
  - go test ./{{item}}/...
budget: {usd: 1, minutes: 15}
