// Package report turns journals into what people and CI systems read. It knows nothing that is not in one.
package report

import (
	"strings"
	"time"

	"powermode/internal/plain"
	"powermode/internal/session"
)

// SchemaVersion is the version of report.json.
const SchemaVersion = 1

// Report is the content of report.json.
type Report struct {
	SchemaVersion int `json:"schemaVersion"`
	// Missing says what a merged report lacks of its batch.
	Missing []string      `json:"missing,omitempty"`
	Usage   session.Usage `json:"usage"`
	Tasks   []*Task       `json:"tasks"`

	// Dir is the folder that the report was loaded from.
	Dir string `json:"-"`

	junit junitHead
}

// Task is one task's outcome.
type Task struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	Goal     string           `json:"goal"`
	Status   session.Status   `json:"status"`
	Reason   session.Reason   `json:"reason"`
	Detail   string           `json:"detail"`
	Evidence session.Evidence `json:"evidence"`
	// Caveats say what the checks of a task that succeeded do not show.
	Caveats []string `json:"caveats"`
	// Unexercised lists the changed source files that no check opened.
	Unexercised []string `json:"unexercised"`
	Iterations  int      `json:"iterations"`
	Sandbox     string   `json:"sandbox"`
	// SandboxOpen lists what the sandbox did not stop.
	SandboxOpen []string `json:"sandboxOpen"`
	Replay      bool     `json:"replay"`
	Base        string   `json:"base"`
	Branch      string   `json:"branch"`
	Commit      string   `json:"commit"`
	// Published means that the commit stands on the remote.
	Published   bool             `json:"published"`
	PullRequest string           `json:"pullRequest"`
	Answer      string           `json:"answer"`
	Started     time.Time        `json:"started"`
	Seconds     float64          `json:"seconds"`
	Summary     session.Diffstat `json:"summary"`
	Usage       session.Usage    `json:"usage"`
	// UsageByRole splits Usage.
	UsageByRole map[string]session.Usage `json:"usageByRole"`
	// Baseline is the checks before any change. Checks is them on the commit, or on the patch that was kept.
	Baseline    []session.Check      `json:"baseline"`
	Checks      []session.Check      `json:"checks"`
	Denials     []session.Denial     `json:"denials"`
	Refusals    []session.Refused    `json:"refusals"`
	Relaxed     []session.Relaxation `json:"relaxed"`
	Compactions []session.Compacted  `json:"compactions"`
	Findings    []session.Finding    `json:"findings"`
	Notes       []string             `json:"notes"`
	Sessions    []*Session           `json:"sessions"`

	// Patch is the content of changes.patch.
	Patch []byte `json:"-"`
	// Prefix is the folder in which the checks ran, relative to the repository's root.
	Prefix string `json:"-"`
	// Ended is false for a task that is still running, or was killed.
	Ended bool `json:"-"`

	dir      string
	timeline []mark
}

// outline returns the task without its lists and long texts.
func (t *Task) outline() *Task {
	return &Task{
		ID: t.ID, Title: t.Title, Status: t.Status, Reason: t.Reason, Detail: strings.Clone(plain.Clip(t.Detail, 1000)), Evidence: t.Evidence,
		Iterations: t.Iterations, Sandbox: t.Sandbox, Replay: t.Replay, Base: t.Base, Branch: t.Branch, Commit: t.Commit,
		Started: t.Started, Seconds: t.Seconds, Summary: t.Summary, Usage: t.Usage, Ended: t.Ended,
		Published: t.Published, PullRequest: t.PullRequest, Caveats: t.Caveats,
	}
}

// SessionStatus is what a session was doing when the journal ended.
type SessionStatus string

// The states of a session.
const (
	Idle    SessionStatus = "idle"
	Busy    SessionStatus = "busy"
	Broken  SessionStatus = "error"
	Compact SessionStatus = "compact"
)

// Session is one conversation. report.json leaves its texts to the journal.
type Session struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	AgentID   string        `json:"agentId"`
	Parent    string        `json:"parent,omitempty"`
	Directory string        `json:"directory"`
	Status    SessionStatus `json:"status"`
	// Summary is the task's diffstat, for a session that changed files.
	Summary  session.Diffstat `json:"summary"`
	Usage    session.Usage    `json:"usage"`
	Messages []Message        `json:"messages"`

	system string
	// history holds the messages whole, and the compactions between them.
	history []session.Payload
}

// Message is the outline of a message.
type Message struct {
	Role   session.Speaker `json:"role"`
	Model  string          `json:"model,omitempty"`
	Tokens session.Usage   `json:"tokens"`
	Cost   *float64        `json:"cost"`
	Parts  []Part          `json:"parts"`
}

// Part is the outline of a part. A tool's input, output and error are cut short.
type Part struct {
	Type session.PartType `json:"type"`
	*session.Call
}
