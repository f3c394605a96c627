package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"powermode/internal/session"
)

// messagesReader turns events into a reply. The SDK's accumulator would not keep arguments that are not JSON.
type messagesReader struct {
	*reply
	blocks  map[int64]*block
	stopped bool
}

type block struct {
	*piece
	signature strings.Builder
	redacted  string
	// input is a call's arguments, if they came whole at its start.
	input any
}

func (r *messagesReader) take(event anthropic.MessageStreamEventUnion) error {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		r.count(u.InputTokens, u.OutputTokens, 0, u.CacheReadInputTokens, u.CacheCreationInputTokens)
	case "content_block_start":
		r.begin(event.Index, event.ContentBlock)
	case "content_block_delta":
		if b := r.blocks[event.Index]; b != nil {
			r.write(b.piece, event.Delta.Text+event.Delta.Thinking+event.Delta.PartialJSON)
			b.signature.WriteString(event.Delta.Signature)
			r.held += len(event.Delta.Signature)
		}
	case "message_delta":
		u, reason := event.Usage, event.Delta.StopReason
		thinking := u.OutputTokensDetails.ThinkingTokens
		r.count(u.InputTokens, u.OutputTokens, thinking, u.CacheReadInputTokens, u.CacheCreationInputTokens)
		r.counted = reason != ""
		if reason == anthropic.StopReasonRefusal {
			details := event.Delta.StopDetails
			return refusal(string(reason), string(details.Category), details.Explanation)
		}
		r.finished = reason != ""
		r.truncated = slices.Contains(earlyStops, reason)
	case "message_stop":
		r.stopped = true
	}
	return nil
}

var earlyStops = []anthropic.StopReason{
	anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded, anthropic.StopReasonPauseTurn,
}

var blockKinds = map[string]session.PartType{
	"text": session.Text, "thinking": session.Reasoning, "redacted_thinking": session.Reasoning, "tool_use": session.Tool,
}

func (r *messagesReader) begin(index int64, start anthropic.ContentBlockStartEventContentBlockUnion) {
	kind, known := blockKinds[start.Type]
	if !known {
		return
	}
	b := &block{piece: r.add(kind), redacted: start.Data, input: start.Input}
	b.id, b.tool, r.blocks[index] = start.ID, start.Name, b
	b.signature.WriteString(start.Signature)
	r.held += len(start.RawJSON())
	r.write(b.piece, start.Text+start.Thinking)
}

// count takes running totals, of which an event may leave some out. The input excludes the cache.
func (r *messagesReader) count(input, output, thinking, cacheRead, cacheWrite int64) {
	latest := func(now int64, before int) int { return cmp.Or(countable(int(now)), before) }
	u := r.usage
	r.usage = session.Usage{
		Input: latest(input, u.Input), Output: latest(output, u.Output), Reasoning: latest(thinking, u.Reasoning),
		CacheRead: latest(cacheRead, u.CacheRead), CacheWrite: latest(cacheWrite, u.CacheWrite),
	}
}

func (r *messagesReader) close() {
	for _, b := range r.blocks {
		switch {
		case b.kind == session.Reasoning:
			b.echo = toEcho(thinkingEcho{b.signature.String(), b.redacted})
		case b.kind == session.Tool && b.text.Len() == 0 && b.input != nil:
			b.text.Write(toEcho(b.input))
		}
	}
}
