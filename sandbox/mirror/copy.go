package mirror

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// Workers returns a group that runs a fitting number of copies at once.
func Workers(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	return group, ctx
}

// MakeDir makes a folder like one of the given mode, but always open to its owner.
func MakeDir(path string, mode fs.FileMode) error {
	return cmp.Or(os.MkdirAll(path, 0o700), os.Chmod(path, mode.Perm()|0o700))
}

// CopyFile copies a regular file, with its mode and its time, by which build tools judge their caches.
func CopyFile(path, source string) error {
	// If a FIFO has taken the file's place, opening it must not hang.
	in, err := os.OpenFile(source, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	return WriteFile(path, in, info)
}

// WriteFile makes a new file with the mode and time of another.
func WriteFile(path string, content io.Reader, like fs.FileInfo) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return cmp.Or(err, out.Chmod(like.Mode().Perm()|0o400), out.Close(), os.Chtimes(path, time.Time{}, like.ModTime()))
}

// Remove deletes a path in which commands, or overlayfs, may have left read-only folders.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what still resists
		}
		return nil
	})
	return os.RemoveAll(path)
}
