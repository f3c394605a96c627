package report

import (
	"fmt"
	"io"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// Markdown writes summary.md. Whatever a user, model or test wrote is set as code, where it can be
// neither markup nor a mention.
func (r *Report) Markdown(w io.Writer) error {
	var out strings.Builder
	out.WriteString("# powermode\n")
	if len(r.Tasks) > 1 {
		out.WriteString("\n| Task | Result | Spent |\n|---|---|---|\n")
		for _, t := range r.Tasks {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", cell(t.ID), t.Headline(), spending(t.Usage))
		}
		fmt.Fprintf(&out, "\nIn all: %s.\n", spending(r.Usage))
	}
	for _, t := range r.Tasks {
		out.WriteString("\n" + t.Markdown())
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Markdown is one task's section of summary.md.
func (t *Task) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "## %s: %s\n\n%s\n", code(t.ID), t.Headline(), fenced(t.Goal))
	if t.Detail != "" {
		fmt.Fprintf(&out, "%s\n", fenced(t.Detail))
	}
	if t.Branch != "" {
		fmt.Fprintf(&out, "- Branch: %s at %.12s\n", code(t.Branch), t.Commit)
	} else if len(t.Patch) > 0 {
		fmt.Fprintf(&out, "- Patch: %s\n", code(t.ID+"/"+PatchName))
	}
	if t.Replay {
		out.WriteString("- The model's replies came from a recording. Tools and checks ran for real.\n")
	}
	if t.Sandbox != "" {
		fmt.Fprintf(&out, "- Sandbox: %s\n", t.Sandbox)
	}
	fmt.Fprintf(&out, "- Spent: %s, %.1f s\n", spending(t.Usage), t.Seconds)
	t.writeChecks(&out)
	if t.Answer != "" {
		fmt.Fprintf(&out, "\n### Answer\n\n%s", fenced(t.Answer))
	}
	writeList(&out, "Refused changes", t.Refusals, func(r session.Refused) string {
		return fmt.Sprintf("iteration %d, by the %s: %s", r.Iteration, r.By, code(r.Reason))
	})
	writeList(&out, "Denied calls", t.Denials, func(d session.Denial) string {
		return fmt.Sprintf("%s, %s: %s", code(d.Role), code(d.Tool), code(d.Rule))
	})
	writeList(&out, "Tests that the task excused", t.Relaxed, func(r session.Relaxation) string { return r.Setting + ": " + code(r.Test) })
	writeList(&out, "What the sandbox left open", t.SandboxOpen, code)
	writeList(&out, "Notes", t.Notes, code)
	return out.String()
}

func (t *Task) writeChecks(out *strings.Builder) {
	if len(t.Checks) == 0 {
		return
	}
	out.WriteString("\n| Check | Before | After |\n|---|---|---|\n")
	for i, check := range t.Checks {
		before := ""
		if i < len(t.Baseline) {
			before = checkResult(t.Baseline[i])
		}
		fmt.Fprintf(out, "| %s | %s | %s |\n", cell(check.Command), before, checkResult(check))
	}
	for _, check := range t.Checks {
		if strings.TrimSpace(check.Excerpt) != "" {
			fmt.Fprintf(out, "\n%s", fenced("$ "+check.Command+"\n"+check.Excerpt))
		}
	}
}

func writeList[T any](out *strings.Builder, heading string, items []T, render func(T) string) {
	const most = 100
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### %s\n\n", heading)
	for _, item := range items[:min(len(items), most)] {
		fmt.Fprintf(out, "- %s\n", render(item))
	}
	if len(items) > most {
		fmt.Fprintf(out, "- and %d more, in %s\n", len(items)-most, JSONName)
	}
}

// fence returns a run of at least n backticks that is longer than any in text.
func fence(text string, n int) string {
	run := 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

func code(text string) string {
	text = plain.Line(text, 500)
	ticks := fence(text, 1)
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

func fenced(text string) string {
	text = strings.TrimSpace(plain.Clip(plain.Text(text), 8000))
	ticks := fence(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n"
}
