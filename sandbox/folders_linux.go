package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"powermode/sandbox/nsinit"
)

// cacheVariables name folders that toolchains write to, and that container images keep outside HOME.
var cacheVariables = []string{"HOME", "GOPATH", "GOMODCACHE", "GOCACHE", "CARGO_HOME", "CARGO_TARGET_DIR", "XDG_CACHE_HOME", "VIRTUAL_ENV", "npm_config_cache"}

// overlaidFolders lists the folders that commands may write, privately. The checkout comes first.
func overlaidFolders(options Options) []string {
	candidates := slices.Clone(options.GitDirs)
	for _, name := range cacheVariables {
		candidates = append(candidates, filepath.SplitList(getenv(options.Env, name))...)
	}
	folders := []string{options.Repo}
	for _, dir := range realFolders(candidates) {
		if !slices.ContainsFunc(folders, func(outer string) bool { return within(dir, outer) }) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// visibleFolders lists the toolchains on PATH that the sandbox's empty /tmp and /run would cover.
func visibleFolders(options Options) []string {
	var folders []string
	for _, dir := range realFolders(filepath.SplitList(getenv(options.Env, "PATH"))) {
		if !slices.ContainsFunc(nsinit.Emptied, func(emptied string) bool { return dir != emptied && within(dir, emptied) }) {
			continue
		}
		folders = append(folders, dir)
		// A program in bin often needs what lies beside it.
		for _, sibling := range []string{"lib", "lib64", "libexec", "share", "include", "pkg", "src", "pyvenv.cfg"} {
			if path := filepath.Join(dir, "..", sibling); filepath.Base(dir) == "bin" {
				if _, err := os.Stat(path); err == nil {
					folders = append(folders, path)
				}
			}
		}
	}
	return folders
}

// realFolders keeps the absolute paths that are folders other than /, resolved and with outer ones first.
func realFolders(paths []string) []string {
	var folders []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		real, _ := filepath.EvalSymlinks(path)
		if info, err := os.Stat(real); err == nil && info.IsDir() && real != "/" {
			folders = append(folders, real)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
