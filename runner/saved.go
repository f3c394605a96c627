package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// planName is the file that holds a run's savedPlan. It is there before the first task starts, so that a run
// which is killed still tells of the tasks that have no journal.
const planName = "plan.json"

// savedPlan is what it takes to make a run's plan again. Confinement is left out: a file never widens it.
type savedPlan struct {
	// Dir is the absolute path of the run's folder in the repository.
	Dir string
	// Head and Tree name the commit and the tree that the run started from.
	Head, Tree    string
	Model, Replay string
	BudgetUSD     float64
	Batch
	Delivery
	Tasks []plannedTask
}

func (p *Plan) save() error {
	path := filepath.Join(p.Out, planName)
	if _, err := os.Stat(path); err == nil { // the run is being resumed
		return nil
	}
	o := p.options
	encoded, err := json.Marshal(savedPlan{p.dir(), p.repo.Head.String(), p.start.Tree.String(), o.Model, o.Replay, o.BudgetUSD, o.Batch, o.Delivery, p.tasks})
	if err != nil {
		return err
	}
	draft := path + ".part"
	if err := os.WriteFile(draft, []byte(p.secrets.Mask(string(encoded))), 0o666); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}

// loadPlan reads the plan of the run whose output folder is out.
func loadPlan(out string) (saved savedPlan, err error) {
	encoded, err := os.ReadFile(filepath.Join(out, planName))
	if err == nil {
		err = json.Unmarshal(encoded, &saved)
	}
	if err != nil {
		return saved, fmt.Errorf("%s holds no run that can go on: %w", out, err)
	}
	return saved, nil
}
