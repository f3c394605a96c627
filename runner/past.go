package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"powermode/internal/session"
)

// past is what the journal of a task says was done. A new task has an empty one.
//
// A resumed task runs its pipeline again from the top, and is given each finished reply, call and failed
// check in place of doing it again. An instruction from the operator begins a new leg instead: the files
// and the Editor's conversation are carried over, and the pipeline starts afresh from them.
type past struct {
	started *session.TaskStarted
	// damaged means that the journal cannot be read to its end, so the task cannot go on.
	damaged bool
	// ended is nil if the task was cut off.
	ended *session.TaskEnded
	// commit is the last that the task delivered, if any.
	commit       string
	charges      []charge
	elapsed      time.Duration
	instructions []string
	// changes lists, in order, what calls did to files.
	changes []session.FilesChanged

	carried
	leg

	// seat is the Editor's conversation so far, and iterations and sessions count what has been begun.
	seat       []session.Message
	seatID     string
	iterations int
	sessions   int
	unsettled  map[string]session.FilesChanged
	last       time.Time
}

// carried is what the current leg starts from.
type carried struct {
	history                  []session.Message
	iteration, serial, files int
}

// leg is what the current leg has finished, by session.
type leg struct {
	known   session.Known
	titles  map[string]string
	said    map[string][]session.Message
	replies map[string][]session.Message
	// overflows lists the windows that a provider named in refusing a session's step.
	overflows map[step][]int
	results   map[string][]pastCall
	// failures holds the failed checks of each tree.
	failures map[string][]session.Check
}

// charge is a call that was paid for.
type charge struct {
	session, model string
	usage          session.Usage
}

type step struct {
	session string
	number  int
}

// pastCall is a finished call, and how many of the changes had been made by then.
type pastCall struct {
	session.Call
	changes int
}

func newLeg() leg {
	return leg{
		known: session.Known{}, titles: map[string]string{}, said: map[string][]session.Message{}, replies: map[string][]session.Message{},
		overflows: map[step][]int{}, results: map[string][]pastCall{}, failures: map[string][]session.Check{},
	}
}

func newPast() *past { return &past{leg: newLeg(), unsettled: map[string]session.FilesChanged{}} }

func loadPast(dir string) (*past, error) {
	p := newPast()
	for event, err := range session.ReadJournal(dir) {
		if p.damaged = errors.Is(err, session.ErrDamaged); p.damaged || errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return nil, err
		}
		p.add(event)
	}
	return p, nil
}

func (p *past) add(event session.Event) {
	if _, resumed := event.Data.(session.Resumed); !resumed && !p.last.IsZero() {
		p.elapsed += event.Time.Sub(p.last)
	}
	p.last = event.Time
	id := event.Session
	switch data := event.Data.(type) {
	case session.TaskStarted:
		p.started = &data
	case session.TaskEnded:
		p.ended, p.commit = &data, cmp.Or(data.Commit, p.commit)
		return
	case session.Resumed:
		p.resume(data.Message)
		return
	case session.FilesChanged:
		p.unsettled[id] = data
		return
	case session.IterationStarted:
		p.iterations, p.seatID = data.Number, ""
	case session.Checked:
		if !data.Green && data.Stage == session.AfterEdit {
			p.failures[data.Tree] = data.Checks
		}
	case session.Started:
		p.titles[id] = data.Title
		p.sessions++
	case session.Message:
		p.addMessage(id, data)
	case session.Call:
		p.addCall(id, data)
	case session.Fault:
		p.charges = append(p.charges, charge{id, data.Model, data.Usage})
		return
	case session.Compacted:
		if at := (step{data.Session, data.Step}); data.Window > 0 {
			p.overflows[at] = append(p.overflows[at], data.Window)
		}
	}
	p.known.Add(event)
}

func (p *past) addMessage(id string, message session.Message) {
	if message.Role == session.User {
		p.said[id] = append(p.said[id], message)
	} else {
		p.replies[id] = append(p.replies[id], message)
		p.charges = append(p.charges, charge{id, message.Model, message.Usage})
	}
	if p.iterations > 0 {
		p.seatID = cmp.Or(p.seatID, id) // an iteration begins by speaking to the Editor
	}
	if id != p.seatID {
		return
	}
	message.Parts = slices.Clone(message.Parts)
	for i, part := range message.Parts {
		if part.Call != nil {
			message.Parts[i].Call = &session.Call{ID: part.Call.ID, Tool: part.Call.Tool, Input: part.Call.Input, Status: session.CallError, Error: interrupted}
		}
	}
	p.seat = append(p.seat, message)
}

const interrupted = "not run, because the task was interrupted"

func (p *past) addCall(id string, call session.Call) {
	if change, ok := p.unsettled[id]; ok {
		p.changes = append(p.changes, change)
		delete(p.unsettled, id)
	}
	p.results[id] = append(p.results[id], pastCall{call, len(p.changes)})
	if id == p.seatID {
		calls := p.seat[len(p.seat)-1].Calls()
		if i := slices.IndexFunc(calls, func(c *session.Call) bool { return c.ID == call.ID && c.Error == interrupted }); i >= 0 {
			*calls[i] = call
		}
	}
}

func (p *past) resume(instruction string) {
	clear(p.unsettled)
	if instruction != "" {
		p.instructions = append(p.instructions, instruction)
		// While the Explorer is still at work, it is enough that the goal grows.
		if p.seat != nil || p.ended != nil && p.ended.Status.OK() {
			p.carried = carried{history: slices.Clone(p.seat), iteration: p.iterations, serial: p.sessions, files: len(p.changes)}
			p.leg, p.seatID = newLeg(), "-"
		}
	}
	p.ended = nil
}

// next takes the first of a session's queue.
func next[T any](queues map[string][]T, id string) (first T, ok bool) {
	if len(queues[id]) == 0 {
		return first, false
	}
	first, queues[id] = queues[id][0], queues[id][1:]
	return first, true
}
