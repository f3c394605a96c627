package outline

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// These are matched against phrase.code, which has no spaces but between words.
var (
	// leaves matches what lets a test end early, or survive a failure.
	leaves = lazily(`\b(return|goto|continue|break|recover|Goexit|[sS]kip(f|Now|Test)?|importorskip|xfail|todo|assume[A-Z]\w*|_?[eE]xit)\b`)
	// silences matches a statement that acts on all the tests around it.
	silences = lazily(`^(//go:build|// \+build|#!\[cfg|pytestmark\b.*\b(skip|skipif|xfail)\b|__test__=|return\b|raise\b|` +
		`pytest\.(skip|importorskip|xfail)\(|exec\b|set \+e|#if 0|/\*$|=begin)`)
	// succeeds matches what ends the process as a success.
	succeeds = lazily(`\b_?exit( 0\b|\(0?\)|;|$)|\bexitCode=0`)
	// steers matches what takes charge of pytest's or unittest's whole run.
	steers = lazily(`^(@.*)?(def )?(pytest_(collect\w*|ignore_collect|runtest\w*|pyfunc_call|sessionfinish|report_teststatus|cmdline\w*|unconfigure|plugins)|collect_ignore\w*|load_tests)\b`)
	// focuses matches a JavaScript test or group that runs alone.
	focuses = lazily(`^(\w+(\.\w+)*\.only\b|f(it|describe)\()`)
)

// escapes reports whether something put into an existing test could keep the rest of it from failing.
func escapes(inserted phrase) bool {
	if inserted.at(1) == "." && in(inserted.at(2), "Run test") || in(inserted.at(0), "it test") {
		return focuses().MatchString(inserted.code()) // a subtest can only leave itself
	}
	return leaves().MatchString(inserted.code())
}

// disables reports whether a new definition would keep other tests from running or failing.
func disables(d definition, besideOthers bool) bool {
	code := d.body.code()
	switch {
	case d.kind == Test || d.kind == Group:
		return focuses().MatchString(code) || slices.ContainsFunc(d.members, func(member definition) bool { return member.kind != Statement && disables(member, false) })
	case d.kind != Statement:
		return false
	case strings.HasPrefix(code, "func TestMain("):
		return !strings.Contains(code, ".Run()") && !strings.Contains(code, "(m") && !strings.Contains(code, ";m") || strings.Contains(code, "Exit(0)")
	case strings.HasPrefix(code, "func init("):
		return strings.Contains(code, "Exit(0)")
	}
	return steers().MatchString(code) || besideOthers && (silences().MatchString(code) || succeeds().MatchString(code))
}
