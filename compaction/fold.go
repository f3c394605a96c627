package compaction

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// What compaction writes is said as the user, under these headings. In the assistant's voice, it would
// teach the model to describe calls instead of making them.
const (
	foldHeading    = "[Earlier steps, condensed. Read a file again if you need it.]\n"
	summaryHeading = "[A summary of your earlier steps, which were removed to save space.]\n"
)

func isNote(message session.Message) bool {
	text := message.Text()
	return message.Role == session.User && (strings.HasPrefix(text, foldHeading) || strings.HasPrefix(text, summaryHeading))
}

// folds maps each call that goes to the line that stands for it, which may be empty.
type folds map[*session.Call]string

// foldLookups replaces runs of reads, empty searches and outdated reads with a line each.
func foldLookups(h history) history {
	f := folds{}
	f.addSpent(h)
	f.addRuns(h)
	var (
		out   history
		lines []string
	)
	flush := func() {
		if len(lines) > 0 {
			out, lines = append(out, entry{Message: session.Say(foldHeading + strings.Join(lines, "\n"))}), nil
		}
	}
	for _, e := range h {
		rest, said := f.apply(e.Message)
		if lines = append(lines, said...); e.kept || len(rest.Parts) > 0 {
			flush()
			out = append(out, entry{rest, e.kept})
		}
	}
	flush()
	return out
}

// apply returns what is left of a message, which is nothing once all its calls have gone, and the lines for the rest.
func (f folds) apply(message session.Message) (rest session.Message, lines []string) {
	rest = message
	rest.Parts = slices.DeleteFunc(slices.Clone(message.Parts), func(part session.Part) bool {
		line, folded := f[part.Call]
		if line != "" {
			lines = append(lines, line)
		}
		return folded
	})
	if len(rest.Parts) < len(message.Parts) && len(rest.Calls()) == 0 {
		if text := strings.TrimSpace(rest.Text()); text != "" {
			lines = slices.Insert(lines, 0, "You said: "+text)
		}
		rest.Parts = nil
	}
	return rest, lines
}

// addSpent folds the searches that found nothing, and the reads that were repeated or whose file has changed.
func (f folds) addSpent(h history) {
	changed, repeated := map[string]bool{}, map[string]bool{}
	for _, e := range slices.Backward(h) {
		for _, call := range slices.Backward(e.Calls()) {
			name, line := pathOf(call), ""
			switch kind := kindOf(call); {
			case kind == searches && call.Status == session.CallCompleted && call.Metadata["matches"] == "0":
				line = fmt.Sprintf("Searched for %s — no results", plain.Line(call.Title, 200))
			case kind == changes && name != "":
				changed[name] = true
			case kind == reads && name != "":
				if changed[name] || repeated[call.Input] { // another part of the file does not replace this one
					line = fmt.Sprintf("Read %s — superseded", call.Title)
				}
				repeated[call.Input] = true
			}
			if line != "" && !e.kept {
				f[call] = line
			}
		}
	}
}

// addRuns folds three or more reads and lists in a row that look into one folder.
func (f folds) addRuns(h history) {
	var run []*session.Call
	end := func() {
		if len(run) >= 3 {
			for _, call := range run {
				f[call] = ""
			}
			f[run[0]] = describeRun(run)
		}
		run = nil
	}
	for _, e := range h {
		if e.kept || e.Role == session.User {
			end()
			continue
		}
		for _, call := range e.Calls() {
			folder := folderOf(call)
			if len(run) > 0 && folder != folderOf(run[0]) {
				end()
			}
			if folder != "" {
				run = append(run, call)
			}
		}
	}
	end()
}

func describeRun(run []*session.Call) string {
	var names []string
	folder := run[0].Title // as the model named it
	for _, call := range run {
		if kindOf(call) == reads {
			folder, names = path.Dir(call.Title), append(names, path.Base(call.Title))
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return "Listed " + folder
	}
	return fmt.Sprintf("Read in %s: %s", folder, plain.Line(strings.Join(slices.Compact(names), ", "), 2000))
}
