package gitrepo

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"
)

func (r *Repo) readSettings(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "config", "--list", "-z")
	settings := splitNUL(out)
	for i, setting := range settings {
		settings[i] = strings.Replace(setting, "\n", "=", 1)
	}
	return settings, err
}

// Settings is git's configuration, with all that it includes, as key=value pairs.
func (r *Repo) Settings() []string { return r.settings }

// setting returns the value of a key, which is in lower case.
func (r *Repo) setting(key string) string {
	for _, pair := range slices.Backward(r.settings) {
		if name, value, assigned := strings.Cut(pair, "="); name == key && assigned {
			return value
		} else if name == key {
			return "true"
		}
	}
	return ""
}

// Committed reports whether a file of HEAD holds the value. Where git cannot tell, it does not.
func (r *Repo) Committed(value string) bool {
	const searchTime = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), searchTime)
	defer cancel()
	// The checkout is searched rather than HEAD, whose blobs a partial clone would have to fetch.
	cmd := r.command(ctx, "grep", "--no-color", "--no-recurse-submodules", "-l", "-z", "-F", "-f", "-")
	longest := slices.MaxFunc(strings.Split(value, "\n"), func(a, b string) int { return len(a) - len(b) })
	cmd.Stdin = strings.NewReader(longest) // any process can read an argument
	out, _ := output(cmd)
	return slices.ContainsFunc(splitNUL(out), func(name string) bool {
		data, _ := r.headBlob(name)
		return bytes.Contains(data, []byte(value))
	})
}
