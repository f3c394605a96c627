package gitrepo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// MaxChangeSize bounds the files of one change, in bytes.
const MaxChangeSize = 256 << 20

// File is a path's state in a checkout.
type File struct {
	Path string `json:"path"`
	// Mode is filemode.Empty for a file that is not there.
	Mode filemode.FileMode `json:"mode"`
	// Data is the content as checked out, before git's filters, or a symlink's target.
	Data []byte `json:"data,omitempty"`
}

// Deleted reports whether the file is absent.
func (f File) Deleted() bool { return f.Mode == filemode.Empty }

// Read reads paths as git would see them: a folder, a FIFO or what lies beyond a symlink is absent.
func Read(root *os.Root, paths []string) ([]File, error) {
	isDir := map[string]bool{".": true}
	var reachable func(dir string) bool
	reachable = func(dir string) bool {
		if _, known := isDir[dir]; !known {
			info, err := root.Lstat(dir)
			isDir[dir] = err == nil && info.IsDir() && reachable(path.Dir(dir))
		}
		return isDir[dir]
	}
	files := make([]File, len(paths))
	room := int64(MaxChangeSize)
	for i, name := range paths {
		files[i].Path = name
		if !reachable(path.Dir(name)) {
			continue
		}
		info, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if room -= info.Size(); room < 0 {
			return nil, &Unfit{name, "the change is larger than 256 MiB; delete large generated files, or ignore them in .gitignore"}
		}
		if err := files[i].read(root, info.Mode()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f *File) read(root *os.Root, mode fs.FileMode) (err error) {
	switch {
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = root.Readlink(f.Path)
		f.Mode, f.Data = filemode.Symlink, []byte(target)
	case mode.IsRegular():
		f.Mode = filemode.Regular
		if mode&0o100 != 0 {
			f.Mode = filemode.Executable
		}
		f.Data, err = root.ReadFile(f.Path)
	}
	return err
}

// Write gives each file its state under root.
func Write(root *os.Root, files []File) error {
	// Removals come first, since a file may take the place of a folder.
	for _, file := range files {
		if file.Deleted() {
			if err := remove(root, file.Path); err != nil {
				return err
			}
		}
	}
	for _, file := range files {
		if !file.Deleted() {
			if err := file.write(root); err != nil {
				return fmt.Errorf("write %s: %w", file.Path, err)
			}
		}
	}
	return nil
}

// remove deletes a path and, as git does, the folders that this leaves empty.
func remove(root *os.Root, name string) error {
	if err := root.RemoveAll(name); err != nil && !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil {
			break
		}
	}
	return nil
}

func (f File) write(root *os.Root) error {
	previous, _ := root.Lstat(f.Path) // nil for a new file
	if err := root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(f.Path); err != nil {
		return err
	}
	if f.Mode == filemode.Symlink {
		return root.Symlink(string(f.Data), f.Path)
	}
	perm := fs.FileMode(0o666)
	if f.Mode == filemode.Executable {
		perm = 0o777
	}
	if err := root.WriteFile(f.Path, f.Data, perm); err != nil {
		return err
	}
	return Supersede(root, f.Path, previous)
}

// Supersede makes sure that a rewritten file looks newer than its previous version, if it had one, to a
// tool that compares whole seconds. Python would otherwise run a stale .pyc after an edit of the same size.
func Supersede(root *os.Root, name string, previous fs.FileInfo) error {
	if previous == nil {
		return nil
	}
	next := previous.ModTime().Truncate(time.Second).Add(time.Second)
	const tick = 20 * time.Millisecond // files are stamped from a coarse clock
	if time.Since(next) > tick {
		return nil
	}
	return root.Chtimes(name, time.Time{}, next)
}

// Untouched reports whether two looks at a path found one file, with nothing done to it between. Nil is no file.
func Untouched(before, after fs.FileInfo) bool {
	if before == nil || after == nil {
		return before == nil && after == nil
	}
	return !after.IsDir() && os.SameFile(before, after) && before.Mode() == after.Mode() && before.Size() == after.Size() &&
		before.ModTime().Equal(after.ModTime()) && changeTime(before) == changeTime(after)
}
