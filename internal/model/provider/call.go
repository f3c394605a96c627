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
	usage := c.bill(got, failure == nil)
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

// bill prices an attempt. What was surely billed but not reported is reckoned from its length.
func (c *call) bill(got *reply, answered bool) session.Usage {
	usage, written := got.usage, got.bytes()
	if !answered && written == 0 && usage == (session.Usage{}) {
		return usage
	}
	if usage.Prompt() == 0 {
		usage.Input, usage.Estimated = c.Bytes()/model.BytesPerToken, true
	}
	if guess := written / model.BytesPerToken; usage.Output < guess && (usage.Output == 0 || !got.finished) {
		usage.Output, usage.Estimated = guess, true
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
