package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// Progress returns an observer that tells people, in plain lines, what a run is doing.
func Progress(w io.Writer) session.Observer {
	return func(event session.Event) {
		if lines := describe(event); len(lines) > 0 {
			// A closed stream must not end the run.
			_, _ = io.WriteString(w, LogLines("["+event.Task+"] ", plain.Clip(strings.Join(lines, "\n"), 8000)))
		}
	}
}

// LogLines makes any text safe for a CI log, and puts a prefix before each of its lines.
func LogLines(prefix, text string) string {
	lines := strings.ReplaceAll(strings.TrimRight(plain.Text(text), "\n"), "\n", "\n"+prefix)
	return plain.Inert(prefix+lines) + "\n"
}

// JSONLines returns an observer that writes each recorded event as a line of JSON.
func JSONLines(w io.Writer) session.Observer {
	return func(event session.Event) {
		if _, fleeting := event.Data.(session.Delta); fleeting {
			return
		}
		if line, err := event.MarshalJSON(); err == nil {
			_, _ = w.Write(append(plain.InertJSON(line), '\n'))
		}
	}
}

func describe(event session.Event) []string {
	const short = 160
	switch data := event.Data.(type) {
	case session.TaskStarted:
		if data.Replay {
			return []string{data.Title, "replay: the model's replies come from a recording; tools and checks run for real"}
		}
		return []string{data.Title}
	case session.Prepared:
		return []string{"sandbox: " + data.Sandbox}
	case session.Note:
		return []string{data.Text}
	case session.IterationStarted:
		return []string{fmt.Sprintf("iteration %d", data.Number)}
	case session.Checked:
		var lines []string
		for _, check := range data.Checks {
			lines = append(lines, fmt.Sprintf("%s: %s: %s (%.1f s)", data.Stage, plain.Line(check.Command, short), checkResult(check), check.Seconds))
		}
		return lines
	case session.Started:
		if data.Parent != "" {
			return []string{event.Session + ": started: " + plain.Line(data.Title, short)}
		}
	case session.Message:
		if text := data.Text(); data.Role == session.Assistant && text != "" {
			return []string{event.Session + ": " + plain.Line(text, short)}
		}
	case session.Call:
		line := fmt.Sprintf("%s: %s %s", event.Session, data.Tool, plain.Line(data.Title, short))
		if data.Status == session.CallError {
			line += " → " + plain.Line(data.Error, 2*short)
		}
		return []string{line}
	case session.Fault:
		if data.Retry {
			return []string{fmt.Sprintf("%s: %s; retrying in %.1f s", event.Session, plain.Line(data.Cause, short), data.WaitSeconds)}
		}
	case session.Published:
		return slices.DeleteFunc([]string{data.Note, data.Error, data.PullRequest}, func(line string) bool { return line == "" })
	case session.Resumed:
		return []string{resumption(data)}
	case session.Refused:
		return []string{fmt.Sprintf("refused by the %s: %s", data.By, data.Reason)}
	case session.Compacted:
		return []string{event.Session + ": " + compaction(data)}
	case session.TaskEnded:
		return []string{strings.TrimSuffix(verdict(data.Status, data.Reason, data.Evidence)+": "+data.Detail, ": ")}
	}
	return nil
}
