package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/report"
)

// RunsDir is the folder that holds the runs which were given no --out.
func RunsDir() string {
	if cache, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(cache, "powermode", "runs"); os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return os.TempDir()
}

// claimOut makes the output folder, and returns its absolute path.
func claimOut(out, repo string) (string, error) {
	if out == "" {
		return os.MkdirTemp(RunsDir(), fmt.Sprintf("%s-%s-", time.Now().Format("20060102-150405"), filepath.Base(repo)))
	}
	journals, _ := fs.Glob(os.DirFS(out), "*/"+session.JournalName) // the pattern is valid
	_, noReport := os.Stat(filepath.Join(out, report.JSONName))
	if _, noPlan := os.Stat(filepath.Join(out, planName)); noReport == nil || noPlan == nil || len(journals) > 0 {
		return "", fmt.Errorf("%s already holds a run; pass another --out, or remove it", out)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return "", fmt.Errorf("cannot use %s as --out: %w", out, errors.Unwrap(err))
	}
	return filepath.Abs(out)
}

// hideOut keeps an output folder inside the checkout out of every view. A check that searches the project
// would otherwise find the journals, and one task could read another's.
func (p *Plan) hideOut() {
	out := p.repo.Relative(p.Out)
	within := func(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
	if out == "" || out == "." || gitrepo.InGitDir(out) ||
		slices.ContainsFunc(p.start.Tracked, func(file string) bool { return within(file, out) }) ||
		slices.ContainsFunc(p.start.Untracked, func(hidden string) bool { return within(out, hidden) }) {
		return
	}
	p.start.Untracked = append(slices.DeleteFunc(p.start.Untracked, func(hidden string) bool { return within(hidden, out) }), out)
}
