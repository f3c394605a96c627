package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"powermode/internal/config"
	"powermode/internal/model/provider"
	"powermode/internal/session"
)

// defaultRunUSD limits a whole run.
const defaultRunUSD = 25

// models is what the tasks of a run share when they call a model.
type models struct {
	client *provider.Router

	// mu guards every account of the run.
	mu  sync.Mutex
	usd account
	// settled is closed, and replaced, whenever a call ends.
	settled chan struct{}
}

func newModels(options Options, c *config.Config) *models {
	effort := map[string]string{}
	for role, level := range c.Effort {
		effort[string(role)] = level
	}
	return &models{
		client:  provider.NewRouter(os.Getenv, provider.Settings{Effort: effort, Overrides: c.ModelInfo, Silence: time.Duration(c.ModelTimeout)}),
		usd:     account{limit: cmp.Or(options.BudgetUSD, defaultRunUSD), spentFormat: "the run spent $%.4g of its $%g (--budget-usd)"},
		settled: make(chan struct{}),
	}
}

// exhausted returns the reason why no task can call a model any more, or nil.
func (m *models) exhausted() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usd.exhausted()
}

// account is one limit, in dollars or tokens. A call may start while anything is left, so the last one can
// overdraw it. Calls under way hold what they are likely to cost, so that parallel ones cannot all do so.
type account struct {
	limit, spent, held float64
	calls              int
	// dearest is the most that one call has cost.
	dearest float64
	// spentFormat words the account's exhaustion, given spent and limit.
	spentFormat string
}

func (a *account) exhausted() error {
	const rounding = 1e-9
	if a.spent+rounding >= a.limit {
		return session.Stopf(session.Budget, a.spentFormat, a.spent, a.limit)
	}
	return nil
}

func (a *account) charge(amount float64) {
	a.spent, a.dearest = a.spent+amount, max(a.dearest, amount)
}

// claim is what a call is likely to take from an account.
type claim struct {
	*account
	amount float64
}

// admit waits until the calls under way are sure to leave something in each account, and holds the claims
// until release is called.
func (m *models) admit(ctx context.Context, claims []claim) (release func(), err error) {
	for {
		settled, err := m.tryHold(claims)
		if err != nil {
			return nil, err
		}
		if settled == nil {
			return func() { m.release(claims) }, nil
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryHold holds the claims, or returns a channel that says when to try again.
func (m *models) tryHold(claims []claim) (<-chan struct{}, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range claims {
		if err := c.exhausted(); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(claims, func(c claim) bool { return c.calls > 0 && c.spent+c.held >= c.limit }) {
		return m.settled, nil
	}
	for i := range claims {
		c := &claims[i]
		c.amount = max(c.amount, c.dearest)
		c.held, c.calls = c.held+c.amount, c.calls+1
	}
	return nil, nil
}

func (m *models) release(claims []claim) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range claims {
		c.held, c.calls = c.held-c.amount, c.calls-1
	}
	close(m.settled)
	m.settled = make(chan struct{})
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
		if !p.models.client.Priced(name) {
			return name
		}
	}
	return ""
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
	return fmt.Errorf(`%s needs the price of %s, which is not known; give it in %s, in dollars for a million tokens: "modelInfo": {%q: {"input": 3, "output": 15}}`,
		limit, name, config.FileName, name)
}
