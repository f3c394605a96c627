// Package mirror keeps copies of a folder, and makes one like another again at the cost of a walk and of
// what differs. It reads no file to compare it: the kernel's change times, which no program can set, tell.
package mirror

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"powermode/internal/paths"

	"golang.org/x/sys/unix"
)

// Tree is a folder, and a record of the state that it was last given.
type Tree struct {
	// Dir must follow the folder when that is moved.
	Dir     string
	entries map[string]entry
}

type entry struct {
	stamp
	// version is the same in two trees only if one file is a copy of the other.
	version uint64
}

var versions atomic.Uint64

// stamp changes whenever a file does. That of a folder is its mode alone.
type stamp struct {
	mode              uint32
	inode             uint64
	size              int64
	modified, changed int64
}

func (s stamp) is(kind uint32) bool { return s.mode&unix.S_IFMT == kind }

func stampOf(dir int, name string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	s := stamp{mode: uint32(stat.Mode)} //nolint:unconvert // it has 16 bits on macOS
	if !s.is(unix.S_IFDIR) {
		s.inode, s.size, s.modified, s.changed = stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()
	}
	return s, nil
}

// scan stamps all that lies below a folder of the tree. A command may be changing it meanwhile.
func (t *Tree) scan(dir string, found map[string]stamp) error {
	full := filepath.Join(t.Dir, dir)
	file, err := os.OpenFile(full, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range names {
		s, err := stampOf(int(file.Fd()), name)
		if err != nil {
			continue
		}
		name = path.Join(dir, name)
		if found[name] = s; s.is(unix.S_IFDIR) {
			if err := t.scan(name, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func below(name, dir string) bool {
	return dir == "." || len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}

// Changed lists, relative to a folder of the tree, the files below it that differ from the record.
func (t *Tree) Changed(dir string) ([]string, error) {
	now := make(map[string]stamp, len(t.entries))
	if err := t.scan(dir, now); err != nil {
		return nil, err
	}
	var changed []string
	for name, s := range now {
		if !s.is(unix.S_IFDIR) && t.entries[name].stamp != s {
			changed = append(changed, strings.TrimPrefix(name, dir+"/"))
		}
	}
	for name, was := range t.entries {
		if s, there := now[name]; below(name, dir) && !was.is(unix.S_IFDIR) && (!there || s.is(unix.S_IFDIR)) {
			changed = append(changed, strings.TrimPrefix(name, dir+"/"))
		}
	}
	slices.Sort(changed)
	return changed, nil
}

// Record takes the tree's present state as the one for others to be given.
func (t *Tree) Record() error {
	now := make(map[string]stamp, len(t.entries))
	if err := t.scan(".", now); err != nil {
		return err
	}
	entries := make(map[string]entry, len(now))
	for name, s := range now {
		if entries[name] = t.entries[name]; entries[name].stamp != s {
			entries[name] = entry{s, versions.Add(1)}
		}
	}
	t.entries = entries
	return nil
}

// Restore makes what lies below a folder of the tree as it is in base, but for the spared folders. Nothing may be
// writing to either.
func (t *Tree) Restore(ctx context.Context, base *Tree, dir string, spared ...string) error {
	if t.entries == nil {
		t.entries = map[string]entry{}
	}
	if err := t.prune(base, dir, spared); err != nil {
		return err
	}
	var missing []string
	for name := range base.entries {
		if _, there := t.entries[name]; !there && below(name, dir) && !paths.WithinAny(name, spared) {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing) // which puts a folder before what it holds
	var mu sync.Mutex
	workers, stopped := Workers(ctx)
	for _, name := range missing {
		if stopped.Err() != nil {
			break
		}
		source := base.entries[name]
		if source.is(unix.S_IFDIR) {
			if err := MakeDir(filepath.Join(t.Dir, name), fs.FileMode(source.mode)); err != nil {
				return errors.Join(err, workers.Wait())
			}
		}
		workers.Go(func() error {
			s, err := source.reproduce(filepath.Join(t.Dir, name), filepath.Join(base.Dir, name))
			if s != (stamp{}) {
				mu.Lock()
				defer mu.Unlock()
				t.entries[name] = entry{s, source.version}
			}
			return err
		})
	}
	return errors.Join(workers.Wait(), context.Cause(ctx))
}

// prune removes all that is not as in base, from the folder and from the record.
func (t *Tree) prune(base *Tree, dir string, spared []string) error {
	now := make(map[string]stamp, len(t.entries))
	if err := t.scan(dir, now); err != nil {
		return err
	}
	var stale []string
	spared = slices.DeleteFunc(slices.Clone(spared), func(folder string) bool { return !now[folder].is(unix.S_IFDIR) })
	for name, s := range now {
		if slices.ContainsFunc(spared, func(folder string) bool { return paths.Within(name, folder) || below(folder, name) }) {
			continue
		}
		if was := t.entries[name]; was.stamp != s || was.version != base.entries[name].version {
			stale = append(stale, name)
		}
	}
	slices.Sort(stale)
	removed := map[string]bool{}
	for _, name := range stale {
		if err := Remove(filepath.Join(t.Dir, name)); err != nil && !errors.Is(err, unix.ENOTDIR) {
			return err
		}
		removed[name] = true
	}
	maps.DeleteFunc(t.entries, func(name string, _ entry) bool {
		_, there := now[name]
		gone := !there
		for at := name; at != "." && !gone; at = path.Dir(at) {
			gone = removed[at]
		}
		return gone && below(name, dir)
	})
	return nil
}

// reproduce copies a file or a symlink, and returns the copy's stamp. There is none for a socket or a
// FIFO, or for a file that its owner may not read, since these are left out.
func (e entry) reproduce(path, source string) (stamp, error) {
	var err error
	switch {
	case e.is(unix.S_IFLNK):
		var target string
		if target, err = os.Readlink(source); err == nil {
			err = os.Symlink(target, path)
		}
	case e.is(unix.S_IFREG) && e.mode&0o400 != 0:
		err = CopyFile(path, source)
	case !e.is(unix.S_IFDIR):
		return stamp{}, nil
	}
	if err != nil {
		return stamp{}, err
	}
	return stampOf(unix.AT_FDCWD, path)
}
