package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"powermode/internal/config"
	"powermode/internal/model/provider"
	"powermode/roles"
)

func newRouter(c *config.Config) *provider.Router {
	settings := provider.Settings{Effort: map[string]string{}, Overrides: c.ModelInfo, Silence: time.Duration(c.ModelTimeout)}
	for role, level := range c.Effort {
		settings.Effort[string(role)] = level
	}
	return provider.NewRouter(os.Getenv, settings)
}

// completeForAgent is complete for a task on which an agent will work. It also returns that agent's role.
func (p *Plan) completeForAgent(task config.Task) (plannedTask, roles.Role, error) {
	const reviewUncommitted = "Review the uncommitted changes."
	lead, err := roles.Agent(cmp.Or(task.Agent, config.DefaultAgent), p.config)
	if err != nil {
		return plannedTask{}, lead, err
	}
	reviews := lead.Name == roles.Reviewer.Name
	if reviews && task.Base != "" {
		task.Goal = cmp.Or(task.Goal, "Review the changes since "+task.Base+".")
	} else if reviews {
		task.Goal = cmp.Or(task.Goal, reviewUncommitted)
	}
	// An agent that only answers runs the checks only to learn whether, and how, they fail.
	if !lead.Writes() && task.Goal != "" && task.When != config.Failing {
		task.Verify = []string{config.NoChecks}
	}
	t, err := p.complete(task)
	switch {
	case !reviews && (t.Base != "" || t.FailOn != ""):
		err = fmt.Errorf("`base` and `failOn` are for a reviewer, and the agent is %s; set `agent: reviewer`", t.Agent)
	case err != nil:
	case reviews && t.Goal == reviewUncommitted && !p.Start.Dirty:
		err = errors.New("a reviewer needs something to review; set `base` to a ref such as origin/main, or give a goal")
	case lead.Name == roles.Tester.Name && t.Unchecked():
		err = errors.New("a tester's tests must be seen to run; set `verify` to the command that runs them")
	case t.Base != "":
		_, err = p.Repo.PartedFrom(context.Background(), t.Base)
	}
	return t, lead, cmp.Or(err, p.checkBudget(t))
}

// modelNames lists the models that the run is set up to call.
func (p *Plan) modelNames() []string {
	names := []string{cmp.Or(p.options.Model, p.config.Model)}
	for _, agent := range slices.Sorted(maps.Keys(p.config.Agents)) {
		names = append(names, p.config.Agents[agent].Model) // any of them may be spawned
	}
	for _, role := range slices.Sorted(maps.Keys(p.config.Models)) {
		names = append(names, p.config.Models[role]...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// unpricedModel names one of the run's models whose price is not known, if there is one.
func (p *Plan) unpricedModel() string {
	for _, name := range p.modelNames() {
		if !p.router.Priced(name) {
			return name
		}
	}
	return ""
}

// tokenLimit tells of the limit that stands in for dollars, if one does.
func (p *Plan) tokenLimit() []string {
	name := p.unpricedModel()
	if name == "" || p.options.Replay != "" {
		return nil
	}
	tokens, _ := p.budget.LimitTokens(name)
	const format = "budget: %s has no known price, so the run is limited to %d tokens (--budget-tokens)"
	return []string{fmt.Sprintf(format, name, tokens)}
}

// checkBudget refuses a limit that could not be enforced.
func (p *Plan) checkBudget(task plannedTask) error {
	name, limit := p.unpricedModel(), "budget.usd"
	if name == "" || task.Budget.USD == 0 && p.options.BudgetUSD == 0 || p.options.Replay != "" {
		return nil
	}
	if task.Budget.USD == 0 {
		limit = "--budget-usd"
	}
	return fmt.Errorf(`%s needs the price of %s, which is not known; give it in %s, in dollars for a million tokens: `+
		`"modelInfo": {%[2]q: {"input": 3, "output": 15}}`, limit, name, config.FileName)
}
