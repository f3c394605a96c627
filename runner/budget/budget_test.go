package budget

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"powermode/internal/config"
	"powermode/internal/model"
	"powermode/internal/model/catalog"
	"powermode/internal/secrets"
	"powermode/internal/session"
)

// tariff gives every model one price.
type tariff struct {
	price, listed *catalog.Price
	hostBills     bool
}

func (t tariff) Price(string) (_, _ *catalog.Price) { return t.price, t.listed }
func (t tariff) Priced(string) bool                 { return t.price != nil || t.hostBills }

// perToken prices output alone.
func perToken(usd float64) tariff {
	price := &catalog.Price{Rates: catalog.Rates{Output: usd * 1e6}}
	return tariff{price: price, listed: price}
}

// host is a model that wants a limit for each reply, and answers as it is told to.
type host struct {
	wanted int
	answer func(limit int) session.Message
}

func (h host) Complete(ctx context.Context, request model.Request) (session.Message, error) {
	limit, err := request.Reserve(ctx, h.wanted)
	if err != nil {
		return session.Message{}, err
	}
	return h.answer(limit), nil
}

func meter(t *testing.T, run *Run, limits config.Budget, next model.Client) *Meter {
	journal, err := session.CreateJournal(t.TempDir(), "task", secrets.Find(nil), func(session.Event) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { journal.Close() })
	return run.Meter(config.Task{Budget: limits}, journal, next)
}

// spend calls a model until it is refused, and returns the refusal.
func spend(t *testing.T, client model.Client) session.TaskEnded {
	for {
		if _, err := client.Complete(t.Context(), model.Request{Session: "editor-1"}); err != nil {
			return session.EndingOf(err)
		}
	}
}

func TestLimits(t *testing.T) {
	dollar, unpriced := perToken(0.01), tariff{} // for a reply of 100 tokens
	lowered := tariff{price: &catalog.Price{}, listed: dollar.listed}
	for name, c := range map[string]struct {
		run          *Run
		task         config.Budget
		reply, calls int
		limit        string
	}{
		"the task's dollars":      {NewRun(0, 0, dollar), config.Budget{USD: 3.5}, 100, 3, "budget.usd"},
		"its default dollars":     {NewRun(0, 0, dollar), config.Budget{}, 100, 5, "budget.usd"},
		"the run's dollars":       {NewRun(2.9, 0, dollar), config.Budget{}, 100, 2, "--budget-usd"},
		"the run's default":       {NewRun(0, 0, dollar), config.Budget{USD: 100}, 100, 25, "--budget-usd"},
		"cents that add up":       {NewRun(0, 0, dollar), config.Budget{USD: 1}, 10, 10, "budget.usd"},
		"a price that is lowered": {NewRun(4, 0, lowered), config.Budget{}, 100, 4, "--budget-usd"},
		"tokens":                  {NewRun(0, 0, unpriced), config.Budget{Tokens: 399}, 100, 3, "budget.tokens"},
		"default tokens":          {NewRun(0, 0, unpriced), config.Budget{}, 1000, 1999, "budget.tokens"},
		"the run's tokens":        {NewRun(0, 399, dollar), config.Budget{}, 100, 3, "--budget-tokens"},
		"an unpriced run's":       {NewRun(0, 0, unpriced), config.Budget{Tokens: 1e9}, 9999, 1000, "--budget-tokens"},
		"but not a priced one's":  {NewRun(0, 0, perToken(0)), config.Budget{Tokens: 2e7}, 9999, 2000, "budget.tokens"},
	} {
		calls := 0
		ended := spend(t, meter(t, c.run, c.task, host{c.reply, func(limit int) session.Message {
			usage := session.Usage{Output: limit}
			price, _ := c.run.prices.Price("")
			if usage.CostUSD = price.Cost(usage); limit == c.reply {
				calls++
			}
			return session.Message{Usage: usage}
		}}))
		if calls != c.calls || ended.Reason != session.Budget || !strings.Contains(ended.Detail, c.limit) {
			t.Errorf("%s: %d calls, then %q; want %d, then %s", name, calls, ended.Detail, c.calls, c.limit)
		}
		if ofRun := strings.HasPrefix(c.limit, "--"); (c.run.Exhausted() != nil) != ofRun {
			t.Errorf("%s: of the run, got %v", name, c.run.Exhausted())
		}
	}
}

