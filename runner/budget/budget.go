// Package budget keeps a run, and each of its tasks, within their limits of dollars and tokens. Before an attempt
// to call a model is sent, the most that it could cost is held against every limit.
package budget

import (
	"cmp"
	"sync"

	"powermode/internal/model/catalog"
	"powermode/internal/session"
)

// The default limits of a whole run. The tokens are those of models whose price is not known.
const (
	DefaultRunUSD    = 25
	DefaultRunTokens = 10_000_000
)

// Prices knows what models cost.
type Prices interface {
	// Price returns a model's price and the one that is listed for it, which are the same unless the
	// repository's config sets the first. Each is nil if it is not known.
	Price(model string) (price, listed *catalog.Price)
	// Priced reports whether calls will have a known cost, if only because the host states it afterwards.
	Priced(model string) bool
}

// Run is the budget that the tasks of a run share.
type Run struct {
	prices Prices
	// allTokens means that the operator has set the limit of tokens, which then covers priced models too.
	allTokens bool

	// mu guards every account of the run, and all that follows.
	mu          sync.Mutex
	usd, tokens account
	// settled is closed, and replaced, whenever an attempt ends.
	settled  chan struct{}
	excesses map[string]excess
}

// NewRun returns a budget of so many dollars and tokens. Zero is the default.
func NewRun(usd float64, tokens int, prices Prices) *Run {
	return &Run{
		prices: prices, allTokens: tokens > 0, settled: make(chan struct{}), excesses: map[string]excess{},
		usd: account{
			limit: cmp.Or(usd, DefaultRunUSD), setting: "--budget-usd", format: "the run spent $%.4g of its $%g",
		},
		tokens: account{
			limit:   float64(cmp.Or(tokens, DefaultRunTokens)),
			setting: "--budget-tokens", format: "the run used %.0f of its %.0f tokens",
		},
	}
}

// LimitUSD is the most that the run may spend.
func (r *Run) LimitUSD() float64 { return r.usd.limit }

// LimitTokens is the most tokens of a model that the run may use, if it has such a limit.
func (r *Run) LimitTokens(model string) (tokens int, limited bool) {
	return int(r.tokens.limit), r.allTokens || !r.prices.Priced(model)
}

// Exhausted returns the reason why no further task should start, or nil.
func (r *Run) Exhausted() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.usd.exhausted(), r.tokens.exhausted())
}

// Charge counts a call against the run alone. The run's limit is the operator's, so a price in the repository's
// config cannot loosen it.
func (r *Run) Charge(model string, usage session.Usage) {
	usd := dollars(usage.CostUSD)
	if price, listed := r.prices.Price(model); price != listed {
		usd = max(usd, dollars(listed.Cost(usage)))
	}
	_, limited := r.LimitTokens(model)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usd.spent += usd
	if limited {
		r.tokens.spent += float64(usage.Budgeted())
	}
}

func dollars(cost *float64) float64 { return *cmp.Or(cost, new(0.0)) }
