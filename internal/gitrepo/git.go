package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"powermode/internal/environ"
)

// hookVariables are those by which git points a hook at the repository that runs it.
var hookVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_IMPLICIT_WORK_TREE", "GIT_QUARANTINE_PATH",
}

// WithoutHookVariables returns env less what would point git at the repository of a calling hook.
func WithoutHookVariables(env []string) []string { return environ.Without(env, hookVariables) }

var unobtrusive = []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}

// command prepares git to run no hook, ask nothing and leave the index alone.
func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(unobtrusive, args)...)
	cmd.Dir = r.Root
	cmd.Env = append(slices.Clone(r.env), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		"GIT_NO_REPLACE_OBJECTS=1", // git must see the objects that go-git sees
		"GIT_LITERAL_PATHSPECS=0",  // editors set it, and check-ignore then refuses every path
	)
	cmd.WaitDelay = time.Second
	return cmd
}

func (r *Repo) git(ctx context.Context, args ...string) ([]byte, error) {
	return output(r.command(ctx, args...))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("git: %s: %w", bytes.TrimSpace(stderr.Bytes()), err)
	}
	return out, nil
}

func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

func joinNUL(paths []string) *strings.Reader {
	return strings.NewReader(strings.Join(paths, "\x00") + "\x00")
}
