package budget

import (
	"slices"

	"powermode/internal/model"
	"powermode/internal/model/catalog"
	"powermode/internal/session"
)

// longestPrompt is the most tokens that a request can be. No token is shorter than a byte, and the provider has
// already counted all that comes before its latest reply.
func longestPrompt(request model.Request) int {
	const frame = 32 // what a chat template puts around a tool or a part
	tokens := model.Request{System: request.System, Tools: request.Tools}.Bytes() + frame*(1+len(request.Tools))
	for i, message := range request.Messages {
		if counted := message.Usage.Prompt(); counted > 0 && !message.Usage.Estimated && message.Model == request.Model {
			tokens = min(tokens, counted)
		}
		tokens += model.Request{Messages: request.Messages[i : i+1]}.Bytes() + frame*len(message.Parts)
		if slices.ContainsFunc(message.Parts, func(part session.Part) bool { return part.Type == session.Reasoning }) {
			tokens += message.Usage.Output // its text may be only a summary
		}
	}
	return tokens
}

// excess is the most by which a model's host has gone beyond a worst case, as a gateway does that adds a prompt of
// its own. Later attempts allow for it.
type excess struct {
	prompt, reply int
	// markup is the highest ratio of a host's own bill to the price, if it has billed yet.
	markup float64
	billed bool
}

// dearest stands in for the price of a model whose host names one only in its bills.
var dearest = &catalog.Price{Rates: catalog.Rates{Input: 15, Output: 75, CacheRead: 1.5, CacheWrite: 18.75}}

// learn compares a bill with the sizes that were expected at most.
func (r *Run) learn(name string, prompt, reply int, usage session.Usage) {
	price, _ := r.prices.Price(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.excesses[name]
	e.prompt, e.reply = max(e.prompt, usage.Prompt()-prompt), max(e.reply, usage.Output-reply)
	reckoned := price.Most(usage.Prompt(), usage.Output)
	if price == nil {
		reckoned = *dearest.Cost(usage)
	}
	if reckoned > 0 && usage.CostUSD != nil {
		e.markup, e.billed = max(e.markup, *usage.CostUSD/reckoned), true
	}
	r.excesses[name] = e
}

// worst is the most that an attempt could use and cost. The caller holds r.mu.
func (r *Run) worst(name string, prompt, reply int) session.Usage {
	e := r.excesses[name]
	usage := session.Usage{Input: prompt + e.prompt, Output: reply + e.reply}
	price, _ := r.prices.Price(name)
	markup := max(1, e.markup)
	if price == nil && r.prices.Priced(name) {
		const margin = 3 // its rates need not be in the proportions of the stand-in's
		if price = dearest; e.billed {
			markup = margin * e.markup
		}
	}
	if price != nil {
		usage.CostUSD = new(markup * price.Most(usage.Input, usage.Output))
	}
	return usage
}
