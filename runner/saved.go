package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"powermode/internal/environ"
	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/report"
)

// planName is the file that holds a run's savedPlan. It is there before the first task starts, so that a run
// which is killed still tells of the tasks that have no journal.
const planName = "plan.json"

// savedPlan is what it takes to make a run's plan again. Confinement is left out: a file never widens it.
type savedPlan struct {
	Format int
	// Dir is the absolute path of the run's folder in the repository.
	Dir string
	// Prefix is the same folder, relative to the repository's root.
	Prefix string
	// WorkDir is what the tasks' files are relative to.
	WorkDir string `json:",omitempty"`
	// Head and Tree name the commit and the tree that the run started from.
	Head, Tree string
	// Uncommitted is how Tree differs from Head's, which no clone would know.
	Uncommitted   []gitrepo.File
	Model, Replay string
	MaxSteps      int
	BudgetUSD     float64
	BudgetTokens  int `json:",omitempty"`
	// ModelVariable is what POWERMODE_MODEL held.
	ModelVariable string `json:",omitempty"`
	Batch
	Delivery
	// Judges marks a run of `verify`.
	Judges bool
	Tasks  []plannedTask
	// TaskSet is a digest of the ids of all tasks, those of other shards too.
	TaskSet string `json:"Roster,omitempty"`
}

func (p *Plan) save() error {
	o := p.options
	encoded, err := json.Marshal(savedPlan{
		Format: session.Format, Dir: p.dir(), Prefix: p.Repo.Prefix, WorkDir: p.workDir,
		Head: p.Repo.Head.String(), Tree: p.Start.Tree.String(), Uncommitted: p.Start.Uncommitted.Files,
		Model: o.Model, ModelVariable: environ.Get(o.Environ, "POWERMODE_MODEL"), Replay: o.Replay,
		MaxSteps: p.config.MaxSteps, BudgetUSD: o.BudgetUSD, BudgetTokens: o.BudgetTokens,
		Batch: o.Batch, Delivery: o.Delivery, Judges: o.Base != "", Tasks: p.tasks, TaskSet: p.taskSet,
	})
	if err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(p.Out, planName), []byte(p.Secrets.MaskJSON(string(encoded))))
}

// loadPlan reads the plan of the run whose output folder is out.
func loadPlan(out string) (saved savedPlan, err error) {
	encoded, err := os.ReadFile(filepath.Join(out, planName))
	if err == nil {
		err = json.Unmarshal(encoded, &saved)
	}
	badID := slices.ContainsFunc(saved.Tasks, func(t plannedTask) bool { return !filepath.IsLocal(t.ID) || t.ID == "." })
	if err == nil && (saved.Format > session.Format || !filepath.IsLocal(saved.Prefix) || badID) {
		err = errors.New("its plan is damaged, or needs a newer powermode")
	}
	if err != nil {
		return saved, fmt.Errorf("%s holds no run that can go on: %w", out, err)
	}
	return saved, nil
}
