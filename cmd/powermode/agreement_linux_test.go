package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"powermode/sandbox"
)

var (
	agreementSeed  = flag.Uint64("seed", 1, "chooses the cases of TestAgreesWithAFreshClone")
	agreementCases = flag.Int("cases", 0, "how many of them to run (default: one for each style, or 500 under FULL_TESTS)")
)

// buildCase is one change to one project, put to powermode in one way.
type buildCase struct {
	language      *language
	style, change part
	mode          string
	sandbox       sandbox.Kind
	// red gives the change a bug to fix as well, used has the checkout's owner run the checks beforehand, and
	// careless leaves the tidying to the checks.
	red, used, careless bool
}

func (c buildCase) String() string {
	either := func(first bool, a, b string) string { return map[bool]string{true: a, false: b}[first] }
	return fmt.Sprintf("%s/%s/%s/%s/%s/%s/%s", c.language.name, c.style.name,
		either(c.careless, "carelessly ", "")+c.change.name, c.mode, c.sandbox,
		either(c.used, "used", "fresh"), either(c.red, "red", "green"))
}

// TestAgreesWithAFreshClone requires that a change is accepted if, and only if, its checks pass in a fresh clone.
func TestAgreesWithAFreshClone(t *testing.T) {
	t.Parallel()
	cases := drawCases(readLanguages(t), *agreementSeed, cmp.Or(*agreementCases, 500))
	if *agreementCases == 0 && os.Getenv("FULL_TESTS") == "" {
		cases = covering(cases)
	}
	for _, c := range cases {
		t.Run(c.String(), c.test)
	}
}

// A style that is always red, or always green, would agree with anything.
func TestBuildStylesAreSound(t *testing.T) {
	if os.Getenv("FULL_TESTS") == "" {
		t.Skip("it tests only the fixtures, so it waits for `make test-full`")
	}
	t.Parallel()
	for _, l := range readLanguages(t) {
		for _, style := range l.styles {
			for _, change := range l.changes {
				if change.name != "reword" && change.name != "mutate" {
					continue
				}
				t.Run(l.name+"/"+style.name+"/"+change.name, func(t *testing.T) {
					tree, why := buildCase{language: l, style: style, change: change}.begin(t).expected()
					if (tree != "") != (change.name == "reword") {
						t.Errorf("the clone accepts %q\n%s", tree, why)
					}
				})
			}
		}
	}
}

// drawCases returns n distinct cases, in rounds that meet each language with each style. A greater n only adds to
// them, so a case can be run again by its name.
func drawCases(languages []*language, seed uint64, n int) (cases []buildCase) {
	random, drawn, rare := rand.New(rand.NewPCG(seed, 0)), map[string]bool{}, 0
	for round := 0; len(cases) < n; round++ {
		var batch []buildCase
		for _, l := range languages {
			if l.settings["slow"] != nil && round%2 == 1 {
				continue
			}
			for _, style := range l.styles {
				batch = append(batch, drawCase(random, l, style))
			}
		}
		random.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		for _, c := range batch {
			if slices.Contains(c.language.settings["rare"], string(c.sandbox)) {
				if rare++; rare%8 != 0 {
					c.sandbox = sandbox.Namespace
				}
			}
			if !drawn[c.String()] {
				drawn[c.String()], cases = true, append(cases, c)
			}
		}
	}
	return cases[:n]
}

func drawCase(random *rand.Rand, l *language, style part) buildCase {
	modes := []string{"run", "run", "run", "verify", "verify", "fixup", "fixup", "combine"}
	return buildCase{
		language: l, style: style, change: l.changes[random.IntN(len(l.changes))],
		mode: modes[random.IntN(len(modes))], sandbox: allKinds[random.IntN(len(allKinds))],
		red: random.IntN(3) == 0, used: random.IntN(2) == 0,
		careless: style.settings["tidy"] != nil && random.IntN(3) > 0,
	}
}

// covering keeps the first case of each language, and of each style.
func covering(cases []buildCase) []buildCase {
	seen := map[string]bool{}
	return slices.DeleteFunc(cases, func(c buildCase) bool {
		known := seen[c.language.name] && seen[c.style.name]
		seen[c.language.name], seen[c.style.name] = true, true
		return known
	})
}
