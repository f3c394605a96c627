package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"powermode/internal/environ"
	"powermode/internal/paths"
	"powermode/internal/toolchain"
	"powermode/sandbox/credentials"
	"powermode/sandbox/mirror"
	"powermode/sandbox/supervisor"
)

// privateCopy is the workspace of the kinds landlock and none. The base state and each view are whole
// copies, called slots, and a closed view's slot serves the next, which then costs only what differs.
//
// Tools record absolute paths in virtualenvs, build caches and programs, so every view must have the
// same one. That is the active path, and a view's slot is moved there to run commands. A slot holds:
//
//	work/<name>   the checkout
//	home          the home folder, under landlock
//	tmp           the temporary folder
//	support       what toolchains need in order to work on a copy
type privateCopy struct {
	kind    Kind
	options Options
	hidden  *hiddenFiles
	scratch *scratch
	// work is the checkout's place in a slot.
	work string

	// mu guards all below, and the places of the slots.
	mu           sync.Mutex
	base         *mirror.Tree
	spare        []*mirror.Tree
	slots        int
	env          []string
	rules        *supervisor.Landlock
	replacements map[string]string
	active       activeView
}

const activeName = "view"

func newCopy(options Options, hidden *hiddenFiles, kind Kind) (*privateCopy, error) {
	c := &privateCopy{kind: kind, options: options, hidden: hidden, work: filepath.Join("work", filepath.Base(options.Repo))}
	c.active.free = sync.NewCond(&c.mu)
	err := c.probe()
	if err == nil {
		c.scratch, err = newScratch(func(place string) bool { return !paths.Within(place, options.Repo) })
	}
	return c, err
}

func (c *privateCopy) probe() error {
	if c.kind == None {
		return supervisor.Conceal()
	}
	if !supervisor.LandlockAbilities().Files {
		return errors.New("this kernel offers no Landlock, or only its first version")
	}
	trial, err := supervisor.Launch(context.Background(), supervisor.Spec{Landlock: &supervisor.Landlock{Network: true}})
	if err == nil {
		trial.Stop()
	}
	return err
}

func (c *privateCopy) Kind() Kind { return c.kind }

func (c *privateCopy) Unconfined() []string {
	if c.kind == Landlock {
		return unconfinedByLandlock(c.options.Limits, supervisor.LandlockAbilities())
	}
	return []string{"commands are not confined (--sandbox none): they can read and write all that this user can, credentials and the checkout too, and the network is open"}
}

// activePath is a path of a slot as commands see it.
func (c *privateCopy) activePath(name string) string { return c.scratch.path(activeName, name) }

func (c *privateCopy) replacementPath(config credentials.Config) string {
	switch home := c.activePath("home"); {
	case paths.Within(config.Path, c.options.Repo) && !c.hidden.hides(config.Path):
		return c.activePath(c.work) + config.Path[len(c.options.Repo):]
	case c.kind == Landlock && config.Variable != "":
		return namedReplacement(home, config)
	case c.replacements[config.Path] != "":
		return filepath.Join(home, c.replacements[config.Path])
	}
	return ""
}

func (c *privateCopy) Open(ctx context.Context, access Access) (View, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	slot, err := c.restoredSlot(ctx)
	if err == nil && len(access.Show) > 0 {
		err = c.show(ctx, slot, access.Show)
	}
	if err != nil {
		return nil, unprepared(err)
	}
	top, err := os.OpenRoot(slot.Dir)
	if err != nil {
		return nil, unprepared(err)
	}
	defer top.Close()
	root, err := top.OpenRoot(c.work) // which follows no symlink that a command has put in its place
	if err != nil {
		return nil, unprepared(err)
	}
	return &copyView{workspace: c, slot: slot, root: root, fetching: access.Network, env: environ.With(c.env, access.Env)}, nil
}

func (c *privateCopy) restoredSlot(ctx context.Context) (slot *mirror.Tree, err error) {
	if c.base == nil {
		if c.base, err = c.firstState(ctx); err != nil {
			return nil, err
		}
	}
	if last := len(c.spare) - 1; last >= 0 {
		slot, c.spare = c.spare[last], c.spare[:last]
	} else if slot, err = c.newSlot(); err != nil {
		return nil, err
	}
	return slot, slot.Restore(ctx, c.base, ".")
}

