package sandbox

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"powermode/internal/paths"
	"powermode/internal/secrets"
	"powermode/internal/toolchain"
)

// scan is what a look at the checkout's tracked folders turns up.
type scan struct {
	// private lists what git ignores, dependencies and build output aside, and registryFiles the package managers'
	// ignored settings. Both are relative to the checkout, and private is sorted.
	private, registryFiles []string
	// loose lists, sorted, the ignored files that look built but lie in none of the built folders. Both are relative.
	loose, built []string
	// dependencies are the ignored folders of installed packages, and linked the packages that they point to.
	dependencies, linked []string
	// gitDirs are those of submodules that keep their own.
	gitDirs []string
	// foreign means that another user or group owns part of the checkout.
	foreign bool
	// folders lists those that were read.
	folders []string
}

// scanner is a scan under way.
type scanner struct {
	Options
	hidden  map[string]bool
	workers errgroup.Group
	foreign atomic.Bool

	mu    sync.Mutex
	found scan
}

func (o Options) scan() scan {
	s := &scanner{Options: o, hidden: paths.Set(slices.Concat(o.Hidden, o.Pinned))}
	s.workers.SetLimit(runtime.GOMAXPROCS(0))
	s.foreign.Store(isForeign(os.Stat(o.Repo)))
	s.visit("")
	_ = s.workers.Wait() // none fails
	slices.Sort(s.found.private)
	slices.Sort(s.found.loose)
	s.found.foreign = s.foreign.Load()
	return s.found
}

// visit looks at a tracked folder, whose name is empty or ends in a slash.
func (s *scanner) visit(dir string) {
	// Root can be let into any file, so for root the owners of folders tell enough.
	everyOwner := os.Geteuid() != 0
	for _, entry := range s.read(dir) {
		name := dir + entry.Name()
		tracked := s.isTracked(name) || entry.IsDir() && s.holdsTracked(name)
		switch {
		case entry.Name() == ".git":
			s.addGitDir(name, entry)
		case !tracked:
			const mostEntries = 1000
			s.add(&s.found.private, s.privateIn(name, entry, false, new(mostEntries))...)
		case entry.IsDir():
			below := func() error { s.visit(name + "/"); return nil }
			if !s.workers.TryGo(below) {
				_ = below()
			}
		}
		if (everyOwner || entry.IsDir()) && !s.foreign.Load() && tracked && isForeign(entry.Info()) {
			s.foreign.Store(true)
		}
	}
}

// privateIn lists what is private at or below an ignored path: the path itself, if all is. It looks at no more
// entries than are left, and the rest count as private. A nested path lies in a folder with nothing tracked.
func (s *scanner) privateIn(name string, entry fs.DirEntry, nested bool, left *int) (private []string) {
	path := filepath.Join(s.Repo, name)
	isLink := entry.Type() == fs.ModeSymlink
	switch {
	case s.hidden[name]:
		return nil
	case !entry.IsDir() && (!isLink || isFile(path)):
		if toolchain.IsRegistryFile(name) {
			s.add(&s.found.registryFiles, name)
		} else if !toolchain.IsBuiltFile(s.Repo, name, s.Tracked) {
			return []string{name}
		}
		s.add(&s.found.loose, name)
		return nil
	case toolchain.IsBuiltFolder(path, nested):
		s.add(&s.found.built, name)
		deep := true
		if toolchain.IsDependency(name) || toolchain.Known().Packages.Installed.Match(path) {
			s.add(&s.found.dependencies, path)
			s.add(&s.found.linked, toolchain.Linked(path)...)
			deep = false
		}
		if isLink {
			return nil
		}
		return s.secretsIn(name, deep)
	case isLink: // its target decides
		return nil
	case *left <= 0 && !holdsAny(name, s.Pinned) || holds(path, ".git"):
		return []string{name}
	}
	entries, whole := s.read(name), true
	for _, entry := range entries {
		inner := name + "/" + entry.Name()
		found := []string{inner}
		if *left--; *left > 0 || s.hidden[inner] || entry.IsDir() {
			found = s.privateIn(inner, entry, true, left)
		}
		private, whole = append(private, found...), whole && slices.Contains(found, inner)
	}
	if whole && len(entries) > 0 {
		return []string{name}
	}
	return private
}

// secretsIn looks at the top of a built folder, and if deep a little further, but never walks all of a large one.
func (s *scanner) secretsIn(dir string, deep bool) (private []string) {
	entries := s.read(dir)
	for _, entry := range entries {
		if entry.Name() == ".git" {
			s.addGitDir(dir+"/.git", entry)
		}
	}
	mostFolders := 0
	if deep {
		mostFolders = 32
	}
	found, read := secretsNear(filepath.Join(s.Repo, dir), entries, mostFolders)
	s.add(&s.found.folders, read...)
	for _, path := range found {
		if name := path[len(s.Repo)+1:]; !s.hidden[name] && toolchain.IsSecretFile(name) {
			private = append(private, name)
		}
	}
	return private
}

// secretsNear lists the .env files and keys among a folder's entries, and in the nearest of the folders below it,
// which it also returns. It stays out of dependencies, and reads only the start of a large folder.
func secretsNear(dir string, entries []fs.DirEntry, mostFolders int) (found, read []string) {
	const mostEntries = 256
	for next := 0; ; next++ {
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir():
				if len(read) < mostFolders && name != ".git" && !toolchain.IsDependency(name) {
					read = append(read, filepath.Join(dir, name))
				}
			case secrets.IsFile(name) && isFile(filepath.Join(dir, name)):
				found = append(found, filepath.Join(dir, name))
			}
		}
		if next == len(read) {
			return found, read
		}
		dir, entries = read[next], nil
		if folder, err := os.Open(dir); err == nil {
			entries, _ = folder.ReadDir(mostEntries) // nor can a command read it
			folder.Close()
		}
	}
}

func (s *scanner) read(dir string) []fs.DirEntry {
	s.add(&s.found.folders, filepath.Join(s.Repo, dir))
	entries, _ := os.ReadDir(filepath.Join(s.Repo, dir)) // nor can a command read it
	return entries
}

func (s *scanner) addGitDir(name string, entry fs.DirEntry) {
	if entry.IsDir() && name != ".git" {
		s.add(&s.found.gitDirs, filepath.Join(s.Repo, name))
	}
}

func (s *scanner) add(list *[]string, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, names...)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isForeign(info fs.FileInfo, err error) bool {
	if err != nil {
		return false
	}
	owner := info.Sys().(*syscall.Stat_t)
	return int(owner.Uid) != os.Geteuid() || int(owner.Gid) != os.Getegid() && os.Geteuid() != 0
}

func (o Options) isTracked(name string) bool {
	_, found := slices.BinarySearch(o.Tracked, name)
	return found
}

func (o Options) holdsTracked(dir string) bool { return paths.AnyBelow(o.Tracked, dir) }

// tracks reports whether the checkout has a file with one of the names, in any folder.
func (o Options) tracks(names ...string) bool {
	return slices.ContainsFunc(o.Tracked, func(name string) bool { return slices.Contains(names, path.Base(name)) })
}
