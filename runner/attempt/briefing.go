package attempt

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"powermode/internal/checks"
	"powermode/internal/gitrepo"
	"powermode/internal/paths"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/internal/toolchain"
	"powermode/runner/prove"
)

func section(heading, text string) string {
	text = strings.TrimRight(text, " \n")
	if text == "" {
		return ""
	}
	return "## " + heading + "\n" + text
}

// briefing tells a new session the goal, the task's rules, and where things stand.
func (s *solver) briefing(now prove.Result) string {
	state := section("Failing checks", s.digest(now.Checks))
	switch {
	case s.Task.Unchecked():
		state = ""
	case now.Green:
		state = section("Checks", "These pass now, and must still pass: "+s.Task.CheckList())
	}
	return plain.Paragraphs(section("Goal", s.Task.GoalText()), section("Rules", rules(s.Prover)), state)
}

func (a *Attempt) digest(now []session.Check, earlier ...[]session.Check) string {
	return checks.Digest(now, earlier, a.draft.Root(), a.draft.Dir(), a.config.Context.Ignore.Match, a.Private)
}

func rules(prover *prove.Prover) string {
	var rules strings.Builder
	rule := func(count int, format string, value any) {
		if count > 0 {
			fmt.Fprintf(&rules, "- "+format+"\n", value)
		}
	}
	guard := prover.Guard()
	t := guard.Task
	rule(len(t.Scope), "Only these paths may change: %q", t.Scope)
	rule(len(t.Protect), "These paths may not change: %q", t.Protect)
	rule(len(t.AllowTestEdits.Globs), "For this task, existing tests may be rewritten in: %q", t.AllowTestEdits.Globs)
	rule(len(t.RemoveTests), "For this task, these tests may be removed or renamed: %q", t.RemoveTests)
	rule(len(t.KnownFailures), "These tests may go on failing: %q", t.KnownFailures)
	rule(len(t.Fix), "These commands run after each of your turns: %q", t.Fix)
	if guard.AsksForRename() {
		rules.WriteString("- Existing tests may follow the rename that the goal asks for, but keep their own names.\n")
	}
	if t.RequireEvidence != session.Review && prover.Baseline.Green {
		rules.WriteString("- Add a test that fails without the change and passes with it.\n")
	}
	return rules.String()
}

// rewritten tells the Editor that the files which were judged are not quite its own.
func rewritten(now prove.Result) string {
	return section("The checks rewrite these files, and were run again on the result", plain.List(slices.Sorted(slices.Values(now.Rewritten)), 2000))
}

// feedback tells the Editor why its change did not pass.
func (s *solver) feedback(now, before prove.Result) string {
	const mostRefusals = 20
	if now.Refusals == nil {
		return section("The checks fail", s.digest(now.Checks, s.Prover.Baseline.Checks, before.Checks))
	}
	var reasons strings.Builder
	for _, refusal := range now.Refusals[:min(len(now.Refusals), mostRefusals)] {
		reasons.WriteString("- " + plain.Clip(refusal.Reason, 4000) + "\n")
	}
	if more := len(now.Refusals) - mostRefusals; more > 0 {
		fmt.Fprintf(&reasons, "- and %d more like these\n", more)
	}
	return section("The "+now.Refusals[0].By+" refused the change, which is still in the workspace", reasons.String())
}

func (a *Attempt) showDiff(ctx context.Context, change *gitrepo.Change) (string, error) {
	const limit = 32 << 10
	if change.Empty() {
		return section("Diff", "None: nothing was changed."), nil
	}
	patch, err := a.readablePatch(ctx, change)
	if err != nil || len(patch) <= limit {
		return section("Diff", plain.Text(string(patch))), err
	}
	log, err := a.Logs.Save("diff", patch)
	shown := plain.Text(string(patch[:limit]))
	return section("Diff", fmt.Sprintf("%s\n[read path %q from line %d for the rest. It changes: %s]",
		shown, checks.LogPrefix+log, 1+strings.Count(shown, "\n"), plain.List(change.Paths(), 4000))), err
}

// readablePatch is a change as a model reads it. Only context.ignore hides text: nothing in the change itself can.
func (a *Attempt) readablePatch(ctx context.Context, change *gitrepo.Change) (patch []byte, err error) {
	diff, err := a.Repo.Diff(ctx, change)
	if err != nil {
		return nil, err
	}
	files, hidden := gitrepo.SplitPatch(diff.Patch), a.config.Context.Ignore.Match
	for _, again := range []struct {
		picks  func(gitrepo.FilePatch) bool
		asText bool
	}{
		{func(file gitrepo.FilePatch) bool { return hidden(file.From) != hidden(file.To) }, false},
		{func(file gitrepo.FilePatch) bool { return file.Binary && a.isTextWithNUL(change, file) }, true},
	} {
		var names []string
		for _, file := range files {
			if again.picks(file) {
				names = append(names, file.From, file.To)
			}
		}
		apart, err := a.Repo.DiffApart(ctx, change, slices.Compact(names), again.asText)
		if err != nil {
			return nil, err
		}
		redone := paths.Set(names)
		files = append(slices.DeleteFunc(files, func(file gitrepo.FilePatch) bool { return redone[file.To] }), apart...)
	}
	for _, file := range files {
		if hidden(file.To) {
			header, _, _ := bytes.Cut(file.Text, []byte("\n"))
			file.Text = fmt.Appendf(nil, "%s\n[hidden by context.ignore]\n", header)
		}
		patch = append(patch, file.Text...)
	}
	return showControls(patch), nil
}

// isTextWithNUL reports whether git takes a file for binary by a NUL, though it is source, was text, or is mostly text.
func (a *Attempt) isTextWithNUL(change *gitrepo.Change, file gitrepo.FilePatch) bool {
	before, _ := a.Repo.Blob(change.Base, file.From) // a new file has none
	after, _ := a.Repo.Blob(change.Tree, file.To)
	hadNUL := bytes.IndexByte(before, 0) >= 0
	if len(after) == 0 || !hadNUL && bytes.IndexByte(after, 0) < 0 {
		return false
	}
	if len(before) > 0 && !hadNUL || toolchain.IsCode(file.To) || bytes.HasPrefix(after, []byte("#!")) {
		return true
	}
	odd := 0
	for _, r := range string(after) {
		if r == utf8.RuneError || r < '\t' {
			odd++
		}
	}
	return odd <= max(1, len(after)/10)
}

// showControls puts a picture, such as ␀, for each control character. Dropping one could turn code into a comment.
func showControls(patch []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return '␀' + r
		}
		return r
	}, bytes.ReplaceAll(patch, []byte("\r\n"), []byte("\n")))
}
