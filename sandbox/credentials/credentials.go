// Package credentials finds the files in which a machine keeps tokens and keys, so that a sandbox can
// hide them. It goes by the well-known places of common tools.
package credentials

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"powermode/internal/lazy"
	"powermode/internal/secrets"
	"powermode/internal/toolchain"
)

// stores hold nothing that a build needs. Each is relative to a home folder. Here and below, the toolchains add their own.
var stores = []string{
	".ssh", ".gnupg", ".password-store", ".pki", ".local/share/keyrings", ".config/op", ".config/sops", ".config/age",
	".git-credentials", ".git-credential-cache", ".cache/git/credential", ".config/git/credentials", ".gitcookies",
	".config/gh", ".config/hub", ".config/glab-cli", ".config/github-copilot",
	".aws", ".azure", ".config/gcloud", ".boto", ".s3cfg", ".oci", ".config/doctl", ".config/rclone", ".fly", ".wrangler", ".config/.wrangler",
	".config/configstore", ".config/netlify", ".local/share/com.vercel.cli", ".sentryclirc", ".databrickscfg", ".kaggle",
	".docker/config.json", ".dockercfg", ".config/containers/auth.json", ".kube", ".config/helm", ".vault-token",
	".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json",
	".gem/credentials", ".local/share/gem/credentials", ".pgpass", ".my.cnf", ".mylogin.cnf",
	".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface",
	".claude", ".claude.json", ".codex", ".gemini", ".config/opencode", ".local/share/opencode", ".aider.conf.yml", ".cache/powermode",
	".mozilla", ".config/google-chrome", ".config/chromium",
	".env", ".envrc", ".bash_history", ".zsh_history", ".local/share/fish", ".psql_history", ".mysql_history",
}

// storeVariables name stores that lie elsewhere.
var storeVariables = []string{"KUBECONFIG", "DOCKER_CONFIG", "GNUPGHOME", "GH_CONFIG_DIR", "AWS_CONFIG_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"}

// registryConfigs tell a package manager where to fetch from, and may tell it how to log in.
var registryConfigs = []string{
	".netrc", ".condarc", ".bundle/config", ".config/composer/auth.json", ".composer/auth.json", ".nuget/NuGet/NuGet.Config",
}

// profiles set up a shell, and often export a key.
var profiles = []string{".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish/config.fish"}

// Moved maps folders of a home to the variables that can put them elsewhere.
func Moved() map[string]string {
	moved := map[string]string{".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".local/share": "XDG_DATA_HOME"}
	maps.Copy(moved, toolchain.Known().Sandbox.Moved)
	return moved
}

// Config is a file of settings among which there may be credentials.
type Config struct {
	Path string
	Text []byte
	// Variable is the one that names the file, if any does.
	Variable string
	// Registry means that fetching dependencies may take its credentials.
	Registry bool

	// secretIncludes are the lines that include a file with credentials.
	secretIncludes []string
}

// Found is what a search turned up. Every path exists, and has no symlink in it.
type Found struct {
	// Stores are files and folders to hide whole.
	Stores  []string
	Configs []Config
	// Needed lists the settings of git and the package managers as they were named, and the paths that these name.
	// Unlike the others, they may hold symlinks or lead nowhere.
	Needed []string

	getenv func(string) string
}

// Find searches home folders and git folders.
func Find(homes, gitDirs []string, getenv func(string) string) *Found {
	f := &Found{getenv: getenv}
	for _, name := range storeVariables {
		f.AddStores(filepath.SplitList(getenv(name))...)
	}
	for _, name := range append(toolchain.Known().Sandbox.RegistryVariables, "NETRC") {
		f.add(Config{Path: getenv(name), Variable: name, Registry: true})
	}
	f.addGit(Config{Path: getenv("GIT_CONFIG_GLOBAL"), Variable: "GIT_CONFIG_GLOBAL"})
	f.addGit(Config{Path: cmp.Or(getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), Variable: "GIT_CONFIG_SYSTEM"})
	for _, home := range homes {
		f.addHome(home)
	}
	for _, dir := range gitDirs {
		f.addGitDir(dir)
	}
	return f
}

// Places returns where paths of a home folder may lie: in it, or where a variable has moved them.
func Places(home string, getenv func(string) string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(home, name))
	}
	for dir, variable := range Moved() {
		for _, elsewhere := range filepath.SplitList(getenv(variable)) {
			for _, name := range names {
				if rest, ok := strings.CutPrefix(name+"/", dir+"/"); ok {
					paths = append(paths, filepath.Join(elsewhere, rest))
				}
			}
		}
	}
	return paths
}

func (f *Found) addHome(home string) {
	known := &toolchain.Known().Sandbox
	places := func(names ...string) []string { return expand(Places(home, f.getenv, names...)) }
	f.AddStores(places(append(known.Secrets, stores...)...)...)
	for _, path := range places(append(known.Registries, registryConfigs...)...) {
		f.AddRegistry(path)
	}
	for _, path := range places(profiles...) {
		f.add(Config{Path: path})
	}
	for _, path := range places(".gitconfig", ".config/git/config") {
		f.addGit(Config{Path: path})
	}
}

