package runner

import (
	"runtime"
	"sync"
	"testing"

	"powermode/internal/config"
)

// However many callers there are, a limit is overdrawn by less than one call.
func TestParallelCallsDoNotOverspend(t *testing.T) {
	const limit, cost = 10, 3
	run := newModels(Options{BudgetUSD: limit}, &config.Config{})
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			release, err := run.admit(t.Context(), []claim{{&run.usd, cost}})
			if err != nil {
				return
			}
			defer release()
			runtime.Gosched()
			run.mu.Lock()
			defer run.mu.Unlock()
			run.usd.charge(cost)
		})
	}
	callers.Wait()
	if run.usd.spent != 12 || run.exhausted() == nil {
		t.Errorf("spent $%g of $%d", run.usd.spent, limit)
	}
}
