package sandbox

import (
	"os"
	"path/filepath"
	"sync"

	"powermode/sandbox/nsinit"
)

type namespaceView struct {
	workspace *namespace
	layer     string
	env       []string
	init      *nsinit.Init
	end       sync.Once
}

func (v *namespaceView) Dir() string    { return v.workspace.options.Repo }
func (v *namespaceView) Root() *os.Root { return v.init.Root }

func (v *namespaceView) Start(command Command) (Process, error) {
	return v.init.Start(nsinit.Request{
		Args: command.Args,
		Dir:  filepath.Join(v.Dir(), command.Dir),
		Env:  withEnv(v.env, command.Env),
		TTY:  command.TTY,
	}, command.Stdin, command.Stdout, command.Stderr)
}

func (v *namespaceView) Touched() ([]string, error) {
	return touchedIn(filepath.Join(v.workspace.scratch, upperOf(v.layer, 0)))
}

func (v *namespaceView) Keep() error {
	v.end.Do(func() {
		v.init.Stop()
		v.workspace.keep(v.layer)
	})
	return nil
}

// Close does not wait: the kernel takes milliseconds to take the namespaces down.
func (v *namespaceView) Close() error {
	v.end.Do(func() {
		v.workspace.closing.Go(func() {
			v.init.Stop()
			_ = removeScratch(filepath.Join(v.workspace.scratch, v.layer)) // the workspace's Close tries again, and reports
		})
	})
	return nil
}
