package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"

	"golang.org/x/sys/unix"
)

// sharedFolders are where a host keeps sockets and other users' files.
var sharedFolders = []string{"/tmp", "/var/tmp", "/run", "/var/run"}

// temporaryFolders adds RUNNER_TEMP, in which a GitHub runner keeps the checkout's token.
func (o Options) temporaryFolders() []string {
	return realFolders(append(slices.Clone(sharedFolders), o.getenv("RUNNER_TEMP")))
}

// home returns the user's home folder, or "" if there is none that is theirs alone and that they can read.
func (o Options) home() string {
	homes := realFolders([]string{o.getenv("HOME")})
	if len(homes) == 0 || slices.Contains(o.temporaryFolders(), homes[0]) || unix.Access(homes[0], unix.R_OK|unix.X_OK) != nil {
		return ""
	}
	return homes[0]
}

// homes lists the folders that a program may take for the user's home.
func (o Options) homes() []string { return realFolders([]string{o.getenv("HOME"), accountHome()}) }

// accountHome is the home folder that ssh and Java use, whatever HOME says.
func accountHome() string {
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// cacheVariables name folders that tools write to, and that container images keep outside HOME.
func cacheVariables() []string {
	return append(needs().CacheVariables, "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
}

// userFolders lists the home folder and the toolchains' caches.
func (o Options) userFolders() []string {
	folders := []string{o.home()}
	for _, name := range append(cacheVariables(), needs().InstallVariables...) {
		folders = append(folders, filepath.SplitList(o.getenv(name))...)
	}
	if o.tracks(needs().AccountHome...) {
		folders = append(folders, accountHome())
	}
	temporary := o.temporaryFolders()
	return slices.DeleteFunc(realFolders(folders), func(dir string) bool {
		return slices.Contains(temporary, dir) || unix.Access(dir, unix.R_OK|unix.X_OK) != nil
	})
}

// appendAlternates adds the object stores that one borrows from, and those that they do.
func appendAlternates(stores []string, objects string) []string {
	text, _ := os.ReadFile(filepath.Join(objects, "info", "alternates")) // most have none
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSuffix(line, "\n")
		if !filepath.IsAbs(line) {
			line = filepath.Join(objects, line)
		}
		for _, store := range realFolders([]string{line}) {
			if !slices.Contains(stores, store) {
				stores = appendAlternates(append(stores, store), store)
			}
		}
	}
	return stores
}

// realFolders keeps the absolute paths that are folders other than /, resolved and with outer ones first.
func realFolders(names []string) []string {
	var folders []string
	for _, path := range names {
		if !filepath.IsAbs(path) {
			continue
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		if actual, err := filepath.EvalSymlinks(path); err == nil && actual != "/" {
			folders = append(folders, actual)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// holdsAny reports whether one of the paths lies below dir.
func holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(path string) bool { return path != dir && paths.Within(path, dir) })
}
