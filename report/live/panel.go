package live

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/report"
)

// mostRows bounds the panel: a blank line, and two for each task shown.
const mostRows = 1 + 2*6

var (
	amber     = ansi.Style{}.ForegroundColor(ansi.HexColor("#e0a84e"))
	red       = ansi.Style{}.ForegroundColor(ansi.Red)
	bold      = ansi.Style{}.Bold()
	faint     = ansi.Style{}.Faint()
	reasoning = faint.Italic(true)
)

// panel is what is happening now.
type panel struct {
	started             time.Time
	total, done, failed int
	usage               session.Usage
	running             []*task
}

// task shows the session that spoke last.
type task struct {
	id, session string
	usage       session.Usage
	// steps counts each session's replies.
	steps map[string]int
	// calls have yet to finish.
	calls  []*session.Call
	stream session.Delta
}

func (p *panel) add(event session.Event) {
	at := slices.IndexFunc(p.running, func(t *task) bool { return t.id == event.Task })
	switch event.Data.(type) {
	case session.TaskStarted, session.Resumed:
		if at < 0 {
			p.running = append(p.running, &task{id: event.Task, steps: map[string]int{}})
		}
	}
	if at < 0 {
		return
	}
	t := p.running[at]
	if event.Session != t.session {
		t.session, t.calls, t.stream = event.Session, nil, session.Delta{}
	}
	switch data := event.Data.(type) {
	case session.Delta:
		t.hear(data)
	case session.Message:
		t.usage, p.usage, t.stream = t.usage.Plus(data.Usage), p.usage.Plus(data.Usage), session.Delta{}
		if t.calls = nil; data.Role == session.Assistant {
			t.steps[t.session]++
			for _, call := range data.Calls() {
				t.calls = append(t.calls, &session.Call{ID: call.ID, Tool: call.Tool, Title: subject(call.Input)}) // the original is about to be written to
			}
		}
	case session.Fault:
		t.usage, p.usage, t.stream = t.usage.Plus(data.Usage), p.usage.Plus(data.Usage), session.Delta{}
	case session.Call:
		t.calls = slices.DeleteFunc(t.calls, func(call *session.Call) bool { return call.ID == data.ID })
	case session.TurnEnded:
		t.session = ""
	case session.TaskEnded:
		if p.running, p.done = slices.Delete(p.running, at, at+1), p.done+1; !data.Status.OK() {
			p.failed++
		}
	}
}

// hear keeps the end of what is streaming.
func (t *task) hear(delta session.Delta) {
	const kept = 1000
	if delta.Type == t.stream.Type {
		delta.Text = t.stream.Text + delta.Text
	}
	delta.Text = delta.Text[max(len(delta.Text)-kept, 0):]
	t.stream = delta
}

// subject picks out what a call is about, since it has no title until it has run.
func subject(input string) string {
	var args struct{ Command, Pattern, Path, Goal string }
	_ = json.Unmarshal([]byte(input), &args) // bad arguments have no subject
	return plain.Line(cmp.Or(args.Command, args.Pattern, args.Path, args.Goal), 300)
}

// row draws one line above the footer, or nothing if the panel is not that tall.
func (p *panel) row(i, width int, now time.Time) string {
	switch at := (i - 1) / 2; {
	case i == 0:
		return " "
	case at >= len(p.running):
		return ""
	case i%2 == 1:
		const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
		spinner := string([]rune(frames)[now.UnixMilli()/80%10])
		return ansi.Truncate(amber.Styled(spinner)+" "+p.running[at].status(), width, "…")
	default:
		return ansi.Truncate("  "+p.running[at].activity(width-2), width, "…")
	}
}

func (t *task) status() string {
	doing := "checks"
	if step := t.steps[t.session]; t.session != "" {
		if len(t.calls) == 0 {
			step++ // the next is under way
		}
		doing = fmt.Sprintf("%s · step %d", plain.Line(t.session, 100), step)
	}
	return bold.Styled(plain.Line(t.id, 60)) + "  " + doing + "  " + faint.Styled(report.Spending(t.usage))
}

func (t *task) activity(width int) string {
	if len(t.calls) > 0 {
		return amber.Styled(plain.Line(t.calls[0].Tool, 100)) + " " + t.calls[0].Title
	}
	text := plain.Line(t.stream.Text, 4000)
	if over := ansi.StringWidth(text) - width; over > 0 {
		text = ansi.TruncateLeft(text, over+2, "…")
	}
	if t.stream.Type == session.Reasoning {
		return reasoning.Styled(text)
	}
	return text
}

func (p *panel) footer(width int, now time.Time) string {
	text := faint.Styled(fmt.Sprintf("%s · %s · Ctrl-C stops", now.Sub(p.started).Round(time.Second), report.Spending(p.usage)))
	if p.failed > 0 {
		text = red.Styled(fmt.Sprintf("%d failed", p.failed)) + "  " + text
	}
	if p.total > 1 {
		length := max(width/4, 0)
		filled := length * min(p.done, p.total) / p.total
		text = fmt.Sprintf("%s%s %d/%d  %s", amber.Styled(strings.Repeat("━", filled)), faint.Styled(strings.Repeat("─", length-filled)), p.done, p.total, text)
	}
	return ansi.Truncate(text, width, "…")
}