func (c *privateCopy) newSlot() (*mirror.Tree, error) {
	c.slots++
	slot := &mirror.Tree{Dir: c.scratch.path(strconv.Itoa(c.slots))}
	return slot, os.Mkdir(slot.Dir, 0o700)
}

// firstState copies the checkout into a slot, with all that commands need around it.
func (c *privateCopy) firstState(ctx context.Context) (*mirror.Tree, error) {
	slot, err := c.newSlot()
	if err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(slot.Dir, name) }
	c.env = nil
	for _, pair := range c.options.Env {
		c.env = append(c.env, relocate(pair, c.options.Repo, c.activePath(c.work)))
	}
	c.env = environ.With(c.env, []string{"TMPDIR=" + c.activePath("tmp")})
	aside := paths.Set(c.options.SetAside)
	err = cmp.Or(os.Mkdir(in("tmp"), 0o700), c.copyInto(ctx, slot, func(name string) bool { return !aside[name] }))
	if err != nil {
		return nil, err
	}
	stores, err := copyGitDirs(ctx, c.options, c.hidden, in(c.work+"/.git"))
	if err == nil && c.kind == Landlock {
		err = c.confine(ctx, in("home"), stores)
	}
	err = cmp.Or(err, linkNeighbours(c.options, c.hidden, in("work")))
	if err := cmp.Or(err, c.adaptToolchains(in("support")), slot.Record()); err != nil {
		return nil, err
	}
	return slot, nil
}

func (c *privateCopy) copyInto(ctx context.Context, slot *mirror.Tree, wanted func(name string) bool) error {
	checkout := checkoutCopy{options: c.options, target: c.activePath(c.work), wanted: wanted}
	return checkout.into(ctx, c.hidden, filepath.Join(slot.Dir, c.work))
}

// show gives a slot some of what was set aside.
func (c *privateCopy) show(ctx context.Context, slot *mirror.Tree, names []string) error {
	shown, above := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		shown[name] = !holds(filepath.Join(slot.Dir, c.work), name)
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			above[dir] = true
		}
	}
	err := c.copyInto(ctx, slot, func(name string) bool {
		wanted := above[name]
		for ; name != "." && !wanted; name = filepath.Dir(name) {
			wanted = shown[name]
		}
		return wanted
	})
	return cmp.Or(err, slot.Record())
}

// confine prepares what only landlock needs.
func (c *privateCopy) confine(ctx context.Context, home string, stores []string) (err error) {
	c.env = environ.Without(c.env, cacheVariables())
	c.env = environ.With(c.env, append(c.hidden.namedEnv(c.activePath("home")), "HOME="+c.activePath("home")))
	if c.options.getenv("RUNNER_TEMP") != "" {
		c.env = environ.With(c.env, []string{"RUNNER_TEMP=" + c.activePath("tmp")})
	}
	writable := []string{c.activePath(c.work), c.activePath("home"), c.activePath("tmp")}
	c.rules = landlockRules(c.options, c.hidden, c.scratch.dir, writable, append(stores, c.activePath("support")))
	c.replacements, err = fillHome(ctx, c.options, c.hidden, home)
	return err
}

// adaptToolchains gives each the variables, and the files in dir, that lead it from the original to the copy.
func (c *privateCopy) adaptToolchains(dir string) error {
	place := toolchain.Copy{
		Original: c.options.Repo, Dir: c.activePath(c.work), Temp: c.activePath("tmp"), Support: c.activePath("support"),
		Getenv: func(name string) string { return environ.Get(c.env, name) }, Tracks: c.options.tracks,
	}
	if c.kind == Landlock {
		place.Home = c.activePath("home")
	}
	err := os.Mkdir(dir, 0o700)
	for _, t := range toolchain.All() {
		if t.Sandbox.Adapt == nil {
			continue
		}
		env, files := t.Sandbox.Adapt(place)
		c.env = environ.With(c.env, env)
		for name, text := range files {
			err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	return err
}

func (c *privateCopy) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.active.clear(), c.scratch.remove())
}
