package budget

import (
	"context"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/session"
)

// Meter is the model.Client of one task. It puts every role, retry and sub-agent under the task's budget
// and the run's.
type Meter struct {
	run     *Run
	task    string
	journal *session.Journal
	next    model.Client
	// defaultTokens means that nobody has set the limit of tokens.
	defaultTokens bool

	// The rest is guarded by run.mu.
	usd, tokens account
	// prompts holds the size in tokens of each session's latest request.
	prompts map[string]int
	// cut ends each session whose reply was cut short for want of budget, since the next would be shorter still.
	cut map[string]error
}

// Meter puts all of a task's calls to a model under its budget.
func (r *Run) Meter(task config.Task, journal *session.Journal, next model.Client) *Meter {
	limit := task.Budget.Or(config.DefaultBudget)
	return &Meter{
		run: r, task: task.ID, journal: journal, next: next, defaultTokens: task.Budget.Tokens == 0,
		prompts: map[string]int{}, cut: map[string]error{},
		usd: account{limit: limit.USD, setting: "budget.usd", format: "the task spent $%.4g of its $%g"},
		tokens: account{
			limit: float64(limit.Tokens), setting: "budget.tokens", format: "the task used %.0f of its %.0f tokens",
		},
	}
}

// Window lets model.Window see through the meter.
func (m *Meter) Window(name string) int { return model.Window(m.next, name) }

// Complete implements model.Client.
func (m *Meter) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	c := &call{Meter: m, session: request.Session, model: request.Model, prompt: longestPrompt(request)}
	defer c.release() // even after a panic, or other tasks would wait for ever
	request.Task, request.Reserve = m.task, c.reserve
	request.OnWarning = func(text string) { m.journal.Notef("%s", text) }
	request.OnFault = func(fault session.Fault) {
		if fault.Usage.Estimated && c.hold != nil {
			fault.Usage = c.forfeit(fault.Usage)
			fault.Cause += " (no count of tokens came, so the attempt is charged at its worst case)"
		}
		m.journal.Record(request.Session, fault)
		c.settle(fault.Usage, false)
	}
	message, err := m.next.Complete(ctx, request)
	c.settle(message.Usage, message.Truncated)
	return message, err
}

// call is one request, of which each attempt is reserved and then settled.
type call struct {
	*Meter
	session, model string
	// prompt is the most tokens that the request can be.
	prompt int
	// hold is nil between attempts.
	hold *hold
}

func (c *call) reserve(ctx context.Context, wanted int) (reply int, err error) {
	c.run.mu.Lock()
	err = c.cut[c.session]
	c.run.mu.Unlock()
	if err == nil {
		c.hold, err = c.run.reserve(ctx, wanted, c.claims)
	}
	if err != nil {
		return 0, err
	}
	c.run.mu.Lock()
	worst := c.worst(c.hold.reply)
	c.run.mu.Unlock()
	c.journal.Record(c.session, session.Reserved{Model: c.model, Usage: worst})
	return c.hold.reply, c.journal.Err()
}

func (c *call) worst(reply int) session.Usage { return c.run.worst(c.model, c.prompt, reply) }

func (c *call) claims() []claim {
	_, listed := c.run.prices.Price(c.model)
	tokens := func(reply int) float64 { return float64(c.worst(reply).Budgeted()) }
	claims := []claim{
		{&c.usd, func(reply int) float64 { return dollars(c.worst(reply).CostUSD) }},
		{&c.tokens, tokens},
		{&c.run.usd, func(reply int) float64 {
			worst := c.worst(reply)
			return max(dollars(worst.CostUSD), listed.Most(worst.Input, worst.Output))
		}},
	}
	if _, limited := c.run.LimitTokens(c.model); limited {
		claims = append(claims, claim{&c.run.tokens, tokens})
	}
	return claims
}

// forfeit is what an attempt counts for when nobody knows its bill: all that was held, unless its prompt is known.
func (c *call) forfeit(known session.Usage) session.Usage {
	c.run.mu.Lock()
	defer c.run.mu.Unlock()
	worst := c.worst(c.hold.reply)
	if known.Prompt() > 0 && (known.CostUSD != nil || worst.CostUSD == nil) {
		return known
	}
	worst.Estimated = true
	return worst
}

// settle replaces an attempt's hold with what it really used.
func (c *call) settle(usage session.Usage, truncated bool) {
	c.run.Charge(c.model, usage)
	c.Charge(c.session, usage)
	if c.hold == nil {
		return
	}
	if !usage.Estimated {
		c.run.learn(c.model, c.prompt, c.hold.reply, usage)
	}
	if scarce := c.hold.scarce; truncated && scarce != nil {
		c.run.mu.Lock()
		c.cut[c.session] = scarce.stop(", and what was left cut a reply short")
		c.run.mu.Unlock()
	}
	c.release()
}

func (c *call) release() {
	if c.hold != nil {
		c.run.release(c.hold)
		c.hold = nil
	}
}

// Charge counts a call of a session against the task alone.
func (m *Meter) Charge(sessionID string, usage session.Usage) {
	m.run.mu.Lock()
	defer m.run.mu.Unlock()
	m.usd.spent += dollars(usage.CostUSD)
	m.tokens.spent += m.counted(sessionID, usage)
}

// counted is the number of tokens that go against the limit. The default limit is meant for fresh tokens,
// and a server that reports no cache would use it up on repeats of one conversation. So there, what a
// request repeats counts for a tenth, which is about what a cache charges.
func (m *Meter) counted(sessionID string, usage session.Usage) float64 {
	const repeatWeight = 0.1
	tokens, before := float64(usage.Budgeted()), m.prompts[sessionID]
	if usage.Prompt() > 0 {
		m.prompts[sessionID] = usage.Prompt()
	}
	if m.defaultTokens && usage.Input == usage.Prompt() && usage.Input > before {
		tokens -= (1 - repeatWeight) * float64(before)
	}
	return tokens
}
