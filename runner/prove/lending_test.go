package prove

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"powermode/internal/session"
	"powermode/runner/workspace"
)

func TestLending(t *testing.T) {
	type use = workspace.LeftoverUse
	for name, c := range map[string]struct {
		leftovers map[string]use
		// The checks pass with all of passWith. They make those in makes, if they have all of makeWith.
		passWith, makes, makeWith string
		onlyIfMissed              bool
		want                      string
	}{
		"none is needed":   {leftovers: map[string]use{"dist": {}}, want: "true [] after 1"},
		"an input":         {leftovers: map[string]use{"gen": {Opened: true}}, passWith: "gen", want: "true [gen] after 2"},
		"stale output":     {leftovers: map[string]use{"dist": {Opened: true}}, passWith: "dist", makes: "dist", want: "false [] after 1"},
		"a stamp":          {leftovers: map[string]use{"done": {Stamp: true}}, passWith: "done", want: "false [] after 3"},
		"only looked for":  {leftovers: map[string]use{"static": {}}, passWith: "static", want: "true [static] after 4"},
		"configured first": {leftovers: map[string]use{"build": {Opened: true, Written: true}}, passWith: "build", want: "true [build] after 4"},
		"a bystander":      {leftovers: map[string]use{"gen": {Opened: true}, "out": {}}, passWith: "gen", want: "true [gen] after 3"},
		"stale output behind an input": {
			leftovers: map[string]use{"gen": {Opened: true}, "dist": {Opened: true, Written: true}},
			passWith:  "gen dist", makes: "dist", makeWith: "gen", want: "false [gen] after 3",
		},
		"not missed": {leftovers: map[string]use{"dist": {Opened: true}}, passWith: "dist", onlyIfMissed: true, want: "false [] after 1"},
		"missed":     {leftovers: map[string]use{"a/gen.h": {Opened: true}}, passWith: "a/gen.h", onlyIfMissed: true, want: "true [a/gen.h] after 2"},
	} {
		l, run, runs := lending{onlyIfMissed: c.onlyIfMissed}, checkRun{checks: []session.Check{{Excerpt: "no gen.h"}}}, 0
		for leftover := range c.leftovers {
			l.offered = append(l.offered, leftover)
		}
		has := func(names string) bool {
			return !slices.ContainsFunc(strings.Fields(names), func(name string) bool { return !slices.Contains(l.lent, name) })
		}
		for again := true; again; runs++ {
			run.green = has(c.passWith)
			l, again = l.after(run, c.leftovers, func(names []string) (absent []string) {
				for _, name := range names {
					if name != c.makes || !has(c.makeWith) {
						absent = append(absent, name)
					}
				}
				return absent
			})
		}
		if got := fmt.Sprint(run.green, l.lent, " after ", runs); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
