package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"powermode/internal/environ"
	"powermode/internal/paths"
	"powermode/internal/session"
	"powermode/sandbox/credentials"
	"powermode/sandbox/supervisor"
)

// namespace is the workspace that overlays the checkout at its own path, so that build caches and
// editable installs keep working.
type namespace struct {
	*layout
	env    []string
	routes routes

	mu    sync.Mutex
	views int
	// first is the view that showed that this sandbox works, until it is asked for.
	first *namespaceView
	// uncopied means that the checkout is yet to be copied.
	uncopied bool
	// tmp is the index of the folder /tmp, which is a plain tmpfs until setup gives it something to keep.
	tmp int

	closing sync.WaitGroup
}

func newNamespace(options Options, hidden *hiddenFiles) (redactingWorkspace, error) {
	layout, err := newLayout(options, hidden)
	if err != nil {
		return nil, err
	}
	n := &namespace{layout: layout, routes: newRoutes(options.Services), uncopied: layout.copied, tmp: -1}
	n.env = environ.With(options.Env, hidden.namedEnv(n.home))
	if n.home == fallbackHome {
		n.env = environ.With(n.env, []string{"HOME=" + fallbackHome})
	}
	if err = n.nameServices(); err == nil {
		n.first, err = n.launch(context.Background(), Access{}, options.Shared.takeSpare())
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *namespace) nameServices() error {
	if n.routes.hosts == "" {
		return nil
	}
	hosts, _ := os.ReadFile("/etc/hosts") // an image may lack one
	return os.WriteFile(n.scratch.path("hosts"), append([]byte(n.routes.hosts), hosts...), 0o644)
}

func (n *namespace) Kind() Kind           { return Namespace }
func (n *namespace) Unconfined() []string { return n.options.openNetwork() }

func (n *namespace) hostPath(seen string) string { return seen }

func (n *namespace) replacementPath(config credentials.Config) string {
	if config.Variable != "" {
		return namedReplacement(n.home, config)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.folderOf(config.Path) < 0 || n.hidden.hides(config.Path) {
		return ""
	}
	return config.Path
}

func (n *namespace) Open(ctx context.Context, access Access) (View, error) {
	view, err := n.ready(ctx, access)
	if err != nil {
		return nil, unprepared(err)
	}
	if view == nil {
		if view, err = n.launch(ctx, access, nil); err != nil {
			return nil, session.Stopf(session.Sandbox, "cannot start the namespace sandbox: %w", err)
		}
	}
	view.env = environ.With(n.env, access.Env)
	return view, nil
}

// ready does what must come before a view opens, and returns the first view if that will do.
func (n *namespace) ready(ctx context.Context, access Access) (*namespaceView, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	first := n.first
	n.first = nil
	if first != nil {
		if !access.Network && !n.uncopied && len(access.Show) == 0 {
			return first, nil
		}
		_ = first.Close() // which cannot fail
	}
	if n.uncopied {
		if err := copyCheckout(ctx, n.options, n.hidden, n.scratch.path("r0")); err != nil {
			return nil, err
		}
		n.uncopied = false
	}
	if access.Network && n.tmp < 0 && n.folderOf("/tmp") < 0 {
		n.tmp = len(n.folders)
		return nil, os.Mkdir(n.add("/tmp", false), 0o700)
	}
	return nil, nil
}

// launch opens a view, with the spare supervisor if there is one.
func (n *namespace) launch(ctx context.Context, access Access, spare *supervisor.Supervisor) (*namespaceView, error) {
	view := &namespaceView{workspace: n, fetching: access.Network, filesOnly: access.FilesOnly && !n.mountsInCheckout()}
	spec, err := n.newLayers(view, access.Show)
	if err != nil {
		if spare != nil {
			spare.Stop()
		}
		return nil, err
	}
	spec.Network = n.options.Network || access.Network
	if !spec.Network && !view.filesOnly {
		spec.Listen = n.routes.listen
		if n.routes.hosts != "" {
			spec.Binds = append(spec.Binds, supervisor.Bind{Source: n.scratch.path("hosts"), Target: "/etc/hosts"})
		}
	}
	if spare != nil {
		view.supervisor, err = spare, spare.Build(ctx, supervisor.Spec{Namespace: spec})
	} else {
		view.supervisor, err = supervisor.Launch(ctx, supervisor.Spec{Namespace: spec})
	}
	if err != nil {
		return nil, err
	}
	ctx, view.disconnect = context.WithCancel(context.Background())
	if err := n.routes.serve(ctx, view.supervisor.Listeners); err != nil {
		return nil, errors.Join(err, view.Close())
	}
	return view, nil
}

// mountsInCheckout reports whether a view's checkout takes more than its overlay. Other mounts part from
// that when their supervisor ends.
func (n *namespace) mountsInCheckout() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	targets := slices.Clone(n.emptied)
	for _, f := range n.folders {
		targets = append(targets, f.path)
	}
	for _, bind := range n.binds {
		targets = append(targets, bind.Target)
	}
	return holdsAny(n.options.Repo, targets)
}

// newLayers gives a view an upper layer for each folder, and describes its file system.
func (n *namespace) newLayers(view *namespaceView, show []string) (*supervisor.Namespace, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.views++
	view.name = strconv.Itoa(n.views)
	spec := &supervisor.Namespace{
		Scratch: n.scratch.dir, Emptied: n.emptied, Sealed: n.sealed, Binds: slices.Clone(n.binds), Links: n.links,
		ForeignFiles: os.Geteuid() == 0 && (n.hidden.foreign || isForeign(os.Stat(n.home))),
	}
	covered := slices.Clone(n.emptied)
	for i, f := range n.folders {
		overlay := supervisor.Overlay{Target: f.path, Lower: f.lower, Upper: view.upper(i), Work: fmt.Sprintf("%s/w%d", view.name, i), Optional: f.optional}
		if err := os.MkdirAll(n.scratch.path(overlay.Work), 0o700); err != nil {
			return nil, err
		}
		if err := mirrorDir(n.scratch.path(overlay.Upper), f.path); err != nil {
			return nil, err
		}
		if i == 0 {
			aside, err := n.setAside(view, show)
			if err != nil {
				return nil, err
			}
			overlay.Lower = slices.Insert(slices.Clone(f.lower), f.kept(), aside...)
		}
		spec.Overlays = append(spec.Overlays, overlay)
		spec.FilesOnly = view.filesOnly
		if spec.FilesOnly {
			return spec, nil
		}
		covered = append(covered, f.path) // no connection passes through an overlay
	}
	spec.Sockets = hostSockets(n.mounts, covered, n.binds)
	return spec, nil
}

// setAside returns the layer, if one is needed, that hides from a view what is set aside and not shown. It lies
// beneath the kept layers, so that it hides nothing that setup made.
func (n *namespace) setAside(view *namespaceView, show []string) ([]string, error) {
	shown, layer := paths.Set(show), "a"
	names := slices.DeleteFunc(slices.Clone(n.options.SetAside), func(name string) bool { return shown[name] })
	if len(names) == 0 {
		return nil, nil
	}
	if len(show) > 0 {
		layer = view.name + "/a"
	} else if holds(n.scratch.dir, layer) {
		return []string{layer}, nil
	}
	dir := n.scratch.path(layer)
	for _, name := range names {
		if err := cmp.Or(mirrorDirs(dir, n.options.Repo, filepath.Dir("/"+name)), whiteout(filepath.Join(dir, name))); err != nil {
			return nil, err
		}
	}
	return []string{layer}, nil
}

// discardAllBut empties the layers of a view that has ended, but for some folders.
func (n *namespace) discardAllBut(view *namespaceView, folders []string) (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	kept := slices.Clone(folders)
	for _, folder := range folders {
		kept = append(kept, resolved(folder))
	}
	for i, f := range n.folders {
		err = cmp.Or(err, pruneLayer(n.scratch.path(view.upper(i)), f.path, kept))
	}
	return err
}

// keep puts the layers of a view that has ended beneath all later ones.
func (n *namespace) keep(view *namespaceView) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i, f := range n.folders {
		// Removal succeeds only if the layer is empty, and each needless layer slows every look-up.
		err := unix.Rmdir(n.scratch.path(view.upper(i)))
		if err != nil && !errors.Is(err, unix.ENOENT) && (i != n.tmp || view.fetching) {
			f.lower = append([]string{view.upper(i)}, f.lower...)
		}
	}
}

func (n *namespace) Close() error {
	if n.first != nil {
		_ = n.first.Close() // which cannot fail
	}
	n.closing.Wait()
	return n.scratch.remove()
}
