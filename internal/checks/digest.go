package checks

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"powermode/internal/session"
)

// Digest explains failing checks to a model. Previous is the run before, if any, and root holds the
// source that the failures name.
func Digest(checks, previous []session.Check, root *os.Root, dir string) string {
	var digest strings.Builder
	for _, check := range checks {
		switch {
		case check.TimedOut:
			fmt.Fprintf(&digest, "$ %s\n(timed out)\n%s\n", check.Command, check.Excerpt)
		case !check.Green():
			fmt.Fprintf(&digest, "$ %s\n(exit %d)\n%s\n", check.Command, check.ExitCode, check.Excerpt)
		}
	}
	return strings.TrimSpace(digest.String())
}

var volatile = regexp.MustCompile(`\d+(\.\d+)? ?(ms|s)\b|0x[0-9a-f]+|log:\S+`)

// Fingerprint is equal for two runs of the checks that fail in the same way.
func Fingerprint(checks []session.Check) string {
	var print strings.Builder
	for _, check := range checks {
		fmt.Fprintln(&print, check.ExitCode, volatile.ReplaceAllString(check.Excerpt, ""))
	}
	return print.String()
}
