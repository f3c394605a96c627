package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"powermode/sandbox/mirror"
)

// scratch is a workspace's own folder. It lies in one that holds all of this user's, and is locked for as
// long as its process lives, so whatever is there and unlocked was left by a run that was killed.
type scratch struct {
	dir      string
	lock     *os.File
	sweeping sync.WaitGroup
}

// scratchPlaces lists the folders that may hold workspaces, best first.
func scratchPlaces() []string {
	var places []string
	for _, place := range []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"} {
		places = append(places, realFolders([]string{place})...)
	}
	return places
}

func workspacesIn(place string) string {
	return filepath.Join(place, "powermode-work-"+strconv.Itoa(os.Geteuid()))
}

// newScratch makes one in the first place that suits, and starts to clear away those of dead runs.
func newScratch(suits func(place string) bool) (*scratch, error) {
	places := scratchPlaces()
	cause := errors.New("none is suitable")
	for _, place := range places {
		if !suits(place) {
			continue
		}
		s, err := claimScratch(workspacesIn(place))
		if err != nil {
			cause = err
			continue
		}
		s.sweeping.Go(func() {
			for _, place := range places {
				sweep(workspacesIn(place))
			}
		})
		return s, nil
	}
	return nil, fmt.Errorf("no temporary folder can hold the workspace (%w); set TMPDIR to one on an ordinary disk, outside HOME and the repository", cause)
}

// claimScratch tries again if another run removes the parent, or sweeps the folder before it is locked.
func claimScratch(parent string) (s *scratch, err error) {
	const mostTries = 20
	for range mostTries {
		if err = os.Mkdir(parent, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		s = &scratch{}
		if err = checkPrivate(parent); err == nil {
			s.dir, err = os.MkdirTemp(parent, "")
		}
		if err == nil {
			s.lock, err = lock(s.dir)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	return s, err
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		return fmt.Errorf("%s is not this user's own", dir)
	}
	return err
}

// lock fails at once for a folder that is locked, or that was removed meanwhile.
func lock(dir string) (*os.File, error) {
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

// sweep removes the workspaces of dead runs. What resists is left for the next.
func sweep(parent string) {
	if checkPrivate(parent) != nil {
		return
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if held, err := lock(filepath.Join(parent, entry.Name())); err == nil {
			_ = mirror.Remove(held.Name())
			held.Close()
		}
	}
}

func (s *scratch) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

func (s *scratch) remove() error {
	defer s.lock.Close()
	err := mirror.Remove(s.dir)
	s.sweeping.Wait()
	_ = unix.Rmdir(filepath.Dir(s.dir)) // fails while another run has a workspace
	return err
}
