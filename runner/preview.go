package runner

import (
	"cmp"
	"context"

	"powermode/internal/config"
)

// Preview is what a run would do.
type Preview struct {
	Tasks []PreviewTask `json:"tasks"`
	// MaxCostUSD is the lesser of the tasks' budgets together and the run's.
	MaxCostUSD float64 `json:"maxCostUSD"`
}

// PreviewTask is one task of a Preview, with the limits of its budget.
type PreviewTask struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Branch     string   `json:"branch"`
	Verify     []string `json:"verify"`
	MaxCostUSD float64  `json:"maxCostUSD"`
	MaxTokens  int      `json:"maxTokens"`
	// Unfit says why the task would end in an error at once.
	Unfit string `json:"unfit,omitempty"`
}

// DryRun checks all input as NewPlan does, and runs nothing.
func DryRun(ctx context.Context, options Options) (*Preview, error) {
	p, err := draft(ctx, options)
	if err != nil {
		return nil, err
	}
	preview := &Preview{Tasks: []PreviewTask{}}
	for _, t := range p.tasks {
		task := PreviewTask{ID: t.ID, Title: p.secrets.Mask(t.Title), Branch: t.Branch, Verify: []string{}, Unfit: p.secrets.Mask(t.Unfit)}
		for _, command := range t.Verify {
			task.Verify = append(task.Verify, p.secrets.Mask(command))
		}
		if !t.Combines && t.Unfit == "" {
			budget := t.Budget.Or(config.DefaultBudget)
			task.MaxCostUSD, task.MaxTokens = budget.USD, budget.Tokens
		}
		preview.Tasks, preview.MaxCostUSD = append(preview.Tasks, task), preview.MaxCostUSD+task.MaxCostUSD
	}
	preview.MaxCostUSD = min(preview.MaxCostUSD, cmp.Or(options.BudgetUSD, 25))
	return preview, nil
}
