package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/sandbox/credentials"
)

// systemFolders hold what the machine has installed, and nobody's work.
var systemFolders = strings.Fields(`/bin /dev /etc /gnu /lib /lib32 /lib64 /libx32 /nix /opt /proc /sbin /snap /sys
	/usr /usr/lib /usr/local /usr/share /var/cache /var/db /var/lib /var/opt`)

// systemVariables name what any program may need.
var systemVariables = strings.Fields(`SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_EXEC_PATH
	GIT_TEMPLATE_DIR LOCPATH TZDIR TERMINFO`)

// reach is the part of the host that commands see: the checkout, the system, the toolchains, and what the operator
// allows. Its paths are absolute, and have no symlink in them.
type reach struct {
	options Options
	// emptied folders show nothing but what is open or writable in them.
	// The temporary ones are emptied whatever the operator allows.
	emptied, temporary []string
	// writable lists the home folder and the caches. Of one that is not open, only what is open in it stays.
	writable []string
	// open lists what is shown whole, and allowed the part of that which the operator has named.
	open, allowed []string
	// links maps the symlinks on the way to all these to their targets.
	links map[string]string
	// strays lie in open folders, and are no part of a toolchain.
	strays []string
	// packages lists the dependencies that lie outside the checkout, and that its own only point to.
	packages []string
	// work lists the folders that only the operator can open whole.
	work []string
}

// ParseReadable turns what the operator has typed into one of Limits.Readable.
func ParseReadable(given string) (string, error) {
	if rest, ok := strings.CutPrefix(given+"/", "~/"); ok { // as no shell expands it in a variable, or after =
		given = filepath.Join(os.Getenv("HOME"), rest)
	}
	path, err := filepath.Abs(given)
	if _, missing := os.Stat(given); err != nil || missing != nil {
		return "", fmt.Errorf("%q names no file or folder", given)
	}
	if actual, _ := filepath.EvalSymlinks(path); slices.Contains(Options{Env: os.Environ()}.temporaryFolders(), actual) {
		return "", fmt.Errorf("commands have a %s of their own; name something in it", given)
	}
	return path, nil
}

// newReach is given the paths that settings name, and what the checkout holds.
func newReach(o Options, named []string, checkout scan) *reach {
	temporary := o.temporaryFolders()
	r := &reach{options: o, temporary: temporary, links: map[string]string{}}
	r.writable, r.work = o.userFolders(), append(o.workFolders(), temporary...)
	r.add(o.Readable, func(string) bool { return true })
	r.allowed = slices.Clone(r.open)
	r.emptied = append(r.otherFolders(), temporary...)
	r.need(r.toolchainPaths()...)
	r.need(append(named, "/etc/resolv.conf")...)
	for _, dir := range o.GitDirs {
		r.need(appendAlternates(nil, filepath.Join(dir, "objects"))...)
	}
	r.need(checkout.dependencies...)
	r.needPrograms(checkout.dependencies)
	r.needPackages(checkout.linked)
	r.hideSecretsInOpened()
	r.keepAliases()
	r.open = slices.DeleteFunc(r.open, func(path string) bool { return slices.Contains(temporary, path) })
	shown := r.shown()
	r.emptied = slices.DeleteFunc(r.emptied, func(dir string) bool {
		return slices.Contains(shown, dir) || paths.WithinAny(dir, r.allowed) && !slices.Contains(temporary, dir)
	})
	slices.Sort(r.emptied)
	r.emptied = slices.Compact(r.emptied)
	return r
}

// workFolders lists where the user keeps all manner of things, and a toolchain's may be among them.
func (o Options) workFolders() []string {
	mixed := slices.Clone(ownFolders)
	for name := range credentials.Moved() {
		if !slices.Contains(needs().Home, name) {
			mixed = append(mixed, name)
		}
	}
	folders := []string{o.Repo, "/home", "/srv", "/mnt", "/media", "/var"}
	for _, home := range o.homes() {
		folders = append(append(folders, home), realFolders(credentials.Places(home, o.getenv, mixed...))...)
	}
	return folders
}

