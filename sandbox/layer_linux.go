package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"powermode/internal/paths"
	"powermode/sandbox/mirror"

	"golang.org/x/sys/unix"
)

// mirrorDir makes the folder dir with the mode and owner of actual, if there is one, since an overlay shows
// those of its topmost layer.
func mirrorDir(dir, actual string) error {
	info, err := os.Stat(actual)
	if err != nil {
		return os.Mkdir(dir, 0o700)
	}
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, info.Mode()|0o700)); err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		_ = os.Chown(dir, int(owner.Uid), int(owner.Gid)) // root of a user namespace may lack that id
	}
	return nil
}

// mirrorDirs does so for the folders of a layer down to name, which starts with a slash.
func mirrorDirs(layer, actual, name string) error {
	if _, err := os.Lstat(layer + name); err == nil {
		return nil
	}
	if name != "/" {
		if err := mirrorDirs(layer, actual, filepath.Dir(name)); err != nil {
			return err
		}
	}
	return mirrorDir(layer+name, actual+name)
}

func whiteout(path string) error {
	if err := unix.Mknod(path, unix.S_IFCHR, 0); err != nil {
		return &fs.PathError{Op: "make a whiteout", Path: path, Err: err}
	}
	return nil
}

// touchedIn lists the files, whiteouts and opaque folders of an upper layer.
func touchedIn(upper string) ([]string, error) {
	var touched []string
	err := filepath.WalkDir(upper, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, upper+"/")
		switch {
		case unreadable(err): // a command has closed it, or is still running and removed it
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() || isOpaque(path):
			touched = append(touched, name)
		}
		return nil
	})
	return touched, err
}

// pruneLayer removes all that a layer has of the folder actual, unless it lies in one of the kept folders.
func pruneLayer(layer, actual string, kept []string) error {
	if paths.WithinAny(actual, kept) {
		return nil
	}
	entries, err := os.ReadDir(layer)
	err = skipUnreadable(err)
	for _, entry := range entries {
		inner, name := filepath.Join(layer, entry.Name()), filepath.Join(actual, entry.Name())
		// An opaque folder stands for the removal of all that it held.
		if entry.IsDir() && (slices.Contains(kept, name) || holdsAny(name, kept) && !isOpaque(inner)) {
			err = errors.Join(err, pruneLayer(inner, name, kept))
			_ = unix.Rmdir(inner) // if it is empty now
		} else {
			err = errors.Join(err, mirror.Remove(inner))
		}
	}
	return err
}

// resolved follows the symlinks in a path whose last parts may not exist.
func resolved(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func isOpaque(dir string) bool {
	var value [1]byte
	n, _ := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return n == 1 && value[0] == 'y'
}
