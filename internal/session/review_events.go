package session

import (
	"fmt"
	"slices"
)

func init() { register(Reviewed{}) }

// Severity is how much a finding matters.
type Severity string

// AtLeast reports whether s is as grave as another severity, or graver.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) >= slices.Index(Severities, other)
}

// Severities lists the severities, the mildest first.
var Severities = []Severity{"low", "medium", "high", "critical"}

// Finding is one fault that a Reviewer saw.
type Finding struct {
	// File is relative to the repository's root.
	File string `json:"file"`
	// Line is 0 for a finding about the whole file.
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Place is the file, with the line if there is one.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Reviewed is the outcome of a review. Its findings come gravest first.
type Reviewed struct {
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// EventType implements Payload.
func (Reviewed) EventType() string { return "review" }
