package sandbox

import (
	"context"
	"errors"
	"os"
	"strconv"
	"sync"

	"powermode/sandbox/mirror"
	"powermode/sandbox/supervisor"
)

type namespaceView struct {
	workspace  *namespace
	name       string
	fetching   bool
	filesOnly  bool
	env        []string
	supervisor *supervisor.Supervisor
	disconnect context.CancelFunc
	end        sync.Once

	mu sync.Mutex
	// aside runs the commands of a view that is files only, once there are any.
	aside View
}

func (v *namespaceView) Dir() string    { return v.workspace.options.Repo }
func (v *namespaceView) Root() *os.Root { return v.supervisor.Root }

// upper names the layer that takes the view's changes to the i-th folder.
func (v *namespaceView) upper(i int) string { return v.name + "/" + strconv.Itoa(i) }

func (v *namespaceView) Start(command Command) (Process, error) {
	if v.filesOnly {
		return v.startAside(command)
	}
	process, err := v.supervisor.Start(command.request(v.Dir(), v.env), command.Stdin, command.Stdout, command.Stderr)
	if err != nil {
		return nil, err
	}
	return process, nil
}

func (v *namespaceView) startAside(command Command) (_ Process, err error) {
	if !command.Aside {
		return nil, errors.New("this view was opened for its files only")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.aside == nil {
		if v.aside, err = v.workspace.Open(context.Background(), Access{}); err != nil {
			return nil, err
		}
	}
	return v.aside.Start(command)
}

func (v *namespaceView) Touched() ([]string, error) {
	return touchedIn(v.workspace.scratch.path(v.upper(0)))
}

func (v *namespaceView) stop() {
	v.supervisor.Stop()
	v.disconnect()
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.aside != nil {
		_ = v.aside.Close() // which cannot fail
	}
}

func (v *namespaceView) Keep() error {
	v.end.Do(func() {
		v.stop()
		v.workspace.keep(v)
	})
	return nil
}

func (v *namespaceView) KeepCaches(folders []string) (err error) {
	v.end.Do(func() {
		v.stop()
		err = v.workspace.discardAllBut(v, keptFolders(v.env, v.Dir(), folders))
		if err != nil {
			err = unprepared(err)
			return
		}
		v.workspace.keep(v)
	})
	return err
}

// Close does not wait: the kernel takes milliseconds to take the namespaces down.
func (v *namespaceView) Close() error {
	v.end.Do(func() {
		v.workspace.closing.Go(func() {
			v.stop()
			_ = mirror.Remove(v.workspace.scratch.path(v.name)) // the workspace's Close tries again, and reports
		})
	})
	return nil
}
