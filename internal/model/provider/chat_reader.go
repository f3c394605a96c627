package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"powermode/internal/session"
)

// chatEvent is a piece of a streamed Chat Completions reply, with every host's additions.
type chatEvent struct {
	Choices []struct {
		Delta        chatDelta `json:"delta"`
		FinishReason string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
	Groq  struct {
		Usage *chatUsage `json:"usage"`
	} `json:"x_groq"`
}

type chatDelta struct {
	Content          json.RawMessage  `json:"content"`
	Refusal          string           `json:"refusal"`
	ReasoningContent *string          `json:"reasoning_content"`
	Reasoning        string           `json:"reasoning"`
	ReasoningDetails []map[string]any `json:"reasoning_details"`
	ToolCalls        []chatCallDelta  `json:"tool_calls"`
	ExtraContent     json.RawMessage  `json:"extra_content"`
}

type chatCallDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments is a string that holds JSON or, from some servers, the object itself.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type chatUsage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	CacheHit      int `json:"prompt_cache_hit_tokens"`
	PromptDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost        any  `json:"cost"`
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// chatReader turns events into a reply.
type chatReader struct {
	*reply
	trustCost       bool
	text, reasoning *piece
	echo            chatEcho
	// calls holds the latest call at each index, and latest that of all.
	calls  map[int]*piece
	latest *piece
	// signature is one that came before its call, or apart from any.
	signature json.RawMessage
}

func (r *chatReader) take(event chatEvent) (more bool, err error) {
	if usage := cmp.Or(event.Usage, event.Groq.Usage); usage != nil {
		r.count(*usage)
	}
	for _, choice := range event.Choices {
		r.takeDelta(choice.Delta)
		switch reason := choice.FinishReason; reason {
		case "":
		case "error", "aborted", "abort", "insufficient_system_resource":
			return false, &fault{kind: flaky, text: "the provider broke off the reply: " + reason}
		case "content_filter":
			return false, refusal(reason)
		default:
			r.finished, r.truncated = true, r.truncated || reason == "length" || reason == "model_length"
		}
	}
	return true, nil
}

func (r *chatReader) count(u chatUsage) {
	r.usage = openAIUsage(u.Prompt, u.Completion, u.Total, u.CompletionDetails.Reasoning, max(u.PromptDetails.Cached, u.CacheHit), u.PromptDetails.CacheWrite)
	if cost, ok := u.Cost.(float64); ok && r.trustCost && cost >= 0 {
		if u.OwnKey { // then the maker sends a bill of its own
			cost += u.CostDetails.Upstream
		}
		r.usage.CostUSD = &cost
	}
}

func (r *chatReader) takeDelta(delta chatDelta) {
	if delta.Reasoning != "" && (delta.ReasoningContent == nil || *delta.ReasoningContent == "") {
		r.think(inReasoning, delta.Reasoning)
	} else if delta.ReasoningContent != nil && (*delta.ReasoningContent != "" || r.reasoning == nil) {
		r.think(inReasoningContent, *delta.ReasoningContent)
	}
	for _, detail := range delta.ReasoningDetails {
		r.think(r.echo.Field, "")
		r.echo.Details = withDetail(r.echo.Details, detail)
	}
	var text string
	var chunks []chatChunk
	if json.Unmarshal(delta.Content, &text) != nil && json.Unmarshal(delta.Content, &chunks) == nil {
		for _, chunk := range chunks {
			text += chunk.Text
			for _, thought := range chunk.Thinking {
				r.think(inContent, thought.Text)
			}
		}
	}
	if text += delta.Refusal; text != "" {
		if r.text == nil {
			r.text = r.add(session.Text)
		}
		r.write(r.text, text)
	}
	for _, call := range delta.ToolCalls {
		r.takeCall(call)
	}
	if present(delta.ExtraContent) {
		r.signature = delta.ExtraContent
	}
}

func present(value json.RawMessage) bool { return value != nil && string(value) != "null" }

func (r *chatReader) think(field reasoningField, text string) {
	if r.reasoning == nil {
		// It goes first wherever it came, because reasoning at the end of a message is not sent back.
		r.reasoning = &piece{kind: session.Reasoning}
		r.pieces = slices.Insert(r.pieces, 0, r.reasoning)
	}
	r.echo.Field = field
	r.write(r.reasoning, text)
}

// withDetail adds one of OpenRouter's details. Consecutive pieces of text make one block, which the last signs.
func withDetail(details []map[string]any, next map[string]any) []map[string]any {
	kind, _ := next["type"].(string)
	key, grows := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	if len(details) == 0 || !grows {
		return append(details, next)
	}
	last := details[len(details)-1]
	before, _ := last[key].(string)
	text, _ := next[key].(string)
	if signature, _ := last["signature"].(string); last["type"] != kind || signature != "" && text != "" {
		return append(details, next)
	}
	maps.DeleteFunc(next, func(_ string, value any) bool { return value == nil || value == "" })
	maps.Copy(last, next)
	last[key] = before + text
	return details
}

func (r *chatReader) takeCall(delta chatCallDelta) {
	var arguments string
	if present(delta.Function.Arguments) && json.Unmarshal(delta.Function.Arguments, &arguments) != nil {
		arguments = string(delta.Function.Arguments)
	}
	call := r.latest
	if delta.Index != nil {
		call = r.calls[*delta.Index]
	}
	switch bare := delta.Function.Name == "" && arguments == ""; {
	case bare && call == nil && delta.ID == "":
		if present(delta.ExtraContent) {
			r.signature = delta.ExtraContent
		}
		return
	case call == nil || begins(delta, call, arguments):
		call = r.add(session.Tool)
	}
	if r.latest = call; delta.Index != nil {
		r.calls[*delta.Index] = call
	}
	call.id = cmp.Or(call.id, delta.ID)
	if delta.Function.Name != call.tool { // some servers repeat the name, and others split it
		call.tool += delta.Function.Name
	}
	r.write(call, arguments)
	if present(delta.ExtraContent) {
		call.echo = delta.ExtraContent
	}
}

// begins reports whether a delta starts another call, where the index alone does not tell.
func begins(delta chatCallDelta, current *piece, arguments string) bool {
	if delta.Function.Name == "" || current.tool == "" {
		return false
	}
	if delta.ID != "" && current.id != "" && delta.ID != current.id {
		return true
	}
	if delta.Function.Name != current.tool {
		return current.text.Len() > 0
	}
	soFar := strings.TrimSpace(current.text.String())
	return (arguments != "" || delta.Index == nil) && strings.HasSuffix(soFar, "}") && json.Valid([]byte(soFar))
}

func (r *chatReader) close() {
	if r.reasoning != nil {
		r.reasoning.echo = toEcho(r.echo)
	}
	if i := slices.IndexFunc(r.pieces, func(p *piece) bool { return p.kind == session.Tool }); i >= 0 && r.pieces[i].echo == nil {
		r.pieces[i].echo = r.signature
	}
}
