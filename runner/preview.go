package runner

import (
	"context"

	"powermode/internal/config"
)

// Preview is what a run would do.
type Preview struct {
	Tasks []PreviewTask `json:"tasks"`
	// MaxCostUSD is the lesser of the tasks' budgets together and the run's. Here and in a task, it is nil
	// if a model's price is unknown, so that only MaxTokens binds.
	MaxCostUSD *float64 `json:"maxCostUSD"`
	MaxTokens  int      `json:"maxTokens"`
	// Notices is what the run would say of its limits and patterns.
	Notices []string `json:"notices,omitempty"`
}

// PreviewTask is one task of a Preview, with the limits of its budget.
type PreviewTask struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	Branch     string   `json:"branch"`
	Verify     []string `json:"verify"`
	MaxCostUSD *float64 `json:"maxCostUSD"`
	MaxTokens  int      `json:"maxTokens"`
	// Unfit says why the task would end in an error at once.
	Unfit string `json:"unfit,omitempty"`
}

// DryRun checks all input as NewPlan does, and runs nothing.
func DryRun(ctx context.Context, options Options) (*Preview, error) {
	p, err := planTasks(ctx, options)
	if err != nil {
		return nil, err
	}
	preview := &Preview{Tasks: []PreviewTask{}, MaxCostUSD: new(0.0), Notices: p.Notices()}
	for _, t := range p.tasks {
		for _, note := range p.idlePatterns(t) {
			preview.Notices = append(preview.Notices, p.Secrets.Mask("["+t.ID+"] "+note))
		}
		task := p.preview(t)
		preview.Tasks, preview.MaxTokens = append(preview.Tasks, task), preview.MaxTokens+task.MaxTokens
		if preview.MaxCostUSD == nil || task.MaxCostUSD == nil {
			preview.MaxCostUSD = nil
		} else {
			*preview.MaxCostUSD = min(*preview.MaxCostUSD+*task.MaxCostUSD, p.budget.LimitUSD())
		}
	}
	preview.MaxTokens = p.withinRun(preview.MaxTokens)
	return preview, nil
}

// withinRun lowers a number of tokens to the run's limit, if that covers all of its models.
func (p *Plan) withinRun(tokens int) int {
	limit := tokens
	for _, name := range p.modelNames() {
		var limited bool
		if limit, limited = p.budget.LimitTokens(name); !limited {
			return tokens
		}
	}
	return min(tokens, limit)
}

func (p *Plan) preview(t plannedTask) PreviewTask {
	task := PreviewTask{
		ID: t.ID, Title: p.Secrets.Mask(t.Title), Branch: t.Branch, Verify: []string{}, MaxCostUSD: new(0.0),
		Unfit: p.Secrets.Mask(t.Unfit),
	}
	for _, command := range t.Verify {
		task.Verify = append(task.Verify, p.Secrets.Mask(command))
	}
	if t.Combines || t.Unfit != "" {
		return task
	}
	budget := t.Budget.Or(config.DefaultBudget)
	task.MaxCostUSD, task.MaxTokens = new(min(budget.USD, p.budget.LimitUSD())), p.withinRun(budget.Tokens)
	if p.unpricedModel() != "" {
		task.MaxCostUSD = nil
	}
	return task
}
