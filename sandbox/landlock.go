package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"powermode/internal/paths"
	"powermode/internal/tempdir"
	"powermode/sandbox/supervisor"
)

// openDevices are those that ordinary programs need. The last three are for terminals and shared memory.
var openDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

// landlockRules lets commands write only the given folders, and read what is within their reach, but for
// the checkout and the hidden files. Stores are git's objects, which may lie anywhere.
func landlockRules(o Options, hidden *hiddenFiles, scratch string, writable, stores []string) *supervisor.Landlock {
	closed := slices.Concat(hidden.emptied, o.GitDirs, []string{o.Repo, "/dev"})
	for _, path := range hidden.paths() {
		if !paths.Within(path, o.Repo) {
			closed = append(closed, path)
		}
	}
	for _, place := range scratchPlaces() {
		closed = append(closed, tempdir.ParentIn(place))
	}
	rules := &supervisor.Landlock{Read: stores, Write: slices.Concat(writable, openDevices), Network: o.Network}
	if slices.ContainsFunc([]string{scratch, o.Repo, o.home()}, func(path string) bool { return paths.Within(path, "/dev/shm") }) {
		rules.Write = rules.Write[:len(rules.Write)-1]
	}
	for _, root := range slices.Concat([]string{"/"}, hidden.writable, hidden.open) {
		if !paths.WithinAny(root, append([]string{o.Repo}, o.GitDirs...)) && !hidden.hides(root) {
			rules.Read = appendReadable(rules.Read, root, closed)
		}
	}
	for _, service := range o.Services {
		rules.Ports = append(rules.Ports, service.Port)
	}
	return rules
}

// appendReadable adds all of path but the closed paths below it. Landlock can only allow, so a folder
// that holds one is allowed entry by entry.
func appendReadable(readable []string, path string, closed []string) []string {
	if slices.Contains(closed, path) {
		return readable
	}
	if !holdsAny(path, closed) {
		return append(readable, path)
	}
	entries, _ := os.ReadDir(path) // then nothing in it is allowed
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			readable = appendReadable(readable, filepath.Join(path, entry.Name()), closed)
		}
	}
	return readable
}

func unconfinedByLandlock(limits Limits, can supervisor.Abilities) []string {
	open := limits.openNetwork()
	for _, limit := range []struct {
		open bool
		text string
	}{
		{!limits.Network && can.TCP, "any host can be reached on the ephemeral ports (usually 32768-60999) and on allowed ports, and by protocols other than plain TCP and UDP"},
		{!limits.Network && !can.TCP, "the network is open (closing it takes Linux 6.7)"},
		{!limits.Network && can.TCP && !can.UDP, "UDP, and so DNS, is open on this kernel"},
		{!can.Sockets, "the host's Unix sockets, such as Docker's, can be reached on this kernel"},
		{!can.Scopes, "the user's other processes can be signalled, and abstract sockets reached (closing that takes Linux 6.12)"},
		{!can.Truncation, "the user's files outside the workspace can be truncated (closing that takes Linux 6.2)"},
		{true, "the names of files outside the workspace can be listed, and the modes and times of the user's own changed"},
		{true, "/dev/shm and the user's terminals are shared with the host, and its processes' command lines can be read"},
	} {
		if limit.open {
			open = append(open, limit.text)
		}
	}
	return open
}