// expand puts its matches in the place of each path with a *.
func expand(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		before, _, isPattern := strings.Cut(pattern, "*")
		if !isPattern {
			paths = append(paths, pattern)
			continue
		}
		dir, _ := filepath.Split(before)
		matches, _ := fs.Glob(os.DirFS(dir), pattern[len(dir):]) // the patterns are well-formed
		for _, match := range matches {
			paths = append(paths, dir+match)
		}
	}
	return paths
}

// AddStores adds those of the paths that exist.
func (f *Found) AddStores(paths ...string) {
	for _, path := range paths {
		if actual := resolve(path); actual != "" {
			f.Stores = append(f.Stores, actual)
		}
	}
}

// AddRegistry adds a package manager's settings.
func (f *Found) AddRegistry(path string) { f.add(Config{Path: path, Registry: true}) }

func resolve(path string) string {
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return ""
	}
	actual, _ := filepath.EvalSymlinks(path)
	return actual
}

func (c *Config) read() bool {
	c.Path = resolve(c.Path)
	if info, err := os.Stat(c.Path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	var err error
	c.Text, err = os.ReadFile(c.Path) // what this process cannot read, nor can a command
	return err == nil
}

func (f *Found) add(config Config) {
	named := config.Path
	if !config.read() {
		return
	}
	f.Configs = append(f.Configs, config)
	if config.Registry {
		f.Needed = append(f.Needed, named)
		f.needNamed(namedPath(), config.Redacted(f.getenv))
	}
}

// needNamed adds the paths in a file of settings, such as those of certificates, a cache or a folder of packages.
func (f *Found) needNamed(pattern *regexp.Regexp, text []byte) {
	if !bytes.Contains(text, []byte("/")) {
		return
	}
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		path := string(match[1])
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(f.getenv("HOME"), rest)
		}
		if !secrets.IsFile(path) {
			f.Needed = append(f.Needed, path)
		}
	}
}

// addGitDir adds the settings of a repository, its linked worktrees and its submodules.
func (f *Found) addGitDir(dir string) {
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
		f.addGitDirsIn(dir) // a submodule's name may hold slashes
		return
	}
	f.addGit(Config{Path: filepath.Join(dir, "config")})
	f.addGit(Config{Path: filepath.Join(dir, "config.worktree")})
	f.addGitDirsIn(filepath.Join(dir, "modules"))
	f.addGitDirsIn(filepath.Join(dir, "worktrees"))
}

func (f *Found) addGitDirsIn(dir string) {
	entries, _ := os.ReadDir(dir) // most repositories have none
	for _, entry := range entries {
		if entry.IsDir() {
			f.addGitDir(filepath.Join(dir, entry.Name()))
		}
	}
}

var (
	namedPath = lazy.Regexp(`(?:[=>]\s*|:\s+|file://)["']?(~?/[^/\s"'<][^\s"'<]*)`)
	// gitPath leaves out the settings that name other projects, as safe.directory does.
	gitPath    = lazy.Regexp(`(?i)(?:excludesfile|attributesfile|sslcainfo|sslcapath)\s*=\s*"?(~?/[^"\r\n]*)`)
	gitInclude = lazy.Regexp(`(?im)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*).*$`)
	gitStore   = lazy.Regexp(`store +--file[= ]\\?["']?([^\s"'\\]+)`)
)

// addGit adds a file of git's settings, and the files with credentials that it leads to.
func (f *Found) addGit(config Config) {
	if named := config.Path; config.read() {
		f.Needed = append(f.Needed, named)
		f.followGit(&config, []string{config.Path})
		f.Configs = append(f.Configs, config)
	}
}

func (f *Found) followGit(config *Config, chain []string) {
	locate := func(name []byte) string {
		path := strings.TrimSpace(string(name))
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(f.getenv("HOME"), rest)
		}
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(filepath.Dir(config.Path), path)
	}
	f.needNamed(gitPath(), config.Text)
	for _, match := range gitStore().FindAllSubmatch(config.Text, -1) {
		f.AddStores(locate(match[1]))
	}
	for _, match := range gitInclude().FindAllSubmatch(config.Text, -1) {
		included := Config{Path: locate(match[1])}
		if !included.read() || slices.Contains(chain, included.Path) {
			continue
		}
		f.followGit(&included, append(chain, included.Path))
		if !bytes.Equal(included.Redacted(f.getenv), included.Text) {
			// Git stops at an included file that it may not read, so the line goes too.
			f.Stores = append(f.Stores, included.Path)
			config.secretIncludes = append(config.secretIncludes, string(match[0]))
		} else {
			f.Needed = append(f.Needed, locate(match[1]))
		}
	}
}
