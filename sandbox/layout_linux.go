package sandbox

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"powermode/internal/paths"
	"powermode/internal/tempdir"
	"powermode/sandbox/mirror"
	"powermode/sandbox/supervisor"
)

// layout is the file system of a namespace workspace, as all its views have it. The scratch folder holds:
//
//	r<i>           the bottom layer of the i-th folder: a symlink to it, or a copy. The checkout is the 0th
//	h<i>           the layer above, which removes and replaces the hidden files
//	a, <view>/a    the layer that hides what is set aside: all of it, or what one view does not show
//	s<n>           a replacement for a file outside those folders
//	<view>/<i>     the folder's changes in one view
//	<view>/w<i>    overlayfs's work folder
//
// Mount options name these by relative path, which keeps them short and free of separators.
type layout struct {
	options Options
	hidden  *hiddenFiles
	scratch *scratch
	mounts  []string

	folders []*folder
	emptied []string
	// sealed lists the emptied folders in which a write fails, since no later view would have it.
	sealed []string
	binds  []supervisor.Bind
	links  map[string]string
	home   string
	// copied means that overlayfs cannot take the checkout itself, because something is mounted in it, or
	// because it cannot copy up the files of an owner that an ordinary user's namespace does not map.
	copied bool
}

// folder is one that commands may write, privately.
type folder struct {
	path string
	// lower lists its layers, topmost first.
	lower    []string
	optional bool
}

// kept counts the layers that views have left, which lie above the hiding layer and the bottom one.
func (f *folder) kept() int {
	return slices.IndexFunc(f.lower, func(layer string) bool { return !strings.Contains(layer, "/") })
}

// fallbackHome is the home folder of a user who has none.
const fallbackHome = "/run/powermode/home"

func newLayout(options Options, hidden *hiddenFiles) (*layout, error) {
	l := &layout{options: options, hidden: hidden, mounts: mountPoints(), home: options.home()}
	l.emptied = slices.DeleteFunc(slices.Clone(hidden.emptied), l.needsNoMount)
	l.sealed = slices.DeleteFunc(slices.Clone(l.emptied), func(dir string) bool {
		return slices.Contains(hidden.temporary, dir)
	})
	l.copied = holdsAny(options.Repo, l.mounts) || hidden.foreign && os.Geteuid() != 0
	writable := realFolders(slices.Concat(options.GitDirs, hidden.writable))
	var err error
	l.scratch, err = newScratch(func(place string) bool {
		return holdsLayers(place) && !paths.Within(place, options.Repo) && !paths.WithinAny(place, writable)
	})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(l.addFolders(writable), l.addHiding()); err != nil {
		return nil, errors.Join(err, l.scratch.remove())
	}
	for _, path := range hidden.open {
		isOverlay := slices.ContainsFunc(l.folders, func(f *folder) bool { return f.path == path })
		if hidden.empties(filepath.Dir(path)) && !isOverlay && !hidden.hides(path) {
			l.binds = slices.Insert(l.binds, 0, supervisor.Bind{Source: path, Target: path}) // so that a replacement wins
		}
	}
	l.links = maps.Clone(hidden.links)
	maps.DeleteFunc(l.links, func(link, _ string) bool { return !hidden.empties(link) })
	return l, nil
}

