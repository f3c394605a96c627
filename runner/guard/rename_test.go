package guard

import (
	"fmt"
	"testing"
)

func TestRenamesIn(t *testing.T) {
	for goal, want := range map[string]string{
		"Rename Add to Sum.": "[{[Add] Sum}]",
		"rename the method `Set.Has()` in set.go to `Set.Contains()`": "[{[the method Has] Contains}]",
		"Rename a to b, c → d, and e\nto f. Then move g to h.":        "[{[a] b} {[c] d} {[e] f}]",
		"Rename größe to maß and switch the tests to pytest":          "[{[größe] maß}]",
		"Do not rename Add to Sum.":                                   "[]",
		"Rename whatever is unclear.\n\nMove Add to Sum":              "[]",
		"The renamed files lead to trouble":                           "[]",
	} {
		if got := fmt.Sprint(renamesIn(goal)); got != want {
			t.Errorf("%q has %s, want %s", goal, got, want)
		}
	}
}
