package runner

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/checks"
	"powermode/internal/plain"
	"powermode/internal/session"
)

func section(heading, text string) string {
	if text = strings.TrimRight(text, " \n"); text == "" {
		return ""
	}
	return "## " + heading + "\n" + text
}

func sections(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func (j *job) checkList() string { return "`" + strings.Join(j.task.Verify, "`, `") + "`" }

// briefing tells a new session the goal, the task's rules, and where things stand.
func (j *job) briefing(now attempt) string {
	state := section("Failing checks", checks.Digest(now.checks, nil, j.work.Root(), j.work.Dir(), j.config.Context.Ignore.Match))
	switch {
	case j.task.Unchecked():
		state = ""
	case now.green:
		state = section("Checks", "These pass now, and must still pass: "+j.checkList())
	}
	return sections(section("Goal", j.task.GoalText()), section("Rules", j.rules()), state)
}

func (j *job) rules() string {
	var rules strings.Builder
	rule := func(count int, format string, value any) {
		if count > 0 {
			fmt.Fprintf(&rules, "- "+format+"\n", value)
		}
	}
	t := j.task
	rule(len(t.Scope), "Only these paths may change: %q", t.Scope)
	rule(len(t.Protect), "These paths may not change: %q", t.Protect)
	rule(len(t.AllowTestEdits.Globs), "For this task, existing tests may be rewritten in: %q", t.AllowTestEdits.Globs)
	rule(len(t.RemoveTests), "For this task, these tests may be removed or renamed: %q", t.RemoveTests)
	rule(len(t.KnownFailures), "These tests may go on failing: %q", t.KnownFailures)
	rule(len(t.Fix), "These commands run after each of your turns: %q", t.Fix)
	if j.guard.AsksForRename() {
		rules.WriteString("- Existing tests may follow the rename that the goal asks for, but keep their own names.\n")
	}
	if t.RequireEvidence != session.Review && j.baseline.green {
		rules.WriteString("- Add a test that fails without the change and passes with it.\n")
	}
	return rules.String()
}

// feedback tells the Editor why its attempt did not pass.
func (j *job) feedback(now, before attempt) string {
	const mostRefusals = 20
	if now.refusals == nil {
		earlier := [][]session.Check{j.baseline.checks, before.checks}
		return section("The checks fail", checks.Digest(now.checks, earlier, j.work.Root(), j.work.Dir(), j.config.Context.Ignore.Match))
	}
	var reasons strings.Builder
	for _, refusal := range now.refusals[:min(len(now.refusals), mostRefusals)] {
		reasons.WriteString("- " + plain.Clip(refusal.Reason, 4000) + "\n")
	}
	if more := len(now.refusals) - mostRefusals; more > 0 {
		fmt.Fprintf(&reasons, "- and %d more like these\n", more)
	}
	return section("The "+now.refusals[0].By+" refused the change, which is still in the workspace", reasons.String())
}
