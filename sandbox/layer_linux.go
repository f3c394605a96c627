package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// mirrorDir makes the folder dir with the mode and owner of real, since an overlay shows those of its
// topmost layer.
func mirrorDir(dir, real string) error {
	info, err := os.Stat(real)
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, info.Mode()|0o700)); err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		_ = os.Chown(dir, int(owner.Uid), int(owner.Gid)) // root of a user namespace may lack that id
	}
	return nil
}

// hide makes a layer of whiteouts for paths of repo.
func hide(layer, repo string, paths []string) error {
	made := map[string]bool{}
	var ensure func(dir string) error
	ensure = func(dir string) error {
		if made[dir] {
			return nil
		}
		made[dir] = true
		if err := ensure(filepath.Dir(dir)); err != nil {
			return err
		}
		return mirrorDir(filepath.Join(layer, dir), filepath.Join(repo, dir))
	}
	for _, path := range paths {
		if err := ensure(filepath.Dir(path)); err != nil {
			return err
		}
		if err := unix.Mknod(filepath.Join(layer, path), unix.S_IFCHR, 0); err != nil {
			return &fs.PathError{Op: "hide", Path: path, Err: err}
		}
	}
	return nil
}

// touchedIn lists the files, whiteouts and opaque folders of an upper layer.
func touchedIn(upper string) ([]string, error) {
	var touched []string
	err := filepath.WalkDir(upper, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, upper+"/")
		switch {
		case errors.Is(err, fs.ErrNotExist): // a command that is still running removed it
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

func isOpaque(dir string) bool {
	var value [1]byte
	n, _ := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return n == 1 && value[0] == 'y'
}
