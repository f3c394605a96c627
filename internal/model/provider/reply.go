package provider

import (
	"encoding/json"
	"slices"
	"strings"

	"powermode/internal/session"
)

// reply gathers a streamed answer, in any protocol.
type reply struct {
	onDelta func(session.Delta)
	pieces  []*piece
	usage   session.Usage
	// held is roughly the bytes that have been kept of the stream.
	held int
	// finished means that the provider marked the end of the answer; truncated, that its limit forced it.
	finished, truncated bool
	// counted means that usage is the last word, even if the answer then failed.
	counted bool
}

// piece is a part that is still growing. A call's text is its arguments.
type piece struct {
	kind     session.PartType
	text     strings.Builder
	id, tool string
	echo     json.RawMessage
}

func (r *reply) add(kind session.PartType) *piece {
	p := &piece{kind: kind}
	r.pieces = append(r.pieces, p)
	r.held += partSize
	return p
}

func (r *reply) write(p *piece, text string) {
	p.text.WriteString(text)
	r.held += len(text)
	if r.onDelta != nil && text != "" && p.kind != session.Tool {
		r.onDelta(session.Delta{Type: p.kind, Text: text})
	}
}

func (r *reply) bytes() (size int) {
	for _, p := range r.pieces {
		size += p.text.Len()
	}
	return size
}

// whole reports whether no call's arguments break off.
func (r *reply) whole() bool {
	return !slices.ContainsFunc(r.pieces, func(p *piece) bool { return p.kind == session.Tool && !json.Valid([]byte(p.text.String())) })
}

// judge says what went wrong, if anything, given how the protocol's library ended.
func (r *reply) judge(wire *exchange, err error) *fault {
	failure := wire.explain(err)
	switch {
	case r.finished && (failure == nil || failure.kind == broken || failure.kind == silent):
		return nil // at worst, the count of tokens is lost
	case failure != nil:
		return failure
	}
	return &fault{kind: broken, text: "the reply was cut off"}
}

func (r *reply) parts() []session.Part {
	var parts []session.Part
	for i, p := range r.pieces {
		part := session.Part{Type: p.kind, Text: p.text.String(), Echo: p.echo}
		if p.kind == session.Tool {
			part.Text, part.Call = "", &session.Call{ID: p.id, Tool: p.tool, Input: part.Text, Status: session.CallPending}
			if strings.TrimSpace(part.Call.Input) == "" {
				part.Call.Input = "{}"
			}
		}
		// Even an empty text counts towards the position that Claude's next thought is signed for.
		placeholder := p.kind == session.Text && i+1 < len(r.pieces) && r.pieces[i+1].kind == session.Reasoning
		if part.Text != "" || part.Call != nil || isReasoning(part) && part.Echo != nil || placeholder {
			parts = append(parts, part)
		}
	}
	return parts
}

// openAIUsage takes counts whose prompt includes the cache. Some hosts leave reasoning out of the output.
func openAIUsage(prompt, output, total, reasoning, cacheRead, cacheWrite int) session.Usage {
	prompt, cacheRead, cacheWrite = countable(prompt), countable(cacheRead), countable(cacheWrite)
	return session.Usage{
		Input: max(0, prompt-cacheRead-cacheWrite), Output: max(countable(output), countable(total)-prompt),
		Reasoning: countable(reasoning), CacheRead: cacheRead, CacheWrite: cacheWrite,
	}
}

// toEcho encodes a protocol's own state for Part.Echo.
func toEcho(state any) json.RawMessage {
	encoded, _ := json.Marshal(state) // it holds only what was decoded from JSON
	return encoded
}

// fromEcho is the reverse. State that is missing or damaged is zero, which every protocol survives.
func fromEcho[T any](part session.Part) (state T) {
	if part.Echo != nil {
		_ = json.Unmarshal(part.Echo, &state)
	}
	return state
}
