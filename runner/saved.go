package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	// Head and Tree name the commit and the tree that the run started from.
	Head, Tree string
	// Uncommitted is how Tree differs from Head's, which no clone would know.
	Uncommitted   []gitrepo.File
	Model, Replay string
	MaxSteps      int
	BudgetUSD     float64
	// ModelVariable is what POWERMODE_MODEL held.
	ModelVariable string `json:",omitempty"`
	Batch
	Delivery
	// Judges marks a run of `verify`.
	Judges bool
	Tasks  []plannedTask
	// Roster is a digest of the ids of all tasks, those of other shards too.
	Roster string `json:",omitempty"`
}

func (p *Plan) save() error {
	o := p.options
	encoded, err := json.Marshal(savedPlan{
		Format: session.Format, Dir: p.dir(), Prefix: p.repo.Prefix, Head: p.repo.Head.String(), Tree: p.start.Tree.String(),
		Uncommitted: p.start.Uncommitted.Files, Model: o.Model, Replay: o.Replay, MaxSteps: p.config.MaxSteps, BudgetUSD: o.BudgetUSD,
		Batch: o.Batch, Delivery: o.Delivery, Judges: p.submitted != nil, Tasks: p.tasks, Roster: p.roster, ModelVariable: p.getenv("POWERMODE_MODEL"),
	})
	if err != nil {
		return err
	}
	return report.WriteFile(filepath.Join(p.Out, planName), []byte(p.secrets.MaskJSON(string(encoded))))
}

// loadPlan reads the plan of the run whose output folder is out.
func loadPlan(out string) (saved savedPlan, err error) {
	encoded, err := os.ReadFile(filepath.Join(out, planName))
	if err == nil {
		err = json.Unmarshal(encoded, &saved)
	}
	if err == nil && (saved.Format > session.Format || !filepath.IsLocal(saved.Prefix) || slices.ContainsFunc(saved.Tasks, func(t plannedTask) bool { return !filepath.IsLocal(t.ID) || t.ID == "." })) {
		err = errors.New("its plan is damaged, or needs a newer powermode")
	}
	if err != nil {
		return saved, fmt.Errorf("%s holds no run that can go on: %w", out, err)
	}
	return saved, nil
}
