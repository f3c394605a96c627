package sandbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/paths"
)

// gitCopy gives a private copy a git folder of its own, which borrows the repository's objects. Git
// commands in the copy then see the real history, and change nothing of it.
type gitCopy struct {
	*copier
	// stores lists the object stores that were borrowed.
	stores []string
}

// copyGitDirs merges the repository's git folders into dir, and returns the stores that it borrows from.
func copyGitDirs(ctx context.Context, options Options, hidden *hiddenFiles, dir string) ([]string, error) {
	g := &gitCopy{}
	for i, source := range slices.Compact(slices.Clone(options.GitDirs)) {
		if i > 0 {
			// A linked worktree has its own state, and none of the main one's.
			for _, name := range []string{"HEAD", "index", "config.worktree", "modules", "info/sparse-checkout"} {
				if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
					return nil, err
				}
			}
		}
		err := withCopier(ctx, hidden, func(c *copier) error {
			g.copier = c
			return g.folder(dir, source)
		})
		if err != nil {
			return nil, err
		}
	}
	return g.stores, nil
}

// copiedState is what git needs of a git folder, beside its objects, settings and submodules.
var copiedState = []string{"HEAD", "index", "refs", "packed-refs", "shallow", "info"}

// judgeByTime keeps git from taking every copied file for a changed one.
const judgeByTime = "\n[core]\n\tcheckStat = minimal\n\ttrustCtime = false\n"

func (g *gitCopy) folder(dir, source string) error {
	isRepository := holds(source, "HEAD") // else it leads to submodules
	err := g.each(dir, source, func(it item) error {
		switch name := it.Name(); {
		case !isRepository && it.IsDir() || name == "modules":
			return g.folder(it.path, it.source)
		case name == "objects":
			g.stores = appendAlternates(append(g.stores, realFolders([]string{it.source})...), it.source)
			return cmp.Or(os.MkdirAll(filepath.Join(it.path, "info"), 0o777), os.WriteFile(filepath.Join(it.path, "info", "alternates"), []byte(it.source+"\n"), 0o666))
		case name == "config" || name == "config.worktree":
			text, err := os.ReadFile(it.source)
			return cmp.Or(err, os.WriteFile(it.path, append(text, judgeByTime...), 0o600))
		case (slices.Contains(copiedState, name) || strings.HasPrefix(name, "sharedindex.")) && it.Type() != os.ModeSymlink:
			return g.copy(it)
		}
		return nil
	})
	return cmp.Or(err, detach(filepath.Join(dir, "config")), detach(filepath.Join(dir, "config.worktree")))
}

// linkingSetting matches the settings that would lead git from a copy back to the original, or to no checkout at all.
var linkingSetting = lazy.Regexp(`(?im)^[ \t]*(worktree|bare|fsmonitor|storage)[ \t]*=.*$`)

func detach(config string) error {
	text, err := os.ReadFile(config)
	if err != nil {
		return skipUnreadable(err)
	}
	return os.WriteFile(config, linkingSetting().ReplaceAll(text, nil), 0o600)
}

// gitLink copies a submodule's .git file. One that leads outside the repository is left out.
func (c checkoutCopy) gitLink(it item) error {
	text, err := os.ReadFile(it.source)
	if err != nil {
		return err
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(it.source), dir)
	}
	for _, gitDir := range slices.Backward(c.options.GitDirs) {
		if paths.Within(dir, filepath.Join(gitDir, "modules")) {
			return os.WriteFile(it.path, []byte("gitdir: "+filepath.Join(c.target, ".git", dir[len(gitDir):])+"\n"), 0o666)
		}
	}
	return nil
}
