package sandbox

import (
	"slices"
	"strings"
)

// unattended keeps programs from waiting for a person, and from reaching for the host's temporary folder.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
	"CI=true", "TERM=dumb", "NO_COLOR=1", "TMPDIR=/tmp",
}

// withheld names variables through which a command could steer its host.
var withheld = []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "SSH_AUTH_SOCK", "PWD", "OLDPWD"}

func commandEnv(environ []string) []string {
	return withEnv(slices.DeleteFunc(slices.Clone(environ), func(pair string) bool { return slices.Contains(withheld, envName(pair)) }), unattended)
}

// withEnv returns environ with the variables of extra set.
func withEnv(environ, extra []string) []string {
	kept := slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		return slices.ContainsFunc(extra, func(other string) bool { return envName(other) == envName(pair) })
	})
	return append(kept, extra...)
}

func envName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

func getenv(environ []string, name string) string {
	for _, pair := range environ {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
