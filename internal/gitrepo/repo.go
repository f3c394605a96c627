// Package gitrepo reads a repository and adds commits to it. A Repo never writes the user's files or index:
// only WorkTree.Apply and Index.Stage do.
//
// go-git reads and builds trees and commits. The git executable does whatever depends on a user's
// settings (discovery, status, ignore rules, filters) and moves refs, since go-git ignores their locks.
package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
	"golang.org/x/sync/errgroup"
)

// Hash names a git object.
type Hash = plumbing.Hash

// Repo is a repository with a checkout. It is safe for concurrent use.
type Repo struct {
	// Root is the top of the checkout. Every path in this package is relative to it, with slashes.
	Root string
	// Prefix is the folder that Open was given: "." or a path below Root.
	Prefix            string
	GitDir, CommonDir string
	// Head is the commit that the run starts from. It is CheckedOut, unless that has been taken for a change.
	Head, CheckedOut Hash

	env      []string
	settings []string
	// absent holds the tracked files that a sparse checkout leaves out.
	absent     map[string]bool
	submodules map[string]*submodule
	// installed lists the folders of packages that count as ignored, though no rule says so.
	installed []string
	// readOnly marks a submodule, which gains no objects.
	readOnly bool
	// secrets is nil until KeepOut.
	secrets Secrets

	mu    sync.Mutex // go-git's storage is not safe for concurrent use
	store *filesystem.Storage
	// folders keeps the trees that were read lately, which hold folderEntries in all.
	folders       map[Hash]map[string]entry
	folderEntries int

	identify sync.Once
	author   object.Signature
}

// Open finds the repository that holds dir. Git runs with environ, less the variables of a calling hook.
func Open(ctx context.Context, dir string, environ []string) (*Repo, error) {
	r, err := OpenUnborn(ctx, dir, environ)
	if err == nil && r.Head.IsZero() {
		return nil, fmt.Errorf("%s has no commit yet; make one with `git add -A && git commit`", r.Root)
	}
	return r, err
}

// OpenUnborn is Open for a repository that may have no commit yet. Head is then zero.
func OpenUnborn(ctx context.Context, dir string, environ []string) (*Repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("git is not on PATH; install it")
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; check --dir", dir)
	}
	r := &Repo{Root: dir, env: WithoutHookVariables(environ)}
	var group errgroup.Group
	group.Go(func() (err error) {
		r.settings, err = r.readSettings(ctx)
		return err
	})
	out, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir",
		"--show-prefix", "--show-object-format", "--revs-only", "HEAD")
	err = cmp.Or(err, group.Wait())
	absolute, _ := filepath.Abs(dir)
	// A git that is too old for reftable names the setting in its error.
	if r.setting("extensions.refstorage") == "reftable" || err != nil && strings.Contains(err.Error(), "refstorage") {
		return nil, fmt.Errorf("%s keeps its refs in the reftable format, which is not supported; run `git refs migrate --ref-format=files`", absolute)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable git checkout; run `git init` and commit, or pass --dir (%w)", absolute, err)
	}
	fields := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(fields) < 5 || !filepath.IsAbs(fields[0]) {
		return nil, errors.New("git 2.31 or later is needed, and a checkout with no line break in its path")
	}
	if format := fields[4]; format != "sha1" {
		return nil, fmt.Errorf("%s uses the %s object format; only sha1 is supported", fields[0], format)
	}
	r.Root, r.GitDir, r.CommonDir, r.Prefix = fields[0], fields[1], fields[2], filepath.Clean(fields[3])
	if len(fields) > 5 {
		r.Head = plumbing.NewHash(fields[5])
		r.CheckedOut = r.Head
	}
	const cacheSize = 4 * cache.MiByte
	r.store = filesystem.NewStorage(dotgit.NewRepositoryFilesystem(osfs.New(r.GitDir), osfs.New(r.CommonDir)), cache.NewObjectLRU(cacheSize))
	return r, nil
}

// Relative returns a path of this machine as a path of the repository, or "" if it lies outside.
func (r *Repo) Relative(path string) string {
	absolute, _ := filepath.Abs(path)
	absolute, _ = filepath.EvalSymlinks(absolute)
	if relative, err := filepath.Rel(r.Root, absolute); err == nil && path != "" && filepath.IsLocal(relative) {
		return relative
	}
	return ""
}
