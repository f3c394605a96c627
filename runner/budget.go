package runner

import (
	"context"
	"errors"
	"os"
	"sync"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/session"
)

// models is what the tasks of a run share when they call a model.
type models struct {
	client model.Client
}

func newModels(Options, *config.Config) *models {
	return &models{client: model.NewRouter(os.Getenv)}
}

// checkBudget refuses a limit that could not be enforced.
func (p *Plan) checkBudget(task plannedTask) error {
	if task.Budget.USD > 0 {
		return errors.New("budget.usd needs the model's price, which is not known")
	}
	return nil
}

// meter is a model.Client that refuses to call once a task's budget is spent.
type meter struct {
	next  model.Client
	limit config.Budget

	mu    sync.Mutex
	spent session.Usage
}

// metered puts all of a task's calls under its budget.
func (j *job) metered(client model.Client) model.Client {
	return &meter{next: client, limit: j.task.Budget.Or(config.DefaultBudget)}
}

func (m *meter) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	m.mu.Lock()
	spent := m.spent
	m.mu.Unlock()
	if spent.Budgeted() >= m.limit.Tokens {
		return session.Message{}, session.Stopf(session.Budget, "the task used %d of its %d tokens (budget.tokens)", spent.Budgeted(), m.limit.Tokens)
	}
	message, err := m.next.Complete(ctx, request)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent = m.spent.Plus(message.Usage)
	return message, err
}