// otherFolders lists where other people's files and other projects may lie.
func (r *reach) otherFolders() (others []string) {
	for _, dir := range []string{"/", "/var"} {
		entries, _ := os.ReadDir(dir) // nor can a command read it
		for _, entry := range entries {
			switch path := filepath.Join(dir, entry.Name()); {
			case path == "/var" || slices.Contains(systemFolders, path):
			case entry.IsDir():
				others = append(others, path)
			case entry.Type().IsRegular() && entry.Name()[0] != '.': // as /.dockerenv says what the system is
				r.strays = append(r.strays, path)
			}
		}
	}
	for _, dir := range realFolders([]string{filepath.Dir(r.options.Repo), accountHome()}) {
		inSystem := paths.WithinAny(dir, systemFolders) && !slices.Contains(systemFolders, dir) && !paths.Within(dir, "/dev")
		if inSystem && !paths.WithinAny(dir, r.writable) && !isProgramFolder(dir) { // daemon's home is /usr/sbin
			others = append(others, dir)
		}
	}
	return others
}

// toolchainPaths lists the toolchains' programs, caches and settings, whether or not they exist.
func (r *reach) toolchainPaths() (names []string) {
	o, known := r.options, needs()
	inHome := slices.Concat(known.Home, known.Kept, slices.Collect(maps.Keys(known.Downloads)), []string{".config/git"})
	for _, home := range o.homes() {
		if slices.Contains(r.writable, home) {
			names = append(names, credentials.Places(home, o.getenv, inHome...)...)
		}
	}
	// Of a folder that stands for a part of the home, Places has found all that is needed.
	moved, homeless := slices.Collect(maps.Values(credentials.Moved())), o.home() == ""
	for _, name := range slices.Concat(cacheVariables(), known.InstallVariables, known.ReadVariables, systemVariables) {
		if !slices.Contains(moved, name) || homeless && !strings.HasPrefix(name, "XDG_") {
			names = append(names, filepath.SplitList(o.getenv(name))...)
		}
	}
	return append(names, cacheFolders(o.Env)...)
}

// need opens paths, but for those that would open the user's work with them.
func (r *reach) need(names ...string) {
	r.add(names, func(path string) bool { return !r.holdsWork(path) })
}

func (r *reach) holdsWork(path string) bool {
	return slices.ContainsFunc(r.work, func(dir string) bool { return paths.Within(dir, path) })
}

func (r *reach) add(names []string, fits func(actual string) bool) {
	for _, name := range names {
		if actual, links := r.follow(name); actual != "" && fits(actual) {
			r.keep(links)
			if !slices.Contains(r.open, actual) {
				r.open = append(r.open, actual)
			}
		}
	}
}

func (r *reach) keep(links map[string]string) { maps.Copy(r.links, links) }

// keepAliases keeps the symlinks by which variables such as HOME lead to the checkout or a writable folder.
func (r *reach) keepAliases() {
	for _, pair := range r.options.Env {
		_, value, _ := strings.Cut(pair, "=")
		if actual, links := r.follow(value); paths.Within(actual, r.options.Repo) || slices.Contains(r.writable, actual) {
			r.keep(links)
		}
	}
}

// follow returns where a path leads, and the symlinks on its way. It leads nowhere through one that the repository
// supplies, or a change could open any path.
func (r *reach) follow(name string) (actual string, links map[string]string) {
	if !filepath.IsAbs(name) {
		return "", nil
	}
	if _, err := os.Stat(name); err != nil {
		return "", nil
	}
	const mostLinks = 40
	actual, links = "/", map[string]string{}
	for rest, hops := strings.Split(name, "/"), 0; len(rest) > 0; {
		next := filepath.Join(actual, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			actual = next
			continue
		}
		if hops++; hops > mostLinks || r.options.supplies(next) {
			return "", nil
		}
		links[next], rest = target, append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			actual = "/"
		}
	}
	return actual, links
}

// supplies reports whether a path's content comes from the repository, and not from this machine.
func (o Options) supplies(path string) bool {
	name, inside := strings.CutPrefix(path, o.Repo+"/")
	return inside && (o.isTracked(name) || slices.Contains(o.Pinned, name))
}

// shown lists the paths that commands see, in whole or in part, wherever they lie.
func (r *reach) shown() []string {
	return slices.Concat(r.open, r.writable, r.options.GitDirs, []string{r.options.Repo})
}

// empties reports whether a path lies in an emptied folder, with nothing shown between the two.
func (r *reach) empties(path string) bool {
	innermost := func(dirs []string) (length int) {
		for _, dir := range dirs {
			if paths.Within(path, dir) {
				length = max(length, len(dir))
			}
		}
		return length
	}
	return innermost(r.emptied) > innermost(r.shown())
}
