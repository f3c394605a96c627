package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"powermode/internal/paths"
	"powermode/sandbox/supervisor"
)

// mountPoints lists the paths that something is mounted on.
func mountPoints() []string {
	table, _ := os.ReadFile("/proc/self/mountinfo") // without /proc no sandbox starts
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var points []string
	for line := range strings.Lines(string(table)) {
		if fields := strings.SplitN(line, " ", 6); len(fields) > 4 {
			points = append(points, unescape.Replace(fields[4]))
		}
	}
	return points
}

// hostSockets lists the Unix sockets that are bound, or mounted as a container gets Docker's, outside
// the covered folders or within the binds. A read-only mount does not keep a command from connecting to them.
func hostSockets(mounts, covered []string, binds []supervisor.Bind) []string {
	unreachable := func(path string) bool {
		return paths.WithinAny(path, covered) &&
			!slices.ContainsFunc(binds, func(bind supervisor.Bind) bool { return paths.Within(path, bind.Target) })
	}
	table, _ := os.ReadFile("/proc/net/unix")
	names := slices.Clone(mounts)
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			names = append(names, "/"+path)
		}
	}
	slices.Sort(names)
	var sockets []string
	for _, path := range slices.Compact(names) {
		if paths.WithinAny(path, []string{"/proc", "/sys", "/dev"}) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
			if actual, err := filepath.EvalSymlinks(path); err == nil && !unreachable(actual) {
				sockets = append(sockets, actual)
			}
		}
	}
	return sockets
}
