package tools

import (
	"math/rand/v2"
	"strings"
	"testing"

	"powermode/internal/config"
)

// Scopes that are let run side by side must share no path.
func TestScopesThatShareAPathOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(parts ...string) string {
		picked := make([]string, 1+random.IntN(3))
		for i := range picked {
			picked[i] = parts[random.IntN(len(parts))]
		}
		return strings.Join(picked, "/")
	}
	scope := func() Scope { return Scope{config.Glob(join("a", "ab", ".a", `\[a\]`, "*", "**", "a*", "{a,ab}"))} }
	var shared, apart int
	for range 20000 {
		a, b, name := scope(), scope(), join("a", "ab", ".a", "[a]")
		if config.Globs(a).Match(name) && config.Globs(b).Match(name) {
			if shared++; !a.Overlaps(b) {
				t.Fatalf("%s and %s both hold %s", a, b, name)
			}
		} else if !a.Overlaps(b) {
			apart++
		}
	}
	if shared < 1000 || apart < 1000 || (Scope{"a"}).Overlaps(Scope{"ab"}) {
		t.Errorf("%d shared, %d apart", shared, apart)
	}
}
