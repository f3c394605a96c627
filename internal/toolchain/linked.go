package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"powermode/internal/lazy"
)

// Linked lists the paths of the packages that a folder of dependencies only points to. They may hold symlinks.
func Linked(dir string) (packages []string) {
	for _, t := range All() {
		if t.Sandbox.Linked != nil {
			packages = append(packages, t.Sandbox.Linked(dir)...)
		}
	}
	return packages
}

// linkedNode finds what `npm link` and `file:` leave.
func linkedNode(dir string) (packages []string) {
	if name := filepath.Base(dir); name != "node_modules" && name[0] != '@' {
		return nil
	}
	entries, _ := os.ReadDir(dir) // nor can a command read it
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && entry.Name()[0] == '@' {
			packages = append(packages, linkedNode(path)...)
		} else if entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(path)
			if !strings.Contains(target, ".pnpm/") && holding("package.json index.js").Match(path) {
				packages = append(packages, path)
			}
		}
	}
	return packages
}

var editablePath = lazy.Regexp(`': '(/[^']+)'`)

// linkedPython finds a virtualenv's editable installs.
func linkedPython(dir string) (packages []string) {
	venv := Folder{os.DirFS(dir)}
	if !holding("pyvenv.cfg").Match(dir) {
		return nil
	}
	names, _ := fs.Glob(venv, "lib/*/site-packages/*") // the pattern is well-formed
	for _, name := range names {
		switch {
		case Globs{"*.pth", "*.egg-link"}.Match(name):
			for line := range strings.Lines(venv.Text(name)) {
				if line = strings.TrimSpace(line); strings.HasPrefix(line, "../") {
					packages = append(packages, filepath.Join(dir, filepath.Dir(name), line))
				} else if filepath.IsAbs(line) {
					packages = append(packages, filepath.Clean(line))
				}
			}
		case Globs{"__editable__*.py"}.Match(name):
			for _, match := range editablePath().FindAllStringSubmatch(venv.Text(name), -1) {
				packages = append(packages, match[1], match[1]+".py")
			}
		}
	}
	return packages
}
