package runner

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"powermode/internal/model"
	"powermode/internal/plain"
	"powermode/internal/session"
	"powermode/roles/tools"
)

// modelFor returns a task's model and the observer of its journal. A replay that departs calls stop.
func (p *Plan) modelFor(task plannedTask, stop context.CancelCauseFunc) (model.Client, session.Observer, error) {
	if p.options.Replay == "" {
		return p.models.client, p.options.Observe, nil
	}
	dir, err := recordingOf(p.options.Replay, task.ID)
	if err != nil {
		return nil, nil, err
	}
	recording, err := loadRecording(dir)
	return recording, func(event session.Event) {
		p.options.Observe(event)
		if err := recording.follow(event); err != nil {
			stop(err)
		}
	}, err
}

// recordingOf finds a task's journal in an earlier run's folder, or takes dir as the journal's own, and
// makes sure that it can be read.
func recordingOf(dir, id string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, session.JournalName)); err != nil {
		dir = filepath.Join(dir, id)
	}
	for _, err := range session.ReadJournal(dir) {
		if err != nil {
			return "", fmt.Errorf("--replay needs the --out folder of an earlier run of this task: %w", err)
		}
	}
	return dir, nil
}

// recording is a model.Client that gives the replies of a journal, for as long as the run sees what the
// recorded one saw. Everything is kept by session, since sessions may run side by side.
type recording struct {
	mu      sync.Mutex
	replies map[string][]session.Message
	sights  map[string][]sight
	steps   map[string]int
}

// sight is something that a run saw, less what differs from one run to the next, such as timings.
type sight struct{ what, content string }

func sightOf(event session.Event) (sight, bool) {
	switch data := event.Data.(type) {
	case session.Checked:
		if data.Green {
			return sight{what: fmt.Sprintf("the %s checks passed", data.Stage)}, true
		}
		return sight{what: fmt.Sprintf("the %s checks failed", data.Stage)}, true
	case session.Call:
		s := sight{what: fmt.Sprintf("%s %s ended as %s", data.Tool, plain.Line(data.Input, 100), data.Status)}
		if data.Tool == tools.Read.Name && data.Metadata["path"] != "" {
			s.content = data.Output
		}
		return s, true
	}
	return sight{}, false
}

type checkRun struct {
	iteration int
	stage     session.Stage
	tree      string
}

func loadRecording(dir string) (*recording, error) {
	r := &recording{replies: map[string][]session.Message{}, sights: map[string][]sight{}, steps: map[string]int{}}
	// A run that was resumed ran some checks again, and a replay runs them once.
	checked, beforeResume := map[checkRun]bool{}, map[checkRun]bool{}
	for event, err := range session.ReadJournal(dir) {
		if err != nil {
			return nil, err
		}
		switch data := event.Data.(type) {
		case session.Resumed:
			maps.Copy(beforeResume, checked)
		case session.Checked:
			run := checkRun{data.Iteration, data.Stage, data.Tree}
			if checked[run] = true; beforeResume[run] {
				continue
			}
		}
		if message, ok := event.Data.(session.Message); ok && message.Role == session.Assistant {
			message.Usage = session.Usage{} // nothing is spent
			r.replies[event.Session] = append(r.replies[event.Session], message)
		}
		if seen, ok := sightOf(event); ok {
			r.sights[event.Session] = append(r.sights[event.Session], seen)
		}
	}
	return r, nil
}

func (r *recording) Complete(_ context.Context, request model.Request) (session.Message, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step := r.steps[request.Session]
	r.steps[request.Session]++
	if step >= len(r.replies[request.Session]) {
		return session.Message{}, r.departure(request.Session, "the recording has no reply for it")
	}
	return r.replies[request.Session][step], nil
}

// follow compares an event with the recording.
func (r *recording) follow(event session.Event) error {
	now, ok := sightOf(event)
	if !ok {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	recorded := r.sights[event.Session]
	if len(recorded) == 0 {
		return r.departure(event.Session, now.what+", which the recording does not have")
	}
	r.sights[event.Session] = recorded[1:]
	switch then := recorded[0]; {
	case now.what != then.what:
		return r.departure(event.Session, now.what+", but in the recording "+then.what)
	case now.content != then.content:
		return r.departure(event.Session, now.what+", with other text than in the recording")
	}
	return nil
}

func (r *recording) departure(id, how string) error {
	if id == "" {
		return session.Stopf(session.Replay, "the run departs from the recording: %s", how)
	}
	return session.Stopf(session.Replay, "the run departs from the recording at step %d of %s: %s", r.steps[id], id, how)
}
