package budget

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/model/catalog"
	"powermode/internal/session"
)

// ledger is what a provider has billed, by task.
type ledger struct {
	mu    sync.Mutex
	bills map[int][]session.Usage
}

// fickle is the model of one session. It keeps to its output limit, and is otherwise as dear as chance has it.
type fickle struct {
	*rand.Rand
	price  *catalog.Price
	ledger *ledger
	task   int
	// bytesPerToken is its tokenizer's.
	bytesPerToken int
}

func (f fickle) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	for {
		limit, err := request.Reserve(ctx, 64_000)
		if err != nil {
			return session.Message{}, err
		}
		time.Sleep(time.Duration(f.IntN(1000)) * time.Millisecond)
		usage := session.Usage{Output: min(limit, 1<<f.IntN(17))}
		*[]*int{&usage.Input, &usage.CacheRead, &usage.CacheWrite}[f.IntN(3)] = request.Bytes() / f.bytesPerToken
		usage.CostUSD = f.price.Cost(usage)
		f.ledger.mu.Lock()
		f.ledger.bills[f.task] = append(f.ledger.bills[f.task], usage)
		f.ledger.mu.Unlock()
		if f.IntN(4) > 0 {
			return session.Message{Role: session.Assistant, Usage: usage}, nil
		}
		if f.IntN(2) > 0 { // the count was lost
			usage = session.Usage{Output: limit, Estimated: true}
		}
		request.OnFault(session.Fault{Usage: usage, Retry: true})
	}
}

// bySession sends each request to its session's model.
type bySession map[string]fickle

func (b bySession) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	return b[request.Session].Complete(ctx, request)
}

// converse makes a conversation grow until the budget ends it.
func converse(t *testing.T, m *Meter, id string, random *rand.Rand) {
	request := model.Request{Session: id}
	for {
		request.Messages = append(request.Messages, session.Say(strings.Repeat("x", random.IntN(20_000))))
		reply, err := m.Complete(t.Context(), request)
		if err != nil {
			if ended := session.EndingOf(err); ended.Reason != session.Budget {
				t.Errorf("%s ended with %v", id, err)
			}
			return
		}
		request.Messages = append(request.Messages, reply)
	}
}

// Whatever the prices, the limits, the tasks and their sub-agents, the retries and the resumes, no bill is above a
// limit. In the bubble, a call that waited for ever would be a deadlock.
func TestABudgetIsACeiling(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { checkCeiling(t, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func checkCeiling(t *testing.T, random *rand.Rand) {
	rates := catalog.Rates{Input: 10 * random.Float64(), Output: 50 * random.Float64()}
	rates.CacheRead, rates.CacheWrite = rates.Input/10, rates.Input*1.25
	price := &catalog.Price{Rates: rates, LongAbove: 20_000 * random.IntN(2), Long: catalog.Rates{Input: 20, Output: 75}}
	runUSD, runTokens := 0.5+10*random.Float64(), 100_000+random.IntN(2_000_000)
	limits := config.Budget{USD: 0.5 + 3*random.Float64(), Tokens: 50_000 + random.IntN(500_000)}
	book, tasks, bytesPerToken := &ledger{bills: map[int][]session.Usage{}}, 1+random.IntN(16), 1+random.IntN(4)

	for range 1 + random.IntN(3) { // a run, and its resumes
		run := NewRun(runUSD, runTokens, tariff{price: price, listed: price})
		meters, models := make([]*Meter, tasks), make([]bySession, tasks)
		for task := range tasks {
			models[task] = bySession{}
			for child := range 1 + random.IntN(4) {
				own := rand.New(rand.NewPCG(random.Uint64(), 0))
				models[task][fmt.Sprint(child)] = fickle{own, price, book, task, bytesPerToken}
			}
			meters[task] = meter(t, run, limits, models[task])
			for _, usage := range book.bills[task] {
				run.Charge("", usage)
				meters[task].Charge("", usage)
			}
		}
		var sessions sync.WaitGroup
		for task, m := range meters {
			for id, model := range models[task] {
				sessions.Go(func() { converse(t, m, id, model.Rand) })
			}
		}
		sessions.Wait()
	}

	within := func(what string, usage session.Usage, usd float64, tokens int) {
		if dollars(usage.CostUSD) > usd+rounding || usage.Budgeted() > tokens {
			t.Errorf("%s: $%g of $%g, and %d of %d tokens", what, dollars(usage.CostUSD), usd, usage.Budgeted(), tokens)
		}
	}
	var total session.Usage
	for task, bills := range book.bills {
		var sum session.Usage
		for _, usage := range bills {
			sum = sum.Plus(usage)
		}
		within(fmt.Sprint("task ", task), sum, limits.USD, limits.Tokens)
		total = total.Plus(sum)
	}
	if within("the run", total, runUSD, runTokens); len(book.bills) == 0 {
		t.Error("no call was made")
	}
}
