// Package compaction shortens a conversation that has outgrown its model. It is pure: the result depends
// only on the messages, the options and what the summariser answers, and the input is never modified.
package compaction

import (
	"slices"

	"powermode/internal/session"
)

// Level is one way of shortening a conversation.
type Level = int

// The levels, cheapest first.
const (
	TruncateOutputs Level = iota + 1
	DropReasoning
	FoldLookups
	Summarise
	// CutToFit is the last resort, for when even what must be kept is too large for the window.
	CutToFit
)

// Options says how far to shorten. Sizes are in tokens, and count the messages alone.
type Options struct {
	// Target is the size to get under.
	Target int
	// Limit is the size above which a request would fail. Zero means that none is known.
	Limit int
	Scale Scale
	// Pinned holds the texts of the user messages that are kept like the first, such as the latest check failure.
	Pinned []string
	// Changed lists the files that the session has changed, for the summary.
	Changed []string
	// Summarizer, if set, writes the summary.
	Summarizer Summarizer
}

// Result is a conversation after compaction.
type Result struct {
	Messages []session.Message
	// Levels lists those that changed something. With none, Messages is the input.
	Levels []Level
}

// entry is a message, and whether the levels must leave it alone.
type entry struct {
	session.Message
	kept bool
}

type history []entry

// Compact applies one level after another, until the messages are under the target or nothing more may go.
func Compact(messages []session.Message, o Options) Result {
	result := Result{Messages: messages}
	if len(messages) == 0 || o.Scale.Tokens(Size(messages)) <= o.Target {
		return result
	}
	h := o.protect(messages)
	apply := func(level Level, shorten func(history) history) {
		if shorter := shorten(h); shorter.size() < h.size() {
			h, result.Levels = shorter, append(result.Levels, level)
		}
	}
	for i, shorten := range []func(history) history{o.truncateOutputs, dropReasoning, foldLookups, o.summarise} {
		// What is no larger than its own summary is not worth the provider's cache.
		if h.size() > o.Scale.Bytes(o.Target) && h.loose().size() > o.summarySize() {
			apply(TruncateOutputs+i, shorten)
		}
	}
	if o.Limit > 0 && h.size() > o.Scale.Bytes(o.Limit) {
		apply(CutToFit, o.cutToFit)
	}
	if result.Levels != nil {
		result.Messages = make([]session.Message, len(h))
		for i, e := range h {
			result.Messages[i] = e.Message
		}
	}
	return result
}

// loose returns the entries that may be shortened.
func (h history) loose() history {
	return slices.DeleteFunc(slices.Clone(h), func(e entry) bool { return e.kept })
}

// rewrite returns a copy in which edit has had each part of the loose messages.
func (h history) rewrite(edit func(*session.Part)) history {
	h = slices.Clone(h)
	for i := range h {
		if !h[i].kept {
			h[i].Message = rewritten(h[i].Message, edit)
		}
	}
	return h
}

func rewritten(message session.Message, edit func(*session.Part)) session.Message {
	message.Parts = slices.Clone(message.Parts)
	for i := range message.Parts {
		part := &message.Parts[i]
		if part.Call != nil {
			part.Call = new(*part.Call)
		}
		edit(part)
	}
	return message
}

// truncateOutputs leaves the start and the end of each long tool output.
func (o Options) truncateOutputs(h history) history {
	const long, head, tail = 8000, 200, 100
	return h.rewrite(func(part *session.Part) {
		if part.Call == nil {
			return
		}
		if text := resultOf(part.Call); len(*text) > o.Scale.Bytes(long) {
			*text = o.Scale.elide(*text, o.Scale.Bytes(head), o.Scale.Bytes(tail))
		}
	})
}

func resultOf(call *session.Call) *string {
	if call.Status == session.CallError {
		return &call.Error
	}
	return &call.Output
}

func dropReasoning(h history) history {
	var out history
	for _, e := range h {
		if !e.kept {
			e.Message = withoutReasoning(e.Message)
		}
		if e.kept || len(e.Parts) > 0 {
			out = append(out, e)
		}
	}
	return out
}

// withoutReasoning also disowns the message. Some providers refuse their own calls without the reasoning
// that led to them, whereas all take another model's.
func withoutReasoning(message session.Message) session.Message {
	parts := slices.DeleteFunc(slices.Clone(message.Parts), func(part session.Part) bool { return part.Type == session.Reasoning })
	if len(parts) < len(message.Parts) {
		message.Parts, message.Model = parts, ""
	}
	return message
}
