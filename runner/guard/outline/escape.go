package outline

import (
	"slices"
	"strings"

	"powermode/internal/lazy"
)

// These are matched against phrase.code, which has no spaces but between words.
var (
	// leaves matches what lets a test end early, or survive a failure.
	leaves = lazy.Regexp(`\b(t|b|pytest|self|this|ctx|context)\.([sS]kip\w*|todo|xfail|importorskip)\(|\bSkipTest\b|\bskip:|^done\(|\b(recover|Goexit|assume[A-Z]\w*|_?[eE]xit)\(`)
	// silences matches a statement that acts on all the tests around it.
	silences = lazy.Regexp(`^(//go:build|// \+build|#!\[cfg|pytestmark\b.*\b(skip|skipif|xfail)\b|__test__=|def load_tests\b|return\b|raise\b|` +
		`pytest\.(skip|importorskip|xfail)\(|del\b|exec\b|set \+e)`)
	// blanksOut is silences for the lines of a language that is not understood, which may belong to a new test.
	blanksOut = lazy.Regexp(`^(#if 0|=begin|skip|pending|__END__)\b`)
	// succeeds matches what ends the process as a success.
	succeeds = lazy.Regexp(`\b_?exit( 0\b|\(0?\)|;|$)|\bexitCode=0`)
	// steers matches what takes charge of pytest's whole run.
	steers = lazy.Regexp(`^(@.*)?(def )?(pytest_(collect\w*|ignore_collect|runtest\w*|pyfunc_call|sessionfinish|report_teststatus|cmdline\w*|unconfigure)|collect_ignore\w*)\b`)
	// focuses matches a JavaScript test or group that runs alone.
	focuses = lazy.Regexp(`^(\w+(\.\w+)*\.only\b|f(it|describe)\()`)
)

// disables reports whether a new definition would keep other tests from running or failing.
func (l *language) disables(d definition, besideOthers bool) bool {
	code := d.body.code()
	switch {
	case d.kind == Test || d.kind == Group:
		return focuses().MatchString(code) || slices.ContainsFunc(d.members, func(member definition) bool { return member.kind != Statement && l.disables(member, false) })
	case d.kind != Statement:
		return false
	case l == nil:
		return besideOthers && blanksOut().MatchString(code)
	case strings.HasPrefix(code, "func TestMain("):
		return !strings.Contains(code, ".Run()") && !strings.Contains(code, "(m") && !strings.Contains(code, ";m") || strings.Contains(code, "Exit(0)")
	case strings.HasPrefix(code, "func init("):
		return strings.Contains(code, "Exit(0)")
	}
	return steers().MatchString(code) || besideOthers && (silences().MatchString(code) || succeeds().MatchString(code))
}

var exitsAtOnce = lazy.Regexp(`^((os|sys|process)\.)?(_?exit|quit|raise SystemExit)( 0|\(0?\))?$`)

// Exits reports whether merely loading the file ends the process as a success.
func (f File) Exits() bool {
	return slices.ContainsFunc(f.definitions, func(d definition) bool { return d.kind == Statement && exitsAtOnce().MatchString(d.body.code()) })
}
