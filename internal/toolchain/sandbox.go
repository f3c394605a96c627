package toolchain

// Sandbox says what a toolchain needs in order to work confined, and what of it must be hidden. A path is
// relative to the home folder.
type Sandbox struct {
	// Home lists its programs, caches and settings. Commands see these, the Registries, the Downloads and what is
	// Kept, and no more of the home folder.
	Home []string
	// BuiltFolders and BuiltFiles are the ignored ones that hold dependencies or build output, beside what
	// Packages and Caches know. No command or tool sees any other ignored file.
	BuiltFolders Marks
	BuiltFiles   Globs

	// Secrets are hidden whole. Registries are settings, which are shown less their logins, as are the files that
	// RegistryVariables name, and ignored files of the same names in the checkout. A path with a * is a pattern.
	Secrets, Registries, RegistryVariables []string
	// Env is set for every command, and Withheld is unset.
	Env, Withheld []string
	// CacheVariables name folders that it writes to, and that container images keep outside the home. With a
	// private home they are unset, whereas InstallVariables stay.
	CacheVariables, InstallVariables []string
	// ReadVariables name what it must be able to read, wherever that is, as it must what lies BesideBin on PATH.
	// Each may hold a list.
	ReadVariables, BesideBin []string
	// Checkouts are the installations that git makes. Any other folder with a .git is somebody's project.
	Checkouts Marks
	// Linked lists the packages that a folder of dependencies only points to.
	Linked func(dir string) []string
	// Moved maps folders to the variables that can put them elsewhere.
	Moved map[string]string
	// AccountHome lists files that show that a project's tools use the account's home, whatever HOME says.
	AccountHome []string

	// A private home is mostly read-only links to the real one. Own folders are real, so that tools can add to
	// them. What fits a pattern in Fresh starts empty, as does all of .cache, unless it is Kept.
	Own, Fresh, Kept []string
	// Downloads maps the folders of fetched dependencies to the files that show that a project uses them. They are
	// copied, with links to the Archives, so that the tool can both work offline and fetch more.
	Downloads map[string][]string
	Archives  Globs

	// A copy of the checkout has another path. Ignored files that have the original's built in are left out if
	// Stale, and are rewritten if they are PathFiles or lie in PathFolders.
	StaleFolders, PathFolders Marks
	StaleFiles, PathFiles     Globs
	// Adapt returns the variables that commands in a copy need, and files to put in its Support folder.
	Adapt func(c Copy) (env []string, files map[string]string)
}

// Copy is a workspace that is a copy of the checkout. Its paths are absolute.
type Copy struct {
	// Home is empty unless the home folder is a private one.
	Original, Dir, Home, Temp, Support string
	Getenv                             func(name string) string
	// Tracks reports whether the checkout has a file with one of the names, in any folder.
	Tracks func(names ...string) bool
}
