// Package environ reads and edits lists of NAME=value pairs. It changes no list in place.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value, or "".
func Get(env []string, name string) string {
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns env less the named variables.
func Without(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return slices.Contains(names, nameOf(pair)) })
}

// With returns env with the variables of extra set.
func With(env, extra []string) []string {
	names := make([]string, len(extra))
	for i, pair := range extra {
		names[i] = nameOf(pair)
	}
	return append(Without(env, names), extra...)
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}
