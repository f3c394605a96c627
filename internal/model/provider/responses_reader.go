package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"powermode/internal/session"
)

// responsesEvent keeps items raw, since go-openai's types drop what has to be sent back.
type responsesEvent struct {
	Type     openai.ResponseStreamEventType `json:"type"`
	Delta    string                         `json:"delta"`
	Item     json.RawMessage                `json:"item"`
	Response struct {
		Status     openai.ResponseStatus            `json:"status"`
		Output     []json.RawMessage                `json:"output"`
		Usage      *openai.ResponseUsage            `json:"usage"`
		Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
	} `json:"response"`
}

// outputItem is an element of a reply, with the two fields that go-openai lacks.
type outputItem struct {
	openai.ResponseOutputItem
	Phase     string `json:"phase"`
	Encrypted string `json:"encrypted_content"`
	raw       json.RawMessage
}

// responsesReader turns events into a reply. Deltas are only shown and counted: the finished items replace them.
type responsesReader struct {
	*reply
	items []json.RawMessage
}

func (r *responsesReader) take(event responsesEvent) (more bool, err error) {
	switch event.Type {
	case openai.ResponseStreamEventOutputTextDelta:
		r.draft(session.Text, event.Delta)
	case openai.ResponseStreamEventReasoningSummaryTextDelta, openai.ResponseStreamEventReasoningTextDelta:
		r.draft(session.Reasoning, event.Delta)
	case openai.ResponseStreamEventFunctionArgumentsDelta:
		r.draft(session.Tool, event.Delta)
	case openai.ResponseStreamEventOutputItemDone:
		r.items = append(r.items, event.Item)
		r.held += partSize + len(event.Item)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
		return false, r.finish(event)
	}
	return true, nil
}

func (r *responsesReader) draft(kind session.PartType, text string) {
	if len(r.pieces) == 0 || r.pieces[len(r.pieces)-1].kind != kind {
		r.add(kind)
	}
	r.write(r.pieces[len(r.pieces)-1], text)
}

func (r *responsesReader) finish(event responsesEvent) error {
	response := event.Response
	if u := response.Usage; u != nil {
		r.counted = true
		in := cmp.Or(u.InputTokensDetails, &openai.ResponseInputTokensDetails{})
		out := cmp.Or(u.OutputTokensDetails, &openai.ResponseOutputTokensDetails{})
		r.usage = openAIUsage(
			u.InputTokens, u.OutputTokens, u.TotalTokens, out.ReasoningTokens, in.CachedTokens, in.CacheWriteTokens,
		)
	}
	switch {
	case event.Type == openai.ResponseStreamEventFailed:
		return &fault{kind: flaky, text: "the response failed"}
	case response.Incomplete.Reason == "content_filter":
		return refusal(response.Incomplete.Reason)
	}
	finished, err := finishedItems(r.items, response.Output)
	if err != nil {
		return err
	}
	r.pieces = nil
	for _, done := range finished {
		r.keep(done)
	}
	r.finished = true
	r.truncated = event.Type == openai.ResponseStreamEventIncomplete || response.Status == openai.ResponseStatusIncomplete
	return nil
}

// finishedItems decodes a reply's items, which come one by one and again at its end. Either list may lack some,
// and Azure may put encrypted reasoning in only one.
func finishedItems(streamed, final []json.RawMessage) ([]outputItem, error) {
	var all []outputItem
	encrypted := map[string]outputItem{}
	for _, raw := range slices.Concat(streamed, final) {
		done := outputItem{raw: raw}
		err := json.Unmarshal(raw, &done)
		if err != nil {
			return nil, err
		}
		all = append(all, done)
		if done.Encrypted != "" && done.ID != "" {
			encrypted[done.ID] = done
		}
	}
	finished := all[:len(streamed)]
	if len(final) > len(streamed) {
		finished = all[len(streamed):]
	}
	for i, done := range finished {
		if whole, found := encrypted[done.ID]; found && done.Encrypted == "" {
			finished[i] = whole
		}
	}
	return finished, nil
}

func (r *responsesReader) keep(done outputItem) {
	var texts []string
	for _, summary := range done.Summary {
		texts = append(texts, summary.Text)
	}
	for _, text := range done.Content {
		texts = append(texts, text.Text+text.Refusal)
	}
	var p *piece
	switch done.Type {
	case "reasoning":
		p = r.add(session.Reasoning)
		if done.Encrypted != "" || len(done.Content) > 0 { // else it only points to what was not stored
			p.echo = toEcho(done.raw)
		}
	case "message":
		p = r.add(session.Text)
		p.echo = toEcho(itemEcho{done.ID, done.Phase})
	case "function_call":
		p = r.add(session.Tool)
		p.id, p.tool, p.echo, texts = done.CallID, done.Name, toEcho(itemEcho{ID: done.ID}), []string{done.Arguments}
	default:
		return
	}
	p.text.WriteString(strings.Join(texts, "\n\n"))
}