// needsNoMount spares each view the mounts on /mnt, /srv and the like, where they are empty. A mount point may only
// look so, as an automounter's does.
func (l *layout) needsNoMount(dir string) bool {
	if slices.Contains(l.hidden.temporary, dir) || slices.Contains(l.mounts, dir) {
		return false
	}
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// holdsLayers rules out an overlay, which overlayfs does not write to, and a container's tiny /dev/shm.
func holdsLayers(place string) bool {
	const least = 256 << 20
	var stat unix.Statfs_t
	return unix.Statfs(place, &stat) == nil && stat.Type != unix.OVERLAYFS_SUPER_MAGIC &&
		(stat.Type != unix.TMPFS_MAGIC || stat.Blocks == 0 || stat.Blocks*uint64(stat.Bsize) >= least)
}

func (l *layout) addFolders(writable []string) (err error) {
	repo := l.options.Repo
	if bottom := l.add(repo, false); l.copied {
		err = mirrorDir(bottom, repo)
	} else {
		err = os.Symlink(repo, bottom)
	}
	for _, dir := range writable {
		// A copy of the checkout has no git folder.
		unseen := l.folderOf(dir) < 0 || l.hidden.empties(filepath.Dir(dir)) && dir != repo
		if unseen || l.copied && dir == filepath.Join(repo, ".git") {
			err = cmp.Or(err, l.overlay(dir, false))
		}
	}
	if l.home == "" {
		l.home = fallbackHome
		err = cmp.Or(err, os.Mkdir(l.add(fallbackHome, false), 0o700))
	}
	return err
}

// add lists a folder, and returns the path at which to make its bottom layer.
func (l *layout) add(path string, optional bool) string {
	bottom := "r" + strconv.Itoa(len(l.folders))
	l.folders = append(l.folders, &folder{path: path, lower: []string{bottom}, optional: optional})
	return l.scratch.path(bottom)
}

// overlay makes a folder writable. One with a mount below it cannot be a layer, so a copy of its
// top level takes its place, and each of its folders gets an overlay of its own.
func (l *layout) overlay(dir string, optional bool) error {
	bottom := l.add(dir, optional)
	if !holdsAny(dir, l.mounts) {
		return os.Symlink(dir, bottom)
	}
	if err := mirrorDir(bottom, dir); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // then it is empty to commands too
	for _, entry := range entries {
		if err := l.copyEntry(filepath.Join(bottom, entry.Name()), filepath.Join(dir, entry.Name())); err != nil && !unreadable(err) {
			return err
		}
	}
	return nil
}

func (l *layout) copyEntry(path, actual string) error {
	const largestCopied = 1 << 20
	info, err := os.Lstat(actual)
	_, replaced := l.hidden.replacements[actual]
	switch {
	case err != nil || replaced || l.hidden.hides(actual) || actual == l.options.Repo:
		return nil
	case info.IsDir():
		return cmp.Or(mirrorDir(path, actual), l.overlay(actual, true))
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(actual)
		return cmp.Or(err, os.Symlink(target, path))
	case info.Mode().IsRegular() && info.Size() <= largestCopied:
		return mirror.CopyFile(path, actual)
	case info.Mode().IsRegular():
		l.binds = append(l.binds, supervisor.Bind{Source: actual, Target: actual})
	}
	return nil
}

// folderOf returns the index of the innermost folder that holds a path, or -1.
func (l *layout) folderOf(path string) int {
	found := -1
	for i, f := range l.folders {
		if paths.Within(path, f.path) && (found < 0 || len(f.path) > len(l.folders[found].path)) {
			found = i
		}
	}
	return found
}

func (l *layout) addHiding() error {
	for _, place := range scratchPlaces() {
		others := tempdir.ParentIn(place)
		if tempdir.CheckPrivate(others) == nil && !l.hidden.empties(others) && !paths.Within(others, "/dev") {
			l.hidden.absent[others] = true
		}
	}
	for i, path := range l.hidden.paths() {
		if l.hidden.hides(filepath.Dir(path)) || l.hidden.empties(path) {
			continue
		}
		var err error
		if f := l.folderOf(filepath.Dir(path)); f < 0 || l.liesInBind(f, path) {
			err = l.cover(path, l.scratch.path("s"+strconv.Itoa(i)))
		} else if l.hidden.absent[path] {
			err = l.inHidingLayer(f, path, whiteout)
		} else {
			err = l.inHidingLayer(f, path, writer(l.hidden.replacements[path]))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // what has gone meanwhile needs no hiding
			return err
		}
	}
	for _, config := range l.hidden.named {
		path := namedReplacement(l.home, config)
		if err := l.inHidingLayer(l.folderOf(path), path, writer(config.Redacted(l.options.getenv))); err != nil {
			return err
		}
	}
	return nil
}

// liesInBind reports whether an emptied folder lies between the i-th folder and a path, which only a bind can then show.
func (l *layout) liesInBind(i int, path string) bool {
	return slices.ContainsFunc(l.hidden.emptied, func(dir string) bool {
		return dir != path && paths.Within(path, dir) && paths.Within(dir, l.folders[i].path)
	})
}

// cover hides or replaces a path that lies in no overlay, by a mount.
func (l *layout) cover(path, replacement string) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		l.emptied = append(l.emptied, path)
		return nil
	}
	l.binds = append(l.binds, supervisor.Bind{Source: replacement, Target: path})
	if l.hidden.absent[path] {
		return writer(nil)(replacement)
	}
	return writer(l.hidden.replacements[path])(replacement)
}

func writer(text []byte) func(path string) error {
	return func(path string) error { return os.WriteFile(path, text, 0o600) }
}

// inHidingLayer makes an entry for a path in the layer that hides files of the i-th folder.
func (l *layout) inHidingLayer(i int, path string, create func(path string) error) error {
	f, layer := l.folders[i], "h"+strconv.Itoa(i)
	if f.lower[0] != layer {
		f.lower = slices.Insert(f.lower, 0, layer)
	}
	name := path[len(f.path):]
	if err := mirrorDirs(l.scratch.path(layer), f.path, filepath.Dir(name)); err != nil {
		return err
	}
	return create(l.scratch.path(layer, name))
}
