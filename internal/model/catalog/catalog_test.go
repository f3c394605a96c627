package catalog

import (
	"math"
	"strings"
	"testing"

	"powermode/internal/session"
)

func TestSnapshotIsWellFormed(t *testing.T) {
	count := 0
	for line := range strings.Lines(snapshot) {
		if name, _, _ := strings.Cut(line, "\t"); !strings.HasPrefix(line, "#") {
			count++
			p := Find(name).Price
			if p == nil || min(p.Input, p.Output, p.CacheRead, p.CacheWrite) <= 0 || p.LongAbove > 0 && p.Long.Input < p.Input {
				t.Errorf("%s: %+v", name, p)
			}
		}
	}
	if count < 100 || Find("openai/gpt").Price != nil {
		t.Errorf("%d models; a name must match whole", count)
	}
}

func TestCost(t *testing.T) {
	listed := Model{Price: &Price{Rates: Rates{2, 10, 0.2, 2.5}, LongAbove: 200_000, Long: Rates{4, 15, 0.4, 5}}}
	short := session.Usage{Input: 10_000, Output: 1000, Reasoning: 900, CacheRead: 100_000, CacheWrite: 20_000}
	long := session.Usage{Input: 10_000, CacheRead: 200_000}
	for name, c := range map[string]struct {
		model Model
		usage session.Usage
		want  float64
	}{
		"listed":                     {listed, short, 0.1},
		"long, counting the cache":   {listed, long, 0.12},
		"only a window overridden":   {listed.With(Override{Window: 1}), long, 0.12},
		"the cache follows an input": {listed.With(Override{Input: new(1.0)}), short, 0.055},
		"not listed":                 {Model{}.With(Override{Input: new(1.0), Output: new(10.0)}), short, 0.14},
		"free":                       {Model{}.With(Override{Input: new(0.0), Output: new(0.0)}), short, 0},
	} {
		if got := *c.model.Price.Cost(c.usage); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: $%g, want $%g", name, got, c.want)
		}
	}
	if (Model{}).With(Override{Input: new(1.0)}).Price.Cost(short) != nil {
		t.Error("half a price must stay unknown")
	}
}
