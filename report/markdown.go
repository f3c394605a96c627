package report

import (
	"fmt"
	"io"
	"strings"

	"powermode/internal/plain"
)

// GitHub takes 1 MiB as a step's summary, and 65,536 characters as the body of a pull request.
const tableRoom, sectionsRoom, sectionRoom = 300_000, 600_000, 60_000

// An answer may be a whole plan.
const textRoom, answerRoom = 8000, 40_000

// markdown writes summary.md. Whatever a user, model or test wrote is set as code, where it can be
// neither markup nor a mention.
type markdown struct {
	w    io.Writer
	room int
	// reserved is the part of room that is saved for the tasks to come that did not succeed.
	reserved int
	omitted  int
}

func (r *Report) startMarkdown(w io.Writer) (document, error) {
	m, head := &markdown{w: w, room: sectionsRoom}, blocks{room: tableRoom}
	var bad, good []*Task
	for _, t := range r.Tasks {
		if t.Status.OK() {
			good = append(good, t)
		} else {
			bad, m.reserved = append(bad, t), m.reserved+sectionRoom
		}
	}
	head.addf("# powermode\n")
	for _, lack := range r.Missing {
		head.addf("\n**Incomplete:** %s\n", Code(lack))
	}
	if len(r.Tasks) > 1 {
		head.addf("\n%s. In all: %s.\n\n| Task | Result | Spent |\n|---|---|---|\n", r.Tally(), Spending(r.Usage))
		for _, t := range append(bad, good...) {
			head.addf("| %s | %s | %s |\n", cell(t.ID), t.Headline(), Spending(t.Usage))
		}
	}
	return m, put(w, head.String())
}

func (m *markdown) add(t *Task) error {
	section, room := "\n"+t.Markdown(), m.room-m.reserved
	if !t.Status.OK() {
		room, m.reserved = m.room, m.reserved-sectionRoom
	}
	if len(section) > room {
		m.omitted++
		return nil
	}
	m.room -= len(section)
	return put(m.w, section)
}

func (m *markdown) end() error {
	if m.omitted == 0 {
		return nil
	}
	return put(m.w, fmt.Sprintf("\nThe details of %s are in %s and %s.\n", count(m.omitted, "more task"), HTMLName, JSONName))
}

// blocks is a text of bounded size that is only ever cut between blocks, so that no fence is left open.
type blocks struct {
	text strings.Builder
	room int
}

func (b *blocks) addf(format string, args ...any) {
	if b.room < 0 {
		return
	}
	block := fmt.Sprintf(format, args...)
	if b.room -= len(block); b.room < 0 {
		block = "\nThe rest is in " + JSONName + ".\n"
	}
	b.text.WriteString(block)
}

func (b *blocks) String() string { return b.text.String() }

// Markdown is one task's section of summary.md. It is short enough for a pull request.
func (t *Task) Markdown() string {
	out := blocks{room: sectionRoom}
	out.addf("## %s: %s\n\n", Code(t.ID), t.Headline())
	for _, caveat := range t.Caveats {
		out.addf("**Caveat:** %s\n\n", Code(caveat))
	}
	out.addf("%s\n", Fenced(t.Goal, textRoom))
	if t.Detail != "" {
		out.addf("%s\n", Fenced(t.Detail, textRoom))
	}
	if t.Branch != "" {
		out.addf("- Branch: %s at %.12s\n", Code(t.Branch), t.Commit)
	} else if len(t.Patch) > 0 {
		out.addf("- Patch: %s\n", Code(t.ID+"/"+PatchName))
	}
	if linkable(t.PullRequest) {
		out.addf("- Pull request: <%s>\n", t.PullRequest)
	}
	if t.Replay {
		out.addf("- The model's replies came from a recording. Tools and checks ran for real.\n")
	}
	if t.Sandbox != "" {
		out.addf("- Sandbox: %s\n", t.Sandbox)
	}
	out.addf("- Spent: %s, %.1f s\n", Spending(t.Usage), t.Seconds)
	t.writeChecks(&out)
	if t.Answer != "" {
		out.addf("\n### Answer\n\n%s", Fenced(t.Answer, answerRoom))
	}
	for _, list := range t.remarks() {
		writeList(&out, list)
	}
	return out.String()
}

func (t *Task) writeChecks(out *blocks) {
	for i, row := range t.comparisons() {
		if i == 0 {
			out.addf("\n| Check | Before | After |\n|---|---|---|\n")
		}
		out.addf("| %s | %s | %s |\n", cell(row.command), resultOrNone(row.before), resultOrNone(row.after))
	}
	for _, check := range t.Checks {
		if strings.TrimSpace(check.Excerpt) != "" {
			out.addf("\n%s", Fenced("$ "+check.Command+"\n"+check.Excerpt, textRoom))
		}
	}
}

func writeList(out *blocks, list remarks) {
	const most = 100
	out.addf("\n### %s\n\n", list.heading)
	for _, item := range list.items[:min(len(list.items), most)] {
		out.addf("- %s\n", strings.TrimPrefix(item.label+": "+Code(item.text), ": "))
	}
	if more := len(list.items) - most; more > 0 {
		out.addf("- and %d more, in %s\n", more, JSONName)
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

// Code sets any text as a short span of Markdown code.
func Code(text string) string {
	text = plain.Line(text, 1000)
	ticks := fence(text, 1)
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func cell(text string) string { return strings.ReplaceAll(Code(text), "|", `\|`) }

// Fenced sets up to limit bytes of any text as a block of Markdown code.
func Fenced(text string, limit int) string {
	text = strings.TrimSpace(plain.Clip(plain.Text(text), limit))
	ticks := fence(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n"
}
