package provider

import (
	"cmp"
	"context"
	"time"

	"powermode/internal/model"
	"powermode/internal/session"
)

// call is one request on its way, through however many attempts.
type call struct {
	model.Request
	*route
	router       *Router
	baseURL, key string
	// setEffort is the role's, from the settings.
	setEffort string
	silence   time.Duration

	adaptations
	protocolChanges int
	// afresh leaves out all earlier reasoning.
	afresh bool
	// limit is the output limit of the latest attempt, and roomLeft a bound that an overflow has put on the next.
	limit, roomLeft int
}

func (c *call) stop(err error) error {
	return session.Stopf(session.Provider, "model %s: %w", c.Model, err)
}

// attempt asks once. If that fails, the message holds only what the attempt cost.
func (c *call) attempt(ctx context.Context) (session.Message, *fault) {
	past, got := c.history(), &reply{onDelta: c.OnDelta}
	wire := c.open(ctx, got)
	defer wire.close()
	var err error
	switch c.protocol {
	case chat:
		err = c.chat(wire, past.messages, got)
	case responses:
		err = c.responses(wire, past.messages, got)
	case messages:
		err = c.messages(wire, past.messages, got)
	}
	failure := got.judge(wire, err)
	if failure == nil {
		failure = c.checkPrompt(got.usage.Prompt())
	}
	usage := c.bill(wire, failure, err != nil || c.protocol == chat && !wire.done)
	if failure != nil {
		return session.Message{Usage: usage}, failure
	}
	message := session.Message{
		Role: session.Assistant, Model: c.Model, Parts: got.parts(), Usage: usage,
		Truncated: got.truncated, Afresh: c.afresh,
	}
	c.nameCalls(message)
	message.Seal = past.seal(message)
	return message, nil
}

// bill prices an attempt. Where the provider's count was lost, the reply is taken to have reached its limit, since
// reasoning may be hidden. A whole reply from a host that gives no counts is reckoned from its length.
func (c *call) bill(wire *exchange, failure *fault, cut bool) session.Usage {
	got := wire.reply
	usage, written := got.usage, got.bytes()/model.BytesPerToken
	switch counted := usage.Output > 0 && (got.finished || got.counted); {
	case counted:
	case failure != nil && !wire.mayBeBilled(failure):
		if usage == (session.Usage{}) {
			return usage
		}
	case failure != nil, cut, got.truncated:
		usage.Output, usage.CostUSD, usage.Estimated = max(usage.Output, written, c.limit), nil, true
	case written > 0:
		usage.Output, usage.Estimated = written, true
	}
	// A failed attempt's prompt is left to the budget, which knows the most that it could be.
	if usage.Prompt() == 0 && failure == nil {
		usage.Input, usage.Estimated = c.Bytes()/model.BytesPerToken, true
	}
	usage.CostUSD = cmp.Or(usage.CostUSD, c.info.Price.Cost(usage))
	return usage
}

// conversationKey lets a host send the steps of one conversation to the same cache.
func (c *call) conversationKey() string {
	if !c.allows(cacheKey) {
		return ""
	}
	return "powermode-" + shortID(c.Task+"/"+c.Session)
}
