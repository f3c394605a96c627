package toolchain

import (
	"go/build"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"powermode/internal/lazy"
)

var (
	goWorkUse = lazy.Regexp(`(?m)^\s*(?:use\s+)?(\.(?:/[\w./-]+)?)\s*(?://.*)?$`)
	plainPath = lazy.Regexp(`^\w[\w./-]*$`)
)

// detectGo names every module, since ./... stops at the edge of the first.
func detectGo(dir Folder) string {
	var used, commands []string
	for _, use := range goWorkUse().FindAllStringSubmatch(dir.Text("go.work"), -1) {
		used = append(used, strings.TrimSuffix(use[1], "/")+"/...")
	}
	if len(used) > 0 {
		return "go test " + strings.Join(used, " ")
	}
	if !dir.Has("go.mod") {
		return ""
	}
	for _, module := range goModules(dir) {
		switch {
		case module == ".":
			commands = append(commands, "go test ./...")
		case plainPath().MatchString(module):
			commands = append(commands, "cd "+module+" && go test ./...")
		default:
			commands = append(commands, "cd "+Quote("./"+module)+" && go test ./...")
		}
	}
	if commands == nil {
		return "go test ./..."
	}
	return strings.Join(commands, "\n")
}

// goModules lists the modules in a module's folder that have a package, since go test fails in any other.
func goModules(dir Folder) (modules []string) {
	platform := build.Default
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return dir.Open(name) }
	var visit func(folder, module string)
	visit = func(folder, module string) {
		entries, _ := fs.ReadDir(dir.FS, folder) // go cannot read it either
		holds := func(name string) bool {
			return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
		}
		if folder != "." && holds(".git") { // another project
			return
		}
		if holds("go.mod") {
			module = folder
		}
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() && !isOutsideGo(name) {
				visit(path.Join(folder, name), module)
			} else if !entry.IsDir() && path.Ext(name) == ".go" && !slices.Contains(modules, module) {
				if built, err := platform.MatchFile(folder, name); built || err != nil {
					modules = append(modules, module)
				}
			}
		}
	}
	visit(".", ".")
	slices.Sort(modules)
	return modules
}

// isOutsideGo reports whether a folder is one that go passes over, or holds samples or downloaded modules.
func isOutsideGo(folder string) bool {
	return folder[0] == '_' || folder[0] == '.' || strings.Contains(folder, "@") || isSample(folder+"/")
}