func TestAReplyThatTheBudgetCutEndsItsSession(t *testing.T) {
	var limits []int
	m := meter(t, NewRun(0, 0, tariff{}), config.Budget{Tokens: 30_000}, host{64_000, func(limit int) session.Message {
		limits = append(limits, limit)
		return session.Message{Usage: session.Usage{Output: limit}, Truncated: true}
	}})
	if ended := spend(t, m); !slices.Equal(limits, []int{16_000, 8000}) || !strings.Contains(ended.Detail, "cut a reply") {
		t.Errorf("the limits were %d, and then %q", limits, ended.Detail)
	}
}

func TestACallWaitsForOthersRatherThanBeCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits, answer, errs := make(chan int, 3), make(chan struct{}), make(chan error, 3)
		m := meter(t, NewRun(0, 0, tariff{}), config.Budget{Tokens: 20_000}, host{64_000, func(limit int) session.Message {
			limits <- limit
			<-answer
			return session.Message{Usage: session.Usage{Output: 10}}
		}})
		doomed, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{t.Context(), t.Context(), doomed} {
			go func() {
				_, err := m.Complete(ctx, model.Request{})
				errs <- err
			}()
			synctest.Wait()
		}
		cancel()
		if err := <-errs; !errors.Is(err, context.Canceled) || len(limits) != 1 {
			t.Errorf("%d calls are under way, and the one that was cancelled got %v", len(limits), err)
		}
		close(answer)
		if first, second, err := <-limits, <-limits, errors.Join(<-errs, <-errs); first != 16_000 || second != first || err != nil {
			t.Errorf("the limits were %d and %d: %v", first, second, err)
		}
	})
}

// A host can break the first promise that is made for it, but no later one.
func TestAHostsExcessIsAllowedFor(t *testing.T) {
	for name, c := range map[string]struct {
		prices tariff
		limits config.Budget
		usage  session.Usage
	}{
		"a prompt of its own": {tariff{}, config.Budget{Tokens: 35_000}, session.Usage{Input: 10_000}},
		"a longer reply":      {tariff{}, config.Budget{Tokens: 35_000}, session.Usage{Output: 10_000}},
		"a higher bill":       {perToken(0.001), config.Budget{USD: 3.5}, session.Usage{Output: 100, CostUSD: new(1.0)}},
		"only a bill":         {tariff{hostBills: true}, config.Budget{USD: 5.5}, session.Usage{Output: 100, CostUSD: new(1.0)}},
	} {
		calls := 0
		spend(t, meter(t, NewRun(0, 0, c.prices), c.limits, host{100, func(int) session.Message {
			calls++
			return session.Message{Usage: c.usage}
		}}))
		if calls != 3 {
			t.Errorf("%s: %d calls, want 3", name, calls)
		}
	}
}

func TestOnlyWhatIsNewIsReckonedByItsBytes(t *testing.T) {
	reply := session.Message{Role: session.Assistant, Model: "m", Usage: session.Usage{Input: 100, CacheRead: 2400}}
	request := model.Request{Model: "m", Messages: []session.Message{
		session.Say(strings.Repeat("a", 10_000)), reply, session.Say(strings.Repeat("b", 1000)),
	}}
	if got := longestPrompt(request); got < 3500 || got > 3600 {
		t.Errorf("got %d tokens", got)
	}
	request.Model = "another"
	if got := longestPrompt(request); got < 11_000 {
		t.Errorf("got %d tokens, by the count of another model", got)
	}
}

func TestRepeatedPromptsCountATenthUnderTheDefaultLimit(t *testing.T) {
	for limit, want := range map[int]float64{0: 1000 + 200 + 1000, 1e6: 1000 + 1100 + 1000} {
		m := meter(t, NewRun(0, 0, tariff{}), config.Budget{Tokens: limit}, nil)
		m.Charge("a", session.Usage{Input: 1000})
		m.Charge("a", session.Usage{Input: 1100})
		m.Charge("b", session.Usage{Input: 1000, CacheRead: 5000})
		if m.tokens.spent != want {
			t.Errorf("under the limit %d, counted %g, want %g", limit, m.tokens.spent, want)
		}
	}
}
