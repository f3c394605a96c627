package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"powermode/internal/paths"
	"powermode/internal/secrets"
	"powermode/internal/toolchain"
)

func isProgramFolder(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir))
}

// needPrograms opens the installations that PATH leads into, by its folders or by the symlinks in them, and those
// that the dependencies' own programs lead into, as a virtualenv's interpreter does.
func (r *reach) needPrograms(dependencies []string) {
	var dirs []string
	for _, name := range filepath.SplitList(r.options.getenv("PATH")) {
		if dir, links := r.follow(name); dir != "" {
			r.keep(links)
			r.needInstallation(dir)
			r.need(dir)
			dirs = append(dirs, dir)
		}
	}
	for _, name := range dependencies {
		if dir, _ := r.follow(filepath.Join(name, "bin")); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		for _, link := range r.options.Shared.linksOut(dir) {
			if program, _ := r.follow(link); program != "" && isFile(program) {
				r.need(link)
				r.needInstallation(filepath.Dir(program))
			}
		}
	}
}

// linksOut lists the symlinks in a folder that may lead out of it and the system's folders.
func linksOut(dir string) (links []string) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1) // unsorted, since /usr/bin has thousands
	inSystem, buffer := paths.WithinAny(dir, systemFolders), make([]byte, unix.PathMax)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		n, err := unix.Readlinkat(int(folder.Fd()), entry.Name(), buffer)
		if err != nil || !slices.Contains(buffer[:n], '/') {
			continue
		}
		target := string(buffer[:n])
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		if !inSystem || !paths.WithinAny(target, systemFolders) {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return links
}

// needInstallation opens what the programs in a folder may need.
func (r *reach) needInstallation(dir string) {
	top := dir
	if isProgramFolder(dir) {
		top = filepath.Dir(dir)
	}
	switch packages := installedAbove(dir); {
	case r.showsWhole(top):
	case packages != "":
		r.need(packages)
	case top == dir || r.holdsWork(top) || slices.Contains(r.writable, top):
		for _, name := range append(needs().BesideBin, "lib", "lib64", "libexec", "include") {
			r.need(filepath.Join(top, name))
		}
	default:
		r.need(top)
		entries, _ := os.ReadDir(top) // nor can a command read it
		for _, entry := range entries {
			path := filepath.Join(top, entry.Name())
			if !paths.Within(top, r.options.Repo) && (holds(path, ".git") || secrets.IsFile(path) && isFile(path)) {
				r.strays = append(r.strays, path)
			}
		}
	}
}

// showsWhole reports whether a folder is open, or is one of the system's.
func (r *reach) showsWhole(dir string) bool {
	pruned := paths.WithinAny(dir, r.writable) || paths.Within(dir, r.options.Repo)
	return !r.empties(dir) && !pruned || paths.WithinAny(dir, r.open) && !paths.WithinAny(dir, systemFolders)
}

// installedAbove returns the outermost folder of installed packages that holds dir, or "".
func installedAbove(dir string) (packages string) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if toolchain.IsInstalled(filepath.Base(dir)) {
			packages = dir
		}
	}
	return packages
}
