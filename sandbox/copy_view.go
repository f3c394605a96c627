package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"powermode/internal/gitrepo"
	"powermode/internal/session"
	"powermode/sandbox/mirror"
	"powermode/sandbox/supervisor"
)

// activeView is the one view of a private copy that can run commands. A view that stops being
// active loses its processes, which would otherwise find another view's files there, and share its ports.
type activeView struct {
	view       *copyView
	supervisor *supervisor.Supervisor
	// idleDir is where the view's slot lies while it is not active.
	idleDir string
	// free is signalled when the view has no command left that is being waited for.
	free *sync.Cond
}

func (a *activeView) clear() error {
	view := a.view
	if view == nil {
		return nil
	}
	if a.supervisor != nil {
		a.supervisor.Stop()
	}
	a.view, a.supervisor = nil, nil
	a.free.Broadcast()
	return move(view.slot, a.idleDir)
}

func move(slot *mirror.Tree, dir string) error {
	err := os.Rename(slot.Dir, dir)
	if err == nil {
		slot.Dir = dir
	}
	return err
}

type copyView struct {
	workspace *privateCopy
	root      *os.Root
	fetching  bool
	env       []string

	// The workspace's lock guards these.
	slot    *mirror.Tree
	running int
	ended   bool
	// servers supervises the programs that stay when the view is no longer active.
	servers *supervisor.Supervisor
}

func (v *copyView) Dir() string    { return v.workspace.activePath(v.workspace.work) }
func (v *copyView) Root() *os.Root { return v.root }

func (v *copyView) Start(command Command) (Process, error) {
	c := v.workspace
	c.mu.Lock()
	defer c.mu.Unlock()
	runner, err := v.supervisorOf(command)
	if err != nil {
		return nil, session.Stopf(session.Sandbox, "cannot start the %s sandbox: %w", c.kind, err)
	}
	// A check may name the checkout by its path. One as short as /app may be any string, though.
	if repo := c.options.Repo; strings.Count(repo, "/") > 1 {
		command.Args = slices.Clone(command.Args)
		for i, arg := range command.Args {
			command.Args[i] = relocate(arg, repo, v.Dir())
		}
	}
	process, err := runner.Start(command.request(v.Dir(), v.env), command.Stdin, command.Stdout, command.Stderr)
	if err != nil {
		return nil, err
	}
	if command.TTY || command.Server {
		return process, nil // it may run for ever, so it keeps nobody waiting
	}
	v.running++
	return &countedProcess{process, v}, nil
}

func (v *copyView) supervisorOf(command Command) (_ *supervisor.Supervisor, err error) {
	if err := v.activate(); err != nil {
		return nil, err
	}
	c := v.workspace
	chosen := &c.active.supervisor
	if command.Server {
		chosen = &v.servers
	}
	if *chosen == nil {
		var spec supervisor.Spec
		if c.rules != nil {
			rules := *c.rules
			rules.Network = rules.Network || v.fetching
			spec.Landlock = &rules
		}
		*chosen, err = supervisor.Launch(context.Background(), spec)
	}
	return *chosen, err
}

func (v *copyView) activate() error {
	c, active := v.workspace, &v.workspace.active
	for active.view != nil && active.view != v && active.view.running > 0 {
		active.free.Wait()
	}
	if v.ended {
		return os.ErrClosed
	}
	if active.view == v {
		return nil
	}
	idleDir := v.slot.Dir
	if err := active.clear(); err != nil {
		return err
	}
	if err := move(v.slot, c.activePath(".")); err != nil {
		return err
	}
	active.view, active.idleDir = v, idleDir
	return nil
}

type countedProcess struct {
	*supervisor.Process
	view *copyView
}

func (p *countedProcess) Wait() (int, error) {
	code, err := p.Process.Wait()
	c := p.view.workspace
	c.mu.Lock()
	defer c.mu.Unlock()
	p.view.running--
	c.active.free.Broadcast()
	return code, err
}

func (v *copyView) Touched() ([]string, error) {
	v.workspace.mu.Lock()
	defer v.workspace.mu.Unlock()
	if v.ended {
		return nil, os.ErrClosed
	}
	changed, err := v.slot.Changed(v.workspace.work)
	return slices.DeleteFunc(changed, gitrepo.InGitDir), err
}

func (v *copyView) Keep() error {
	return v.keep(func(c *privateCopy) error {
		if v.fetching { // what setup leaves in the temporary folder may be needed; nothing else is
			return nil
		}
		return v.slot.Restore(context.Background(), c.base, "tmp")
	})
}

func (v *copyView) KeepCaches(folders []string) error {
	return v.keep(func(c *privateCopy) error {
		var inSlot []string
		for _, folder := range keptFolders(v.env, v.Dir(), folders) {
			if name, ok := strings.CutPrefix(folder, c.activePath(".")+"/"); ok {
				inSlot = append(inSlot, name)
			}
		}
		return v.slot.Restore(context.Background(), c.base, ".", inSlot...)
	})
}

// keep makes the view's slot the base, less what discard takes out of it.
func (v *copyView) keep(discard func(*privateCopy) error) error {
	return v.end(func(c *privateCopy) error {
		if err := cmp.Or(discard(c), v.slot.Record()); err != nil {
			return unprepared(err)
		}
		c.spare, c.base = append(c.spare, c.base), v.slot
		return nil
	})
}

func (v *copyView) Close() error {
	return v.end(func(c *privateCopy) error {
		c.spare = append(c.spare, v.slot)
		return nil
	})
}

// end stops the view's processes and then disposes of its slot, once.
func (v *copyView) end(dispose func(*privateCopy) error) error {
	c := v.workspace
	c.mu.Lock()
	defer c.mu.Unlock()
	if v.ended {
		return nil
	}
	v.ended = true
	v.root.Close()
	if v.servers != nil {
		v.servers.Stop()
	}
	if c.active.view == v {
		if err := c.active.clear(); err != nil {
			return err
		}
	}
	return dispose(c)
}
