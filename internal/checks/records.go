package checks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"powermode/internal/session"
	"powermode/internal/toolchain"
)

// record is one line that a probe wrote.
type record struct {
	// Run tells apart the runners of one command. Each has the State begin, then tests, then end.
	Run, Runner, State string
	// A test with a Key is replaced by a later record with the same. With no Outcome it has only started.
	Key, File, Name, Message string
	Outcome                  session.TestOutcome
	Line                     int
	Seconds                  float64
}

// records reads what the probes wrote.
type records struct {
	found *results
	tests []record
	keys  map[string]int
	open  []record
	// partial is the start of a record that comes in pieces.
	partial []byte
}

const (
	// recordsFile is what a failure to read them is listed under.
	recordsFile = "powermode-probes/results"
	mostRecord  = 64 << 20
)

func (r *records) piece(piece []byte) {
	if len(r.partial) < mostRecord {
		r.partial = append(r.partial, piece...)
	}
	if bytes.HasSuffix(piece, []byte("\n")) {
		r.line(r.partial)
		r.partial = r.partial[:0]
	}
}

func (r *records) line(line []byte) {
	var next record
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	if err := json.Unmarshal(line, &next); err != nil {
		r.found.unreadable(recordsFile, fmt.Errorf("%w, in %.200q", err, line))
		return
	}
	key := next.Run + " " + next.Key
	at, known := r.keys[key]
	switch {
	case next.Runner != "":
		r.found.Saw(next.Runner)
		if next.State == "begin" {
			r.open = append(r.open, next)
		}
	case next.State == "end":
		r.open = slices.DeleteFunc(r.open, func(run record) bool { return run.Run == next.Run })
	case known && next.Key != "":
		r.tests[at] = next
	case len(r.tests) < 2*toolchain.MostTests:
		r.keys[key] = len(r.tests)
		r.tests = append(r.tests, next)
	}
}

func (r *records) finish() {
	r.line(r.partial)
	for _, test := range r.tests {
		if !slices.Contains([]session.TestOutcome{session.TestPassed, session.TestFailed, session.TestSkipped}, test.Outcome) {
			test.Outcome, test.Message = session.TestFailed, toolchain.NeverFinished
		}
		file := r.found.files.relative(test.File)
		r.found.Add(session.Test{
			Suite: file, Name: cmp.Or(test.Name, WholeSuite), Outcome: test.Outcome, Message: test.Message,
			File: file, Line: test.Line, Seconds: test.Seconds,
		})
	}
	for _, run := range r.open {
		r.found.Add(session.Test{Suite: run.Runner, Name: WholeSuite, Outcome: session.TestFailed, Message: toolchain.CutShort})
	}
}
