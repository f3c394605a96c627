package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"powermode/internal/session"
	"powermode/sandbox/nsinit"
)

// namespace is the workspace that overlays the checkout at its own path, so that build caches and
// editable installs keep working. Its scratch folder holds:
//
//	real<i>        a symlink to the i-th overlaid folder; the checkout is the 0th
//	<layer>/<i>    that folder's changes in one layer
//	<layer>/w<i>   overlayfs's work folder
//
// Mount options name these by relative path, which keeps them short and free of separators.
type namespace struct {
	options  Options
	scratch  string
	overlaid []string

	mu     sync.Mutex
	layers int
	kept   [][]string // for each overlaid folder, its lower layers, topmost first

	closing sync.WaitGroup
}

func newNamespace(options Options) (Workspace, error) {
	n := &namespace{options: options, overlaid: overlaidFolders(options)}
	if err := n.prepare(); err != nil {
		return nil, errors.Join(session.Stopf(session.Sandbox, "cannot prepare the workspace: %w", err), n.Close())
	}
	return n, nil
}

func (n *namespace) prepare() (err error) {
	if n.scratch, err = n.makeScratch(); err != nil {
		return err
	}
	for i, dir := range n.overlaid {
		link := "real" + strconv.Itoa(i)
		if err := os.Symlink(dir, filepath.Join(n.scratch, link)); err != nil {
			return err
		}
		n.kept = append(n.kept, []string{link})
	}
	if len(n.options.Hidden) == 0 {
		return nil
	}
	n.kept[0] = slices.Insert(n.kept[0], 0, "hidden")
	return hide(filepath.Join(n.scratch, "hidden"), n.options.Repo, n.options.Hidden)
}

// makeScratch picks a place for layers. overlayfs takes none that lies on an overlay, or in a lower layer.
func (n *namespace) makeScratch() (string, error) {
	for _, parent := range []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"} {
		parent, err := filepath.EvalSymlinks(parent)
		var stat unix.Statfs_t
		if err != nil || unix.Statfs(parent, &stat) != nil || stat.Type == unix.OVERLAYFS_SUPER_MAGIC ||
			slices.ContainsFunc(n.overlaid, func(dir string) bool { return within(parent, dir) }) {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "powermode-work-"); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no temporary folder can hold an overlay; set TMPDIR to one outside HOME and the repository")
}

func (n *namespace) Kind() Kind { return Namespace }

func (n *namespace) Gaps() []string {
	if n.options.Network {
		return []string{"the network is open (--network)"}
	}
	return nil
}

func (n *namespace) Open(ctx context.Context, access Access) (View, error) {
	layer, overlays, err := n.newLayer()
	if err != nil {
		return nil, session.Stopf(session.Sandbox, "cannot prepare the workspace: %w", err)
	}
	init, err := nsinit.Launch(ctx, nsinit.Spec{
		Scratch:  n.scratch,
		Overlays: overlays,
		ReadOnly: visibleFolders(n.options),
		Network:  n.options.Network || access.Network,
	})
	if err != nil {
		return nil, session.Stopf(session.Sandbox, "cannot start the namespace sandbox: %w", err)
	}
	return &namespaceView{workspace: n, layer: layer, env: withEnv(n.options.Env, access.Env), init: init}, nil
}

func (n *namespace) newLayer() (string, []nsinit.Overlay, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.layers++
	layer := strconv.Itoa(n.layers)
	var overlays []nsinit.Overlay
	for i, dir := range n.overlaid {
		overlay := nsinit.Overlay{Target: dir, Lower: n.kept[i], Upper: upperOf(layer, i), Work: fmt.Sprintf("%s/w%d", layer, i)}
		if err := os.MkdirAll(filepath.Join(n.scratch, overlay.Work), 0o700); err != nil {
			return "", nil, err
		}
		if err := mirrorDir(filepath.Join(n.scratch, overlay.Upper), dir); err != nil {
			return "", nil, err
		}
		overlays = append(overlays, overlay)
	}
	return layer, overlays, nil
}

func upperOf(layer string, overlay int) string { return fmt.Sprintf("%s/%d", layer, overlay) }

// keep puts a layer, whose view has ended, beneath all later ones.
func (n *namespace) keep(layer string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i := range n.overlaid {
		upper := upperOf(layer, i)
		// Removal succeeds only if the layer is empty, and each needless layer slows every look-up.
		if unix.Rmdir(filepath.Join(n.scratch, upper)) != nil {
			n.kept[i] = append([]string{upper}, n.kept[i]...)
		}
	}
}

func (n *namespace) Close() error {
	n.closing.Wait()
	return removeScratch(n.scratch)
}
