package gitrepo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// submodule is another repository in the checkout. A run sees it exactly at commit, and cannot change it.
type submodule struct {
	commit Hash
	// repo is nil if the submodule is not checked out.
	repo *Repo
	tree Hash
}

// surveySubmodules sets r.submodules, and adds their files to state.
func (r *Repo) surveySubmodules(ctx context.Context, state *checkout) error {
	r.submodules = map[string]*submodule{}
	dirs := slices.Sorted(maps.Keys(state.links))
	states := make([]*checkout, len(dirs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		folder := filepath.Join(r.Root, dir)
		if info, err := os.Lstat(folder); err == nil && !info.IsDir() {
			continue // a file has taken its place
		}
		sub := &submodule{commit: state.links[dir]}
		r.submodules[dir] = sub
		group.Go(func() (err error) {
			if states[i], err = sub.open(ctx, folder, r.env); err != nil {
				return fmt.Errorf("submodule %s: %w", dir, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || len(dirs) == 0 {
		return err
	}
	for i, inner := range states {
		if inner != nil {
			state.files = append(state.files, prefixed(dirs[i], inner.files)...)
			state.untracked = append(state.untracked, prefixed(dirs[i], inner.untracked)...)
			state.others = append(state.others, prefixed(dirs[i], inner.others)...)
			state.overlooked = append(state.overlooked, prefixed(dirs[i], slices.Concat(inner.overlooked, inner.changed, inner.removed))...)
		}
	}
	slices.Sort(state.files)
	return nil
}

func (s *submodule) open(ctx context.Context, folder string, environ []string) (state *checkout, err error) {
	if _, err := os.Lstat(filepath.Join(folder, ".git")); err != nil {
		// Whatever lies in the folder belongs to no commit.
		state = &checkout{}
		strays, _ := os.ReadDir(folder)
		for _, stray := range strays {
			state.untracked = append(state.untracked, stray.Name())
		}
		return state, nil
	}
	if s.repo, err = Open(ctx, folder, environ); err != nil {
		return nil, err
	}
	s.commit, s.repo.readOnly = s.repo.Head, true
	if s.tree, err = s.repo.TreeOf(s.commit); err != nil {
		return nil, err
	}
	if state, err = s.repo.survey(ctx); err != nil {
		return nil, err
	}
	for _, name := range state.changed {
		if s.repo.submodules[name] != nil {
			return nil, fmt.Errorf("its own submodule %s is not at the recorded commit; run `git submodule update --recursive`, or commit the move", name)
		}
	}
	return state, nil
}

func prefixed(dir string, names []string) []string {
	joined := make([]string, len(names))
	for i, name := range names {
		joined[i] = path.Join(dir, name)
	}
	return joined
}

// submoduleAt returns the folder of the submodule that is, or holds, a path, or "".
func (r *Repo) submoduleAt(name string) string {
	for ; len(r.submodules) > 0 && name != "."; name = path.Dir(name) {
		if r.submodules[name] != nil {
			return name
		}
	}
	return ""
}

// bySubmodule sets apart the paths in each submodule, relative to it.
func (r *Repo) bySubmodule(paths []string) (own []string, inner map[string][]string) {
	inner = map[string][]string{}
	for _, name := range paths {
		if dir := r.submoduleAt(name); dir == "" {
			own = append(own, name)
		} else {
			inner[dir] = append(inner[dir], path.Clean("."+strings.TrimPrefix(name, dir)))
		}
	}
	return own, inner
}

// CheckPath returns an *Unfit if no commit of a run can change the path.
func (r *Repo) CheckPath(name string) error {
	if dir := r.submoduleAt(name); dir != "" {
		return &Unfit{name, "this is part of the submodule " + dir + ", another repository, which a task cannot change"}
	}
	if r.absent[name] {
		return &Unfit{name, "this tracked file is outside the sparse checkout, so it cannot be changed; `git sparse-checkout add` would bring it in"}
	}
	return nil
}

// differences lists the files in which the submodule, at dir under root, is not as its commit has it.
func (s *submodule) differences(ctx context.Context, root *os.Root, dir string, touched []string) ([]File, error) {
	if s.repo == nil {
		files, err := Read(root, prefixed(dir, slices.DeleteFunc(touched, InGitDir)))
		return slices.DeleteFunc(files, File.Deleted), err
	}
	if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
		s.repo.mu.Lock()
		defer s.repo.mu.Unlock()
		gone, err := s.repo.trees(s.tree).appendFiles(nil, ".")
		if err != nil {
			return nil, err
		}
		return Read(root, prefixed(dir, gone))
	}
	inner, err := root.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer inner.Close()
	change, err := s.repo.Differences(ctx, s.tree, inner, touched)
	if err != nil {
		return nil, err
	}
	return movedTo(dir, change.Files), nil
}

// files returns paths of the submodule at dir as its commit has them.
func (s *submodule) files(ctx context.Context, dir string, paths []string) ([]File, error) {
	if s.repo != nil {
		files, err := s.repo.Files(ctx, s.tree, slices.DeleteFunc(paths, func(name string) bool { return name == "." }))
		return movedTo(dir, files), err
	}
	files := make([]File, len(paths))
	for i, name := range paths {
		files[i].Path = name
	}
	return movedTo(dir, files), nil
}

func movedTo(dir string, files []File) []File {
	for i := range files {
		files[i].Path = path.Join(dir, files[i].Path)
	}
	return files
}
