package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"powermode/internal/lazy"
)

// Duration is a time with its unit, such as 90s or 10m.
type Duration time.Duration

func (d *Duration) parse(node *yaml.Node) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("must be a time with its unit, such as 90s or 10m, not %q", node.Value)
	}
	*d = Duration(parsed)
	return nil
}

// Glob is a pattern for paths, with ** for any depth. It also matches everything in a folder that it matches.
type Glob string

func (g *Glob) parse(node *yaml.Node) error {
	pattern := strings.Trim(strings.TrimPrefix(strings.TrimSpace(node.Value), "./"), "/")
	if node.Kind != yaml.ScalarNode || pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("must be a path pattern such as \"src/**\", not %q", node.Value)
	}
	switch {
	case strings.ContainsAny(bracketed().ReplaceAllString(pattern, ""), ",\n"):
		return fmt.Errorf(`would be the one pattern %q; write a list, as in [a, b], or \, for a comma in a name`, pattern)
	case pattern[0] == '!':
		return fmt.Errorf(`cannot leave paths out, as %q would; name those that it covers, or write \! for the sign`, pattern)
	case pattern == ".":
		pattern = "**"
	}
	*g = Glob(pattern)
	return nil
}

// bracketed matches the parts of a pattern in which a comma has a meaning.
var bracketed = lazy.Regexp(`\\.|\[[^\]]*\]|\{([^{}]|\{[^{}]*\})*\}`)

// MatchesAny reports whether it matches one of some sorted paths.
func (g Glob) MatchesAny(paths []string) bool {
	fixed := string(g[:strings.IndexAny(string(g)+"*", `\*?[{`)])
	fixed = strings.TrimSuffix(fixed, "/") // a/** matches a too
	from, _ := slices.BinarySearch(paths, fixed)
	for _, path := range paths[from:] {
		if !strings.HasPrefix(path, fixed) {
			break
		}
		if (Globs{g}).Match(path) {
			return true
		}
	}
	return false
}

// Globs is a list of patterns.
type Globs []Glob

// Match reports whether any pattern matches path, or a folder above it.
func (globs Globs) Match(path string) bool {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(string(glob), path) || doublestar.MatchUnvalidated(string(glob)+"/**", path) {
			return true
		}
	}
	return false
}

// GlobsOrAll is a list of patterns that may also be written true, for all paths, or false, for none.
type GlobsOrAll struct{ Globs }

func (g *GlobsOrAll) parse(node *yaml.Node) error {
	if truth, ok := parseBool(node.Value); ok {
		if truth {
			g.Globs = Globs{"**"}
		}
		return nil
	}
	if err := decode(node, &g.Globs); err != nil {
		return fmt.Errorf("must be true, false or a list of path patterns; it%w", err)
	}
	return nil
}

// Budget limits one task. Zero means not set.
type Budget struct {
	USD     float64 `yaml:"usd" json:"usd,omitempty"`
	Tokens  int     `yaml:"tokens" json:"tokens,omitempty"`
	Minutes float64 `yaml:"minutes" json:"minutes,omitempty"`
}

// DefaultBudget fills in the limits that neither task nor config sets.
var DefaultBudget = Budget{USD: 5, Tokens: 2_000_000, Minutes: 60}

// Or fills b's unset limits from fallback.
func (b Budget) Or(fallback Budget) Budget {
	return Budget{cmp.Or(b.USD, fallback.USD), cmp.Or(b.Tokens, fallback.Tokens), cmp.Or(b.Minutes, fallback.Minutes)}
}

// Time is Minutes as a duration.
func (b Budget) Time() time.Duration {
	const century = 100 * 365 * 24 * 60 // keeps the product inside an int64
	return time.Duration(min(b.Minutes, century) * float64(time.Minute))
}
