package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"powermode/internal/session"
)

// Headline says in one line how a task ended.
func (t *Task) Headline() string {
	parts := []string{verdict(t.Status, t.Reason, t.Evidence)}
	if len(t.Caveats) > 0 {
		parts[0] += " with " + count(len(t.Caveats), "caveat")
	}
	if t.Iterations > 0 {
		parts = append(parts, count(t.Iterations, "iteration"))
	}
	if t.Summary.Files > 0 {
		parts = append(parts, diffstat(t.Summary))
	}
	if t.Replay {
		parts = append(parts, "replayed")
	}
	return strings.Join(parts, ", ")
}

// Tally says how many tasks ended in each way.
func (r *Report) Tally() string {
	counts, qualified := map[session.Status]int{}, 0
	for _, t := range r.Tasks {
		counts[t.Status]++
		qualified += min(len(t.Caveats), 1)
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
	}
	tally := strings.TrimSuffix(count(len(r.Tasks), "task")+": "+strings.Join(parts, ", "), ": ")
	if qualified > 0 {
		tally += fmt.Sprintf(" (%d with caveats)", qualified)
	}
	if len(r.Missing) > 0 {
		tally = "Incomplete, " + tally
	}
	return tally
}

func verdict(status session.Status, reason session.Reason, evidence session.Evidence) string {
	if why := string(reason) + string(evidence); why != "" {
		return fmt.Sprintf("%s (%s)", status, why)
	}
	return string(status)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func diffstat(s session.Diffstat) string {
	return fmt.Sprintf("%s +%d −%d", count(s.Files, "file"), s.Additions, s.Deletions)
}

// Spending says what was used, in tokens and money.
func Spending(u session.Usage) string {
	tokens := count(u.Prompt()+u.Output, "token")
	if u.Estimated {
		tokens = "about " + tokens
	}
	switch {
	case u.Prompt()+u.Output == 0:
		return "no tokens"
	case u.CostUSD == nil:
		return tokens + ", price unknown"
	}
	return fmt.Sprintf("%s, $%.4f", tokens, *u.CostUSD)
}

func checkResult(c session.Check) string {
	result := "passed"
	switch {
	case c.TimedOut:
		result = "timed out"
	case !c.Green():
		result = fmt.Sprintf("failed, exit %d", c.ExitCode)
	}
	if len(c.Tests) == 0 {
		return result
	}
	outcomes := map[session.TestOutcome]int{}
	for _, test := range c.Tests {
		outcomes[test.Outcome]++
	}
	result += fmt.Sprintf("; %d of %s passed", outcomes[session.TestPassed], count(len(c.Tests), "test"))
	if skipped := outcomes[session.TestSkipped]; skipped > 0 {
		result += fmt.Sprintf(", %d skipped", skipped)
	}
	return result
}

// Result is what a task that changes nothing was run for: its answer, and a line for each finding.
func (t *Task) Result() string {
	lines := []string{t.Answer}
	for _, f := range t.Findings {
		lines = append(lines, finding(f))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func finding(f session.Finding) string {
	return fmt.Sprintf("%s: %s: %s", f.Place(), f.Severity, f.Message)
}

// Answers reports whether Result is the point of the task.
func (t *Task) Answers() bool { return t.Status == session.Answered || t.Reason == session.Findings }

// linkable reports whether an address can be a link as it stands, in Markdown and in HTML.
func linkable(address string) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("<>\"`\\", r) }
	return (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) && !strings.ContainsFunc(address, odd)
}

func resumption(r session.Resumed) string {
	text := "resumed"
	if r.Revision > 0 {
		text += " under the rules that the task's file now has"
	}
	if r.Message != "" {
		text += ", with the message: " + r.Message
	}
	return text
}

func compaction(c session.Compacted) string {
	levels := strings.Trim(fmt.Sprint(c.Levels), "[]")
	return fmt.Sprintf("compacted from %d to %d tokens (levels %s)", c.TokensBefore, c.TokensAfter, levels)
}
