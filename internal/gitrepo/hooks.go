package gitrepo

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// HooksDir is the folder in which the user's git looks for hooks.
func (r *Repo) HooksDir(ctx context.Context) string {
	// Not r.command, which turns hooks off by moving this very folder.
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	cmd.Dir, cmd.Env = r.Root, r.env
	if out, err := cmd.Output(); err == nil {
		return strings.TrimSuffix(string(out), "\n")
	}
	return filepath.Join(r.CommonDir, "hooks")
}
