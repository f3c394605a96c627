// Package secrets keeps keys and tokens out of commands, requests and reports.
package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// minLength keeps values such as "true" or "postgres" from being masked wherever they occur.
const minLength = 12

const mask = "***"

var secretName = regexp.MustCompile(`(?i)(^|_)(api_?key|key|token|secret|password|passwd|credentials?)(_|$)`)

// Set is the secrets found in one environment. It is safe for concurrent use.
type Set struct {
	environ []string
	values  []string // longest first, so that one inside another masks whole
}

// Find collects the secrets of an environment given as NAME=value pairs.
func Find(environ []string) *Set {
	s := &Set{environ: environ}
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); secretName.MatchString(name) && len(value) >= minLength {
			s.values = append(s.values, value)
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return s
}

// Environ returns the variables that a command may see.
func (s *Set) Environ() []string {
	return slices.DeleteFunc(slices.Clone(s.environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return secretName.MatchString(name) || s.In(value)
	})
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool {
	return slices.ContainsFunc(s.values, func(value string) bool { return strings.Contains(text, value) })
}

// Mask replaces every secret in text.
func (s *Set) Mask(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, mask)
	}
	return text
}
