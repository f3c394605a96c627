package roles

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/secrets"
	"powermode/internal/session"
	"powermode/roles/tools"
)

// Team is what the sessions of one task share.
type Team struct {
	Client  model.Client
	Journal *session.Journal
	Config  *config.Config
	Secrets *secrets.Set
	// Model is the operator's choice. It beats the config's `model`, and serves each role that `models` leaves out.
	Model string
	// Memory is what an earlier run of the task finished, and records what this one does to files.
	Memory Memory

	serial atomic.Int32
	mu     sync.Mutex
	used   []string
}

// Start opens a session in which role works on a workspace.
func (t *Team) Start(role Role, workspace *tools.Workspace, title string) *Session {
	s := &Session{
		team:      t,
		id:        fmt.Sprintf("%s-%d", role.Name, t.serial.Add(1)),
		rights:    rights{role: role, config: t.Config},
		workspace: workspace,
		system:    role.instructions() + "\n" + prompt("common"),
		models:    t.modelsFor(role),
	}
	s.specs = s.offered()
	t.Journal.Record(s.id, session.Started{Agent: role.Name, Title: title, System: s.system})
	return s
}

// modelsFor lists the models that a role escalates through. It is never empty, though a name may be.
func (t *Team) modelsFor(role Role) []string {
	if own := t.Config.Models[config.RoleName(role.Name)]; len(own) > 0 {
		return own
	}
	return []string{cmp.Or(t.Model, t.Config.Model)}
}

// ModelsUsed lists the models that have answered, in order of first use.
func (t *Team) ModelsUsed() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.used)
}

func (t *Team) noteModel(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.used, name) {
		t.used = append(t.used, name)
	}
}

// MayWrite reports whether the permissions leave any way to change a file's content.
func (t *Team) MayWrite() bool {
	return t.Config.Permission(tools.Edit.Name).Level == config.Allow || t.Config.Permission(tools.Write.Name).Level == config.Allow
}
