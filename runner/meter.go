package runner

import (
	"cmp"
	"context"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/session"
)

// meter is the model.Client of one task. It puts every role, retry and sub-agent under the task's budget
// and the run's.
type meter struct {
	job  *job
	next model.Client
	// The rest is guarded by job.models.mu.
	usd, tokens account
	// prompts holds the size in tokens of each session's latest request.
	prompts map[string]int
}

// metered puts all of a task's calls under its budget.
func (j *job) metered(client model.Client) *meter {
	limit := j.task.Budget.Or(config.DefaultBudget)
	return &meter{
		job: j, next: client, prompts: map[string]int{},
		usd:    account{limit: limit.USD, spentFormat: "the task spent $%.4g of its $%g (budget.usd)"},
		tokens: account{limit: float64(limit.Tokens), spentFormat: "the task used %.0f of its %.0f tokens (budget.tokens)"},
	}
}

// Window lets model.Window see through the meter.
func (m *meter) Window(name string) int { return model.Window(m.next, name) }

// Complete implements model.Client.
func (m *meter) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	j := m.job
	release, err := j.models.admit(ctx, m.claims(request))
	if err != nil {
		return session.Message{}, err
	}
	defer release()
	request.Task = j.task.ID
	request.OnWarning = func(text string) { j.journal.Notef("%s", text) }
	request.OnFault = func(fault session.Fault) error {
		j.journal.Record(request.Session, fault)
		return m.charge(request.Session, fault.Model, fault.Usage)
	}
	message, err := m.next.Complete(ctx, request)
	_ = m.charge(request.Session, request.Model, message.Usage) // a reply that is paid for is used
	return message, err
}

func (m *meter) claims(request model.Request) []claim {
	const longReply = 4000
	likely := session.Usage{Input: request.Bytes() / model.BytesPerToken, Output: longReply}
	price, listed := m.job.models.client.Price(request.Model)
	usd := dollars(price.Cost(likely))
	return []claim{
		{&m.usd, usd},
		{&m.tokens, float64(likely.Budgeted())},
		{&m.job.models.usd, max(usd, dollars(listed.Cost(likely)))},
	}
}

// charge counts one attempt of a session, made now or before the task was resumed. It returns the reason
// why there can be no other, if there is one.
func (m *meter) charge(sessionID, modelName string, usage session.Usage) error {
	run := m.job.models
	_, listed := run.client.Price(modelName)
	run.mu.Lock()
	defer run.mu.Unlock()
	usd := dollars(usage.CostUSD)
	m.usd.charge(usd)
	m.tokens.charge(m.counted(sessionID, usage))
	// The run's limit is the operator's, so a price in the repository's config cannot loosen it.
	if m.job.config.ModelInfo[modelName].SetsPrice() {
		usd = max(usd, dollars(listed.Cost(usage)))
	}
	run.usd.charge(usd)
	return cmp.Or(m.usd.exhausted(), m.tokens.exhausted(), run.usd.exhausted())
}

// counted is the number of tokens that go against the limit. The default limit is meant for fresh tokens,
// and a server that reports no cache would use it up on repeats of one conversation. So there, what a
// request repeats counts for a tenth, which is about what a cache charges.
func (m *meter) counted(sessionID string, usage session.Usage) float64 {
	const repeatWeight = 0.1
	tokens, before := float64(usage.Budgeted()), m.prompts[sessionID]
	if usage.Prompt() > 0 {
		m.prompts[sessionID] = usage.Prompt()
	}
	if m.job.task.Budget.Tokens == 0 && usage.Input == usage.Prompt() && usage.Input > before {
		tokens -= (1 - repeatWeight) * float64(before)
	}
	return tokens
}

func dollars(cost *float64) float64 { return *cmp.Or(cost, new(0.0)) }
