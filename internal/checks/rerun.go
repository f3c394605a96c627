package checks

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"powermode/internal/session"
)

// Rerun runs a failing check again, and returns the new result if any of what failed now passes, with the
// names of those. The failing tests run alone where the runner allows. Only if one of them passes does
// the whole check run, since a test may fail because of those before it.
func Rerun(ctx context.Context, site Site, logs *Logs, check session.Check) (session.Check, []string, error) {
	if only := selection(check); only != nil {
		alone, err := observe(ctx, site, logs, "rerun", check.Command, only)
		if err != nil || len(recovered(check.Tests, alone.Tests)) == 0 {
			return check, nil, err
		}
	}
	again, err := Run(ctx, site, logs, "rerun", check.Command)
	flaky := recovered(check.Tests, again.Tests)
	if len(flaky) == 0 && again.Green() {
		flaky = []string{"`" + check.Command + "`"}
	}
	if err != nil || len(flaky) == 0 {
		return check, nil, err
	}
	return again, flaky, nil
}

// recovered lists the tests that failed, and then passed.
func recovered(before, after []session.Test) []string {
	failed := map[string]bool{}
	for _, test := range failures(before) {
		failed[test.ID()] = true
	}
	var ids []string
	for _, test := range after {
		if test.Outcome == session.TestPassed && failed[test.ID()] {
			ids = append(ids, test.ID())
		}
	}
	return ids
}

// selection returns the variable that makes the probes run only a check's failing tests, and perhaps
// their namesakes. It is nil if the runner cannot.
func selection(check session.Check) []string {
	const mostNames = 100
	var names []string
	for _, test := range failures(check.Tests) {
		names = append(names, regexp.MustCompile(` #\d+$`).ReplaceAllString(test.Name, ""))
	}
	if len(check.Runners) != 1 || len(names) == 0 || len(names) > mostNames || slices.Contains(names, WholeSuite) {
		return nil
	}
	each := func(convert func(name string) string, separator string) string {
		converted := make([]string, len(names))
		for i, name := range names {
			converted[i] = convert(name)
		}
		return strings.Join(converted, separator)
	}
	switch check.Runners[0] {
	case "go":
		return []string{"POWERMODE_ONLY_GO=^(" + each(func(name string) string { return regexp.QuoteMeta(strings.Split(name, "/")[0]) }, "|") + ")$"}
	case "pytest":
		list, _ := json.Marshal(names) // strings
		return []string{"POWERMODE_ONLY_PYTEST=" + string(list)}
	case "node", "jest", "vitest", "mocha":
		return []string{"POWERMODE_ONLY_JS=(" + each(func(name string) string {
			titles := strings.Split(name, " > ")
			return regexp.QuoteMeta(titles[len(titles)-1])
		}, "|") + ")$"}
	case "cargo":
		return []string{"POWERMODE_ONLY_CARGO=" + each(func(name string) string { return strings.Split(name, " ")[0] }, " ")}
	}
	return nil
}
