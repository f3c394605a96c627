package prove

import (
	"path"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/runner/workspace"
)

// lending decides, run by run, which of the checkout's leftovers the checks get. It looks for those that they need
// and cannot make, since any other may be stale output that supplies a pass. The zero lending lends none.
type lending struct {
	// lent are in the next run, and offered are for one that fails without them.
	lent, offered []string
	// onlyIfMissed makes the offer only to a failure that may be for want of one.
	onlyIfMissed bool
	// doubted have just been taken back, to see whether the checks can do without. They could not without the needed.
	doubted, needed []string
	// without is the run that failed before the offer.
	without []session.Check
}

// after returns the lending for another run, if this one is not to stand. lacks says which paths its clone has not.
func (l lending) after(run checkRun, uses map[string]workspace.LeftoverUse, lacks func([]string) []string) (_ lending, again bool) {
	doubted, offered := l.doubted, l.offered
	l.doubted, l.offered = nil, nil
	if !run.green {
		missing := lacks(slices.Concat(doubted, offered))
		switch {
		case missing == nil:
			return l, false
		case doubted != nil:
			l.needed = slices.Concat(l.needed, missing)
		case l.onlyIfMissed && !mayMiss(run.checks, missing):
			return l, false
		default:
			l.without = run.checks
		}
		l.lent = slices.Concat(l.lent, missing)
		return l, true
	}
	var kept []string
	for _, name := range l.lent {
		switch use := uses[name]; {
		case slices.Contains(l.needed, name), use.Opened && !use.Written:
			kept = append(kept, name)
		case use.Opened || !use.Stamp:
			l.doubted = append(l.doubted, name)
		}
	}
	again, l.lent = len(kept) < len(l.lent), kept
	return l, again
}

// mayMiss reports whether something did not build, or a failure speaks of one of the leftovers.
func mayMiss(results []session.Check, leftovers []string) bool {
	var text strings.Builder
	for _, check := range results {
		text.WriteString(check.Excerpt)
		for _, test := range check.Tests {
			if test.Name == checks.WholeSuite {
				return true
			}
			text.WriteString(test.Message)
		}
	}
	return slices.ContainsFunc(leftovers, func(name string) bool {
		stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(name), "."), ".")
		return strings.Contains(text.String(), stem)
	})
}

// fromBaseline returns the lending with which each change starts, and whether the baseline failed alike twice.
func (l lending) fromBaseline(run checkRun) (_ lending, confirmed bool) {
	if run.green || l.without == nil || checks.Fingerprint(l.without) != checks.Fingerprint(run.checks) {
		return lending{lent: l.lent, needed: l.needed}, false
	}
	// They made no difference so far, but this failure may hide the one that needs them.
	return lending{offered: l.lent, onlyIfMissed: true}, true
}

// lendingCaveat owns up to the leftovers, if any, that setup or the checks had.
func (p *Prover) lendingCaveat(l lending) []string {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.workspace.LentToSetup(), l.lent))))
	if len(all) == 0 {
		return nil
	}
	return []string{"this fails in a fresh clone, and passes with ignored files of this checkout (" + plain.List(all, 300) +
		"); have `setup` make them"}
}
