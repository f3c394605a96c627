package report

import (
	"fmt"
	"io"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// passage is one piece of a transcript.
type passage struct {
	// kind is a class in page.css.
	kind, speaker, title string
	input, text          string
	// folded marks what a page shows only when asked.
	folded bool
}

// passages is the whole of a session, as it happened. It is never empty.
func (s *Session) passages() []passage {
	passages := []passage{{speaker: "system", text: s.system, folded: true}}
	for _, entry := range s.history {
		switch entry := entry.(type) {
		case session.Compacted:
			passages = append(passages, passage{speaker: "history", title: compaction(entry)})
		case session.Message:
			for _, part := range entry.Parts {
				if part.Call != nil || part.Text != "" { // reasoning may come sealed
					passages = append(passages, passageOf(entry, part))
				}
			}
		}
	}
	return passages
}

func passageOf(message session.Message, part session.Part) passage {
	switch call := part.Call; {
	case call != nil:
		x := passage{kind: "call", speaker: call.Tool, title: call.Title, input: call.Input, text: call.Result(), folded: true}
		if call.Status != session.CallCompleted {
			x.kind, x.title = "failed", fmt.Sprintf("%s (%s)", x.title, call.Status)
		}
		return x
	case part.Type == session.Reasoning:
		return passage{speaker: "reasoning", text: part.Text, folded: true}
	}
	return passage{kind: string(message.Role), speaker: string(message.Role), title: message.Model, text: part.Text}
}

// gist sums a session up in a line.
func (s *Session) gist() string {
	parts := []string{string(s.Status), count(s.steps(), "step"), Spending(s.Usage)}
	if s.Summary.Files > 0 {
		parts = append(parts, diffstat(s.Summary))
	}
	return strings.Join(parts, ", ")
}

// WriteTranscript prints a session of a task in full.
func (t *Task) WriteTranscript(w io.Writer, s *Session) error {
	var out strings.Builder
	out.WriteString(LogLines("== ", plain.Line(t.ID+"/"+s.ID+": "+s.gist(), 300)))
	for _, x := range s.passages() {
		out.WriteString("\n" + LogLines("-- ", plain.Line(x.speaker+" "+x.title, 300)))
		if x.input != "" {
			out.WriteString(LogLines("> ", x.input))
		}
		if x.text != "" {
			out.WriteString(LogLines("| ", x.text))
		}
	}
	return put(w, out.String()+"\n")
}

// WriteListing prints a line for a task, and one for each of its sessions.
func (t *Task) WriteListing(w io.Writer) error {
	ending := t.Headline()
	if !t.Ended {
		ending = "unfinished, and can be resumed"
		// A journal with no event may be about to take its lock, which asking would hold for an instant.
		if !t.Started.IsZero() && session.CheckIdle(t.dir) != nil {
			ending = "running"
		}
	}
	var out strings.Builder
	out.WriteString(LogLines("  task ", plain.Line(fmt.Sprintf("%s: %s; %s; %s", t.ID, ending, Spending(t.Usage), t.Title), 300)))
	for _, s := range t.Sessions {
		out.WriteString(LogLines("    session ", plain.Line(fmt.Sprintf("%s: %s; %s", s.ID, s.gist(), s.Title), 300)))
	}
	return put(w, out.String())
}
