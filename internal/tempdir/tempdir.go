// Package tempdir makes temporary folders that do not outlast a killed run. All of a user's lie in one parent, and
// each is locked for as long as its process lives, so the next run can remove whatever is there and unlocked.
package tempdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ParentIn returns the folder that holds this user's in a place such as /tmp.
func ParentIn(place string) string {
	return filepath.Join(place, "powermode-work-"+strconv.Itoa(os.Geteuid()))
}

// Claim makes a folder in parent, and returns it locked. It tries again if another run removes the parent, or sweeps
// the folder before it is locked.
func Claim(parent string) (held *os.File, err error) {
	const mostTries = 20
	for range mostTries {
		if err = os.Mkdir(parent, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		var dir string
		if err = CheckPrivate(parent); err == nil {
			dir, err = os.MkdirTemp(parent, "")
		}
		if err == nil {
			held, err = Lock(dir)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	return held, err
}

// CheckPrivate refuses a folder that is not this user's alone.
func CheckPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		return fmt.Errorf("%s is not this user's own", dir)
	}
	return err
}

// Lock fails at once for a folder that is locked, or that was removed meanwhile.
func Lock(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Lstat(dir)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// New claims a folder in the usual place, or in another if someone else has taken the parent's name there.
func New() (held *os.File, err error) {
	for _, place := range []string{os.TempDir(), "/var/tmp"} {
		if held, err = Claim(ParentIn(place)); err == nil {
			break
		}
	}
	return held, err
}

// Remove removes a claimed folder, and its parent if no run has another there.
func Remove(held *os.File) error {
	defer held.Close()
	err := os.RemoveAll(held.Name())
	_ = unix.Rmdir(filepath.Dir(held.Name()))
	return err
}
