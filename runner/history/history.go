// Package history reads a task's journal as a source of replies, for a run that is resumed or replayed.
package history

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"powermode/internal/session"
)

// History is what the journal of a task says was done. A new task has an empty one.
//
// A resumed task takes its steps again from the top, and is given each finished reply, call and failed check in
// place of doing it again. An instruction from the operator, or a change of rules, begins a new round instead:
// the files and the Editor's conversation are handed over, and the steps start afresh from them.
type History struct {
	Started *session.TaskStarted
	// Ended is nil if the task was cut off.
	Ended *session.TaskEnded
	// LastPatch is the last ending that had a patch.
	LastPatch session.TaskEnded
	// Damaged means that the journal cannot be read to its end, so the task cannot go on.
	Damaged bool
	// Commit is the last that the task delivered, if any.
	Commit       string
	Charges      []Charge
	Elapsed      time.Duration
	Instructions []string
	// Revision is that of the rules under which the task last ran.
	Revision int
	// Handover is what the current round starts from.
	Handover Handover

	mu sync.Mutex // guards the round, which is used up as it is recalled
	round
	// edits lists, in order, what calls did to files. Those in unsettled await the call's result.
	edits     []session.FilesChanged
	unsettled map[string]session.FilesChanged
	// reserved holds each session's call to a model that is under way.
	reserved map[string]Charge
	// editor is the Editor's conversation so far. iterations and sessions count what has been begun.
	editor     []session.Message
	editorID   string
	iterations int
	sessions   int
	last       time.Time
}

// Handover is what one round leaves to the next. The first has the zero Handover.
type Handover struct {
	// Conversation is the Editor's, if it had begun, and Instruction is what the operator adds to it, if anything.
	Conversation []session.Message
	Instruction  string
	// Iterations and Sessions count those of the earlier rounds.
	Iterations, Sessions int

	edits int
}

// Charge is a call that was paid for.
type Charge struct {
	Session, Model string
	Usage          session.Usage
}

// round is what has been finished since the last handover, by session.
type round struct {
	known   session.Known
	said    map[string][]session.Message
	replies map[string][]session.Message
	// overflows lists the windows that a provider named in refusing a session's step.
	overflows map[step][]int
	results   map[string][]finishedCall
	// failures holds the failed checks of each tree.
	failures map[string][]session.Check
	// steps counts the requests that each session has made of this history.
	steps map[string]int
}

type step struct {
	session string
	number  int
}

// finishedCall is a call with its result, and how many of the edits had been made by then.
type finishedCall struct {
	session.Call
	edits int
}

func newRound() round {
	return round{
		known: session.Known{}, said: map[string][]session.Message{}, replies: map[string][]session.Message{},
		overflows: map[step][]int{}, results: map[string][]finishedCall{}, failures: map[string][]session.Check{},
		steps: map[string]int{},
	}
}

// New returns the history of a task that has not begun.
func New() *History {
	return &History{round: newRound(), unsettled: map[string]session.FilesChanged{}, reserved: map[string]Charge{}}
}

// Load reads the journal in a task's folder, if there is one.
func Load(dir string) (*History, error) {
	h := New()
	for event, err := range session.ReadJournal(dir) {
		h.Damaged = errors.Is(err, session.ErrDamaged)
		if h.Damaged || errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return nil, err
		}
		h.add(event)
	}
	h.forfeit()
	return h, nil
}

// forfeit charges the calls that were under way when the task was killed. Nobody knows what they cost, so each
// counts as the most that it could have.
func (h *History) forfeit() {
	h.Charges = slices.AppendSeq(h.Charges, maps.Values(h.reserved))
	clear(h.reserved)
}

func (h *History) charge(id, model string, usage session.Usage) {
	h.Charges = append(h.Charges, Charge{id, model, usage})
	delete(h.reserved, id)
}

// Resume records that the task goes on, and keeps the journal from taking again what it already holds.
func (h *History) Resume(journal *session.Journal, resumed session.Resumed) {
	journal.Record("", resumed)
	h.resume(resumed)
	journal.Omit(h.known)
}

func (h *History) add(event session.Event) {
	if _, resumed := event.Data.(session.Resumed); !resumed && !h.last.IsZero() {
		h.Elapsed += event.Time.Sub(h.last)
	}
	h.last = event.Time
	id := event.Session
	switch data := event.Data.(type) {
	case session.TaskStarted:
		h.Started = &data
	case session.TaskEnded:
		h.Ended, h.Commit = &data, cmp.Or(data.Commit, h.Commit)
		if len(data.Patch) > 0 {
			h.LastPatch = data
		}
		clear(h.reserved) // what had cost anything would have been recorded
		return
	case session.Resumed:
		h.resume(data)
		return
	case session.FilesChanged:
		h.unsettled[id] = data
		return
	case session.IterationStarted:
		h.iterations, h.editorID = data.Number, ""
	case session.Checked:
		if !data.Green && data.Stage == session.AfterEdit {
			h.failures[data.Tree] = data.Checks
		}
	case session.Started:
		h.sessions++
	case session.Message:
		h.addMessage(id, data)
	case session.Call:
		h.addCall(id, data)
	case session.Reserved:
		h.reserved[id] = Charge{id, data.Model, data.Usage}
		return
	case session.Fault:
		h.charge(id, data.Model, data.Usage)
		return
	case session.Compacted:
		if at := (step{data.Session, data.Step}); data.Window > 0 {
			h.overflows[at] = append(h.overflows[at], data.Window)
		}
	}
	h.known.Add(event)
}

const interrupted = "not run, because the task was interrupted"

func (h *History) addMessage(id string, message session.Message) {
	if message.Role == session.User {
		h.said[id] = append(h.said[id], message)
	} else {
		h.replies[id] = append(h.replies[id], message)
		h.charge(id, message.Model, message.Usage)
	}
	if h.iterations > 0 {
		h.editorID = cmp.Or(h.editorID, id) // an iteration begins by speaking to the Editor
	}
	if id != h.editorID {
		return
	}
	message.Parts = slices.Clone(message.Parts)
	for i, part := range message.Parts {
		if call := part.Call; call != nil {
			message.Parts[i].Call = &session.Call{
				ID: call.ID, Tool: call.Tool, Input: call.Input, Status: session.CallError, Error: interrupted,
			}
		}
	}
	h.editor = append(h.editor, message)
}

func (h *History) addCall(id string, call session.Call) {
	if edit, ok := h.unsettled[id]; ok {
		h.edits = append(h.edits, edit)
		delete(h.unsettled, id)
	}
	h.results[id] = append(h.results[id], finishedCall{call, len(h.edits)})
	if id != h.editorID {
		return
	}
	for _, asked := range h.editor[len(h.editor)-1].Calls() {
		if asked.ID == call.ID && asked.Error == interrupted {
			*asked = call
			return
		}
	}
}

func (h *History) resume(resumed session.Resumed) {
	clear(h.unsettled)
	h.forfeit()
	if resumed.Message != "" {
		h.Instructions = append(h.Instructions, resumed.Message)
	}
	// While the Explorer is still at work, it is enough that the task changes.
	pastExploring := h.editor != nil || h.Ended != nil && h.Ended.Status.OK()
	if pastExploring && (resumed.Message != "" || resumed.Revision > h.Revision) {
		h.Handover = Handover{slices.Clone(h.editor), resumed.Message, h.iterations, h.sessions, len(h.edits)}
		h.round, h.editorID = newRound(), "-" // which is no session's, until an iteration begins
	}
	h.Ended, h.Revision = nil, resumed.Revision
}
