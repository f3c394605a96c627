package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"powermode/internal/gitrepo"
	"powermode/internal/model"
	"powermode/internal/session"
	"powermode/sandbox"
)

// memory is a job's roles.Memory, and the model.Client in front of its real one. It hands out the job's
// past, and keeps the edits in the journal, since a workspace does not outlive a crash.
type memory struct {
	job  *job
	live model.Client

	mu    sync.Mutex // guards the past, and steps
	steps map[string]int

	// changing is held from a call's start until it is recorded, so that no record holds another call's work.
	changing sync.Mutex
	// files is the change as the journal has it, after the first applied of the past's changes.
	files   map[string]gitrepo.File
	applied int
}

func newMemory(j *job, live model.Client) *memory {
	return &memory{job: j, live: live, steps: map[string]int{}, files: map[string]gitrepo.File{}}
}

func (m *memory) Window(name string) int { return model.Window(m.live, name) }

func (m *memory) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	if reply, recalled, err := m.recall(request.Session); recalled {
		return reply, err
	}
	return m.live.Complete(ctx, request)
}

func (m *memory) recall(id string) (reply session.Message, recalled bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	past, at := m.job.past, step{id, m.steps[id] + 1}
	if windows := past.overflows[at]; len(windows) > 0 {
		past.overflows[at] = windows[1:] // the same compaction follows, at no cost
		return reply, true, &model.Overflow{Window: windows[0], Cause: errors.New("as recorded")}
	}
	m.steps[id]++
	reply, recalled = next(past.replies, id)
	return reply, recalled, nil
}

func (m *memory) Said(id string) (session.Message, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return next(m.job.past.said, id)
}

func (m *memory) Result(ctx context.Context, id string) (session.Call, bool, error) {
	m.mu.Lock()
	call, recalled := next(m.job.past.results, id)
	m.mu.Unlock()
	if !recalled {
		call.changes = len(m.job.past.changes)
	}
	return call.Call, recalled, m.catchUp(ctx, call.changes)
}

// catchUp brings the work view to where it was after the past's first n changes.
func (m *memory) catchUp(ctx context.Context, n int) error {
	if n == 0 {
		return nil
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	work := m.job.work
	for ; m.applied < n; m.applied++ {
		var files []gitrepo.File
		var restored []string
		for _, delta := range m.job.past.changes[m.applied].Files {
			if delta.Restored {
				restored = append(restored, delta.Path)
				delete(m.files, delta.Path)
				continue
			}
			before, err := m.reference(delta.Path)
			if err != nil {
				return err
			}
			if delta.Head < 0 || delta.Tail < 0 || delta.Head+delta.Tail > len(before) || gitrepo.InGitDir(delta.Path) {
				return fmt.Errorf("the journal's edit to %s does not fit the file", delta.Path)
			}
			m.files[delta.Path] = gitrepo.File{Path: delta.Path, Mode: filemode.FileMode(delta.Mode), Data: slices.Concat(before[:delta.Head], delta.Data, before[len(before)-delta.Tail:])}
			files = append(files, m.files[delta.Path])
		}
		if err := errors.Join(work.restore(ctx, m.job.start.Tree, restored), work.write(files)); err != nil {
			return err
		}
	}
	return nil
}

// reference is what a path's next delta is against.
func (m *memory) reference(path string) ([]byte, error) {
	if file, changed := m.files[path]; changed {
		return file.Data, nil
	}
	data, err := m.job.repo.Blob(m.job.start.Tree, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (m *memory) Change(ctx context.Context, id string, view sandbox.View, write, record func()) error {
	if work := m.job.work; work == nil || view != work.view {
		write()
		record()
		return nil
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	write()
	m.job.work.Invalidate()
	deltas, err := m.deltas(ctx)
	// A change that cannot be committed is refused at the end of the turn, and cannot be kept till then.
	if _, unfit := errors.AsType[*gitrepo.Unfit](err); err != nil && !unfit {
		return err
	}
	if len(deltas) > 0 {
		m.job.journal.Record(id, session.FilesChanged{Files: deltas})
	}
	record()
	return nil
}

// deltas brings m.files up to date with the work view, and returns the steps that do so.
func (m *memory) deltas(ctx context.Context) ([]session.FileDelta, error) {
	change, err := m.job.work.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var deltas []session.FileDelta
	now := map[string]gitrepo.File{}
	for _, file := range change.Files {
		now[file.Path] = file
	}
	for _, path := range change.Since(&gitrepo.Change{Files: slices.Collect(maps.Values(m.files))}) {
		file, changed := now[path]
		if !changed {
			deltas = append(deltas, session.FileDelta{Path: path, Restored: true})
			continue
		}
		before, err := m.reference(path)
		if err != nil {
			return nil, err
		}
		deltas = append(deltas, deltaOf(before, file))
	}
	m.files = now
	return deltas, nil
}

// deltaOf cuts at line ends, so that a secret is never split and the journal can mask it.
func deltaOf(before []byte, file gitrepo.File) session.FileDelta {
	after, head, tail := file.Data, 0, 0
	shorter := min(len(before), len(after))
	for i := 0; i < shorter && before[i] == after[i]; i++ {
		if after[i] == '\n' {
			head = i + 1
		}
	}
	for i := 1; i <= shorter-head && before[len(before)-i] == after[len(after)-i]; i++ {
		if after[len(after)-i] == '\n' {
			tail = i
		}
	}
	return session.FileDelta{Path: file.Path, Mode: uint32(file.Mode), Head: head, Data: after[head : len(after)-tail], Tail: tail}
}
