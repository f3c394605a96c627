package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"powermode/internal/tempdir"
	"powermode/sandbox/mirror"
)

// scratch is a workspace's own folder.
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

// newScratch makes one in the first place that suits, and starts to clear away those of dead runs.
func newScratch(suits func(place string) bool) (*scratch, error) {
	places := scratchPlaces()
	cause := errors.New("none is suitable")
	for _, place := range places {
		if !suits(place) {
			continue
		}
		held, err := tempdir.Claim(tempdir.ParentIn(place))
		if err != nil {
			cause = err
			continue
		}
		s := &scratch{dir: held.Name(), lock: held}
		s.sweeping.Go(func() {
			for _, place := range places {
				sweep(tempdir.ParentIn(place))
			}
		})
		return s, nil
	}
	return nil, fmt.Errorf("no temporary folder can hold the workspace (%w); set TMPDIR to one on an ordinary disk, outside HOME and the repository", cause)
}

// sweep removes the workspaces of dead runs. What resists is left for the next.
func sweep(parent string) {
	if tempdir.CheckPrivate(parent) != nil {
		return
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if held, err := tempdir.Lock(filepath.Join(parent, entry.Name())); err == nil {
			_ = mirror.Remove(held.Name())
			held.Close()
		}
	}
}

func (s *scratch) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

func (s *scratch) remove() error {
	err := mirror.Remove(s.dir)
	s.sweeping.Wait()
	return cmp.Or(err, tempdir.Remove(s.lock))
}
