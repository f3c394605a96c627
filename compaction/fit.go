package compaction

import (
	"slices"

	"powermode/internal/session"
)

// cutToFit cuts into the kept messages. The first gives way last, and only beyond three quarters of the
// limit. Of the others, reasoning goes first, and then the middle of the longest texts.
func (o Options) cutToFit(h history) history {
	limit := o.Scale.Bytes(o.Limit)
	first, rest := h[:1], slices.Clone(h[1:])
	for i := range rest {
		rest[i].kept = false
	}
	rest = dropReasoning(rest)
	first = o.cutAll(history{{Message: first[0].Message}}, max(limit-rest.size(), limit-limit/4))
	return append(first, o.cutAll(rest, limit-first.size())...)
}

// cutAll cuts the longest texts of some loose messages until they take no more than room.
func (o Options) cutAll(h history, room int) history {
	var lengths []int
	room -= h.size()
	for _, e := range h {
		for _, part := range e.Parts {
			if lengths = append(lengths, len(part.Text)); part.Call != nil {
				lengths = append(lengths, len(part.Call.Input), len(*resultOf(part.Call)))
			}
		}
	}
	for _, length := range lengths {
		room += length
	}
	share := fairShare(lengths, room)
	return h.rewrite(func(part *session.Part) {
		part.Text = o.Scale.cut(part.Text, share)
		if call := part.Call; call != nil {
			*resultOf(call) = o.Scale.cut(*resultOf(call), share)
			if len(call.Input) > max(share, markSize) {
				call.Input = `{"input":"` + o.Scale.mark(len(call.Input)) + `"}` // providers insist on an object
			}
		}
	})
}
