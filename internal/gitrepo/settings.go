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
	head, err := r.TreeOf(r.Head)
	return err == nil && slices.ContainsFunc(splitNUL(out), func(name string) bool {
		data, _ := r.Blob(head, name)
		return bytes.Contains(data, []byte(value))
	})
}
