package provider

import (
	"fmt"
	"slices"
	"strings"

	"powermode/internal/session"
)

// conversation names a session among all those of a run.
type conversation struct{ task, session, role, model string }

// prompt is the size of a request, as sent and as the server counted it.
type prompt struct {
	messages, bytes, tokens int
	warned                  bool
}

// checkPrompt notices a server that drops the start of a long conversation without a word, as Ollama
// does: it counts too few tokens for what was sent. A reply to half a conversation is worth nothing, so
// that is an overflow. Where the server may merely count badly, the operator is told.
func (c *call) checkPrompt(tokens int) *fault {
	const smallestWindow = 500
	if !c.selfHosted || tokens < smallestWindow {
		return nil
	}
	key := conversation{c.Task, c.Session, c.Role, c.Model}
	c.router.mu.Lock()
	defer c.router.mu.Unlock()
	before := c.router.prompts[key]
	now := prompt{messages: len(c.Messages), bytes: c.Bytes(), tokens: tokens, warned: before.warned}
	defer func() { c.router.prompts[key] = now }()

	least, appended := 0, c.follows(before)
	switch {
	case appended:
		least = before.tokens + words(c.Messages[before.messages:])/2
	case c.dropsSilently:
		least = words(c.Messages)
	}
	if tokens >= least {
		return nil
	}
	text := fmt.Sprintf("the server counted %d tokens in a prompt of at least %d, so it seems to have dropped a part", tokens, least)
	// A count is believed if it is in the range of real tokenizers.
	credible := before.tokens*2 < before.bytes && before.bytes < before.tokens*8
	if c.dropsSilently || credible && tokens < before.tokens {
		return &fault{kind: overflow, text: text, window: max(tokens, min(before.tokens, least))}
	}
	if !now.warned && c.OnWarning != nil {
		now.warned = true
		c.OnWarning(fmt.Sprintf("model %s: %s (%s)", c.Model, text, c.windowHint))
	}
	return nil
}

// follows reports whether the request is an earlier one with more at its end, so that it must count more.
func (c *call) follows(before prompt) bool {
	if before.messages == 0 || before.messages >= len(c.Messages) {
		return false
	}
	start := c.Request
	start.Messages = c.Messages[:before.messages]
	// Chat templates leave out the reasoning of earlier turns.
	reasoned := slices.ContainsFunc(start.Messages, func(m session.Message) bool { return slices.ContainsFunc(m.Parts, isReasoning) })
	newTurn := slices.ContainsFunc(c.Messages[before.messages:], func(m session.Message) bool { return m.Role == session.User })
	return start.Bytes() == before.bytes && (!reasoned || !newTurn)
}

// words is a floor for the tokens in some messages.
func words(messages []session.Message) (count int) {
	for _, message := range messages {
		texts := []string{message.Text()}
		for _, call := range message.Calls() {
			texts = append(texts, call.Result())
		}
		for _, text := range texts {
			for range strings.FieldsSeq(text) {
				count++
			}
		}
	}
	return count
}
