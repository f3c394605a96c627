// Package catalog knows the prices and limits of models, from a snapshot of LiteLLM's public table.
package catalog

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"powermode/internal/session"
)

// snapshot has one line for each model. It is searched as it is, which costs nothing at start-up.
//
//go:embed models.tsv
var snapshot string

// Thinking is how a model is asked to reason.
type Thinking string

// The kinds of thinking. It is empty for a model that is not listed.
const (
	NoThinking Thinking = "none"
	// Reasons is any reasoning that is not Adaptive. Claude's takes a budget of tokens.
	Reasons  Thinking = "reasons"
	Adaptive Thinking = "adaptive"
)

// Model is what is known of one model. Zero means unknown.
type Model struct {
	// Window and MaxOutput are the most tokens in a request and in a reply.
	Window, MaxOutput int
	Thinking          Thinking
	Price             *Price
}

// Price is what a model costs.
type Price struct {
	Rates
	// A request of more than LongAbove tokens, if that is set, is charged wholly at the Long rates.
	LongAbove int
	Long      Rates
}

// Rates are in dollars for a million tokens.
type Rates struct{ Input, Output, CacheRead, CacheWrite float64 }

// Cost prices a call. It is nil if p is.
func (p *Price) Cost(u session.Usage) *float64 {
	if p == nil {
		return nil
	}
	r := p.Rates
	if p.LongAbove > 0 && u.Prompt() > p.LongAbove {
		r = p.Long
	}
	return new((float64(u.Input)*r.Input + float64(u.Output)*r.Output + float64(u.CacheRead)*r.CacheRead + float64(u.CacheWrite)*r.CacheWrite) / 1e6)
}

// Most is the most that a call of at most these sizes can cost, whatever its cache does. It is 0 if p is nil.
func (p *Price) Most(prompt, output int) float64 {
	if p == nil {
		return 0
	}
	at := func(r Rates) float64 {
		return (float64(prompt)*max(r.Input, r.CacheRead, r.CacheWrite) + float64(output)*r.Output) / 1e6
	}
	if p.LongAbove > 0 && prompt > p.LongAbove {
		return max(at(p.Rates), at(p.Long))
	}
	return at(p.Rates)
}

// Find returns the first of the names, each provider/name, that is listed.
func Find(names ...string) Model {
	for _, name := range names {
		if _, rest, found := strings.Cut(snapshot, "\n"+name+"\t"); found {
			line, _, _ := strings.Cut(rest, "\n")
			if model, err := parse(line); err == nil {
				return model
			}
		}
	}
	return Model{}
}

func parse(line string) (Model, error) {
	p := &Price{}
	m := Model{Price: p}
	_, err := fmt.Sscan(line, &m.Window, &m.MaxOutput, &m.Thinking,
		&p.Input, &p.Output, &p.CacheRead, &p.CacheWrite,
		&p.LongAbove, &p.Long.Input, &p.Long.Output, &p.Long.CacheRead, &p.Long.CacheWrite)
	return m, err
}

// Override is the user's word on a model. Prices are in dollars for a million tokens.
type Override struct {
	Input      *float64 `yaml:"input" zero:"ok"`
	Output     *float64 `yaml:"output" zero:"ok"`
	CacheRead  *float64 `yaml:"cacheRead" zero:"ok"`
	CacheWrite *float64 `yaml:"cacheWrite" zero:"ok"`
	Window     int      `yaml:"window"`
	MaxOutput  int      `yaml:"maxOutput"`
	// Protocol chooses between OpenAI's two, on a host that serves both.
	Protocol string `yaml:"protocol" oneOf:"chat responses"`
}

// SetsPrice reports whether the override says anything about money.
func (o Override) SetsPrice() bool {
	return cmp.Or(o.Input, o.Output, o.CacheRead, o.CacheWrite) != nil
}

// With applies an override. A model that is not listed gets a price only from both Input and Output.
func (m Model) With(o Override) Model {
	m.Window, m.MaxOutput = cmp.Or(o.Window, m.Window), cmp.Or(o.MaxOutput, m.MaxOutput)
	var listed Rates
	switch {
	case !o.SetsPrice():
		return m
	case m.Price != nil:
		listed = m.Price.Rates
	case o.Input == nil || o.Output == nil:
		return m
	}
	input := *cmp.Or(o.Input, &listed.Input)
	// Caching costs the same multiple of the input's price as it did.
	cached := func(rate float64) *float64 {
		if listed.Input == 0 {
			return &input
		}
		return new(input * rate / listed.Input)
	}
	m.Price = &Price{Rates: Rates{
		Input:      input,
		Output:     *cmp.Or(o.Output, &listed.Output),
		CacheRead:  *cmp.Or(o.CacheRead, cached(listed.CacheRead)),
		CacheWrite: *cmp.Or(o.CacheWrite, cached(listed.CacheWrite)),
	}}
	return m
}
