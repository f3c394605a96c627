package guard

import (
	"path"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/session"
)

var (
	pythonParameters = lazy.Regexp(`\bdef \w+\(([^)]*)`)
	pythonName       = lazy.Regexp(`\w+`)
)

// unnumbered returns identity, less the positions in pytest's names for cases. pytest calls a list or an object
// after its parameter and its position, as in test_sum[terms3], so a new case renames all that follow it.
func (c *comparison) unnumbered() func(session.Test) string {
	parameters := map[[2]string]bool{}
	for _, file := range c.change.Files {
		if path.Ext(file.Path) != ".py" {
			continue
		}
		for _, match := range pythonParameters().FindAllSubmatch(file.Data, -1) {
			for _, name := range pythonName().FindAll(match[1], -1) {
				parameters[[2]string{file.Path, string(name)}] = true
			}
		}
	}
	return func(test session.Test) string {
		if name, values, ok := strings.Cut(test.Name, "["); ok && len(parameters) > 0 {
			test.Name = name + "[" + pythonName().ReplaceAllStringFunc(values, func(word string) string {
				if bare := strings.TrimRight(word, "0123456789"); parameters[[2]string{test.Suite, bare}] {
					return bare
				}
				return word
			})
		}
		return identity(test)
	}
}
