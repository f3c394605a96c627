package report

import (
	"maps"
	"slices"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// caveats lists all that a reader must know before trusting a task that succeeded, given what its proof says.
func (t *Task) caveats(ofProof []string) []string {
	caveats := []string{}
	if !t.Status.OK() {
		return caveats
	}
	excused := map[string][]string{}
	for _, r := range t.Relaxed {
		excused[r.Setting] = append(excused[r.Setting], r.Test)
	}
	for _, setting := range slices.Sorted(maps.Keys(excused)) {
		caveats = append(caveats, setting+" excused "+plain.List(excused[setting], 300))
	}
	var flaky []string
	for _, check := range t.Checks {
		for _, test := range check.Tests {
			if test.Flaky && test.Outcome == session.TestPassed {
				flaky = append(flaky, test.ID())
			}
		}
	}
	if flaky != nil {
		caveats = append(caveats, "flaky, and passed only on a retry: "+plain.List(flaky, 300))
	}
	if len(t.Unexercised) > 0 {
		caveats = append(caveats, "no check opened "+plain.List(t.Unexercised, 300))
	}
	return append(caveats, ofProof...)
}
