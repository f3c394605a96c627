package sandbox

import (
	"bytes"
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
	case top != dir && isProject(top) && !r.holdsWork(top):
		r.need(dir)
		r.hideSecretsIn(dir)
		for _, name := range []string{"lib", "libexec"} {
			r.need(filepath.Join(top, name))
			r.hideSecretsIn(filepath.Join(top, name))
		}
	case top == dir || r.holdsWork(top) || slices.Contains(r.writable, top):
		for _, name := range append(needs().BesideBin, "lib", "lib64", "libexec", "include") {
			r.need(filepath.Join(top, name))
		}
	default:
		r.need(top)
		entries, _ := os.ReadDir(top) // nor can a command read it
		for _, entry := range entries {
			path := filepath.Join(top, entry.Name())
			if !paths.Within(top, r.options.Repo) && (isProject(path) || secrets.IsFile(path) && isStraySecret(path)) {
				r.strays = append(r.strays, path)
			}
		}
	}
}

// isProject reports whether a folder is a git checkout, and no toolchain's.
func isProject(dir string) bool { return holds(dir, ".git") && !needs().Checkouts.Match(dir) }

// needPackages opens the packages outside the checkout that its dependencies, or the active ones, point to.
func (r *reach) needPackages(linked []string) {
	for _, variable := range needs().InstallVariables {
		if dir, _ := r.follow(r.options.getenv(variable)); dir != "" {
			linked = slices.Concat(linked, toolchain.Linked(dir))
		}
	}
	for _, name := range linked {
		if path, _ := r.follow(name); path != "" && !paths.Within(path, r.options.Repo) && !r.holdsWork(path) {
			r.need(name)
			r.packages = append(r.packages, path)
		}
	}
}

// hideSecretsInOpened goes through the folders that variables and links have opened, which may be anybody's.
func (r *reach) hideSecretsInOpened() {
	names := slices.Clone(r.packages)
	for _, variable := range append(needs().ReadVariables, "PATH") {
		names = append(names, filepath.SplitList(r.options.getenv(variable))...)
	}
	for _, dir := range realFolders(names) {
		if slices.Contains(r.open, dir) {
			r.hideSecretsIn(dir)
		}
	}
}

// hideSecretsIn hides the .env files and keys at the top of a folder. In a project it looks further, and hides .git.
func (r *reach) hideSecretsIn(name string) {
	dir, _ := r.follow(name)
	shownAnyway := paths.WithinAny(dir, systemFolders) && !paths.WithinAny(dir, slices.Concat(r.emptied, r.writable))
	if dir == "" || shownAnyway || paths.Within(dir, r.options.Repo) || toolchain.IsDependency(dir) {
		return
	}
	mostFolders := 0
	for above := dir; !r.holdsWork(above) && mostFolders == 0; above = filepath.Dir(above) {
		if isProject(above) || slices.Contains(r.packages, above) {
			mostFolders = 200
		}
	}
	entries, _ := os.ReadDir(dir) // nor can a command read it
	found, _ := secretsNear(dir, entries, mostFolders)
	r.strays = append(r.strays, slices.DeleteFunc(found, func(path string) bool { return !isStraySecret(path) })...)
	if isProject(dir) {
		r.strays = append(r.strays, filepath.Join(dir, ".git"))
	}
}

// isStraySecret tells, of the files that are named like secrets, those that no toolchain needs, as it does certificates.
func isStraySecret(path string) bool {
	if !isFile(path) || slices.Contains(needs().BesideBin, filepath.Base(path)) {
		return false
	}
	if filepath.Ext(path) != ".pem" {
		return true
	}
	text, _ := os.ReadFile(path) // nor can a command read it
	return !bytes.Contains(text, []byte("BEGIN CERTIFICATE")) || bytes.Contains(text, []byte("PRIVATE KEY"))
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
